"""What all simulations promise of their checkpoints, on the small inputs of tests/release."""

import shutil
from dataclasses import dataclass
from pathlib import Path

import netCDF4
import numpy as np
import pytest

INPUTS = Path(__file__).parents[1] / "release/0.1"


@dataclass
class Case:
    program: str
    result: str
    end_key: str
    early_end: float  # between two outputs, and after the first checkpoint


CASES = {
    "wave": Case("wave", "receivers.nc", "end_time", 0.4),
    "atmos": Case("atmos", "history.nc", "end_time", 28),
    "water": Case("atmos", "history.nc", "end_time", 70),
    "transport": Case("transport", "tracers.nc", "end_time_days", 0.93),
}


@pytest.fixture
def run(seiche, bin_dir, tmp_path, monkeypatch, name):
    if not (bin_dir / f"seiche-{CASES[name].program}").exists():
        pytest.skip(f"seiche-{CASES[name].program} is switched off")
    ignore = shutil.ignore_patterns("result", "stopped")
    monkeypatch.chdir(shutil.copytree(INPUTS / name, tmp_path / "case", ignore=ignore))

    def start(*settings, output="output", short=False, **options):
        settings = ["checkpoint.keep=9", *settings]
        if name == "transport":  # whose defaults follow the fastest wind of the whole run
            settings = ["time_step=14000", "hyperviscosity=7e16", *settings]
        if short:
            settings.append(f"{CASES[name].end_key}={CASES[name].early_end}")
        changes = [word for setting in settings for word in ("--set", setting)]
        return seiche(CASES[name].program, "run", "run.toml", "-o", output, *changes, **options)

    return start


def assert_same_results(folder="output", expected="whole"):
    for path in Path(expected).glob("*.nc"):
        with netCDF4.Dataset(path) as whole, netCDF4.Dataset(Path(folder, path.name)) as ours:
            for name, variable in whole.variables.items():
                np.testing.assert_array_equal(ours[name][...], variable[...], err_msg=name)


def checkpoints():
    return sorted(Path("output/checkpoints").glob("checkpoint_*.nc"))


def flip_a_bit(path, place):
    data = bytearray(path.read_bytes())
    data[place] ^= 16
    path.write_bytes(data)


def nudge(path, variable, index):
    """Changes one value by its last bit, which moves no extreme or mean."""
    with netCDF4.Dataset(path, "a") as file:
        values = np.asarray(file[variable][...])
        values[index] = np.nextafter(values[index], np.inf, dtype=values.dtype)
        file[variable][...] = values


@pytest.mark.parametrize("name", CASES)
def test_a_finished_run_goes_on_as_if_it_had_never_stopped(run, name):
    run(output="whole")
    never = "checkpoint.interval_hours=0" if name == "transport" else "checkpoint.interval=0"
    run(never, short=True, ranks=3)
    shutil.copytree("output", "short")
    assert len(checkpoints()) == 1
    assert "resumed" in run(never, short=True).stdout
    assert_same_results(expected="short")
    assert "resumed" in run(never).stdout
    assert_same_results()
    assert "is before the checkpoint" in run(never, short=True, status=2).stderr
    assert_same_results()


@pytest.mark.parametrize("name", CASES)
def test_damage_anywhere_in_a_checkpoint_is_passed_over(run, name):
    run(output="whole")
    size = max(Path("whole/checkpoints").glob("*.nc")).stat().st_size
    for place, ranks in (9, 1), (700, 1), (size // 2, 3), (-100, 1), (-15, 1), (-3, 1):
        shutil.rmtree("output", ignore_errors=True)
        shutil.copytree("whole", "output")
        *_, older, newest = checkpoints()
        flip_a_bit(newest, place)
        done = run(ranks=ranks)
        assert newest.name in done.stderr and older.name in done.stdout
        assert_same_results()


@pytest.mark.parametrize("name", ["atmos", "transport"])
def test_damage_in_the_history_is_computed_again(run, name):
    run(output="whole")
    history = Path("output", CASES[name].result)
    data = Path("whole", history.name).read_bytes()
    for place, first_is_sound, ranks in (
        (-20, True, 3),
        (20, False, 1),  # the number of dimensions
        (data.index(b"long_name") + 25, False, 1),
        (len(data) // 4, False, 1),
    ):
        shutil.rmtree("output", ignore_errors=True)
        shutil.copytree("whole", "output")
        flip_a_bit(history, place)
        done = run(ranks=ranks)
        # In a compressed file these places may hold any record, or nothing that is read.
        if name != "transport" or place not in (-20, len(data) // 4):
            assert "passing over" in done.stderr
            assert ("starts afresh" not in done.stderr) == first_is_sound
        assert_same_results()
    history.unlink()
    assert "put that file back" in run(status=2).stderr


@pytest.mark.parametrize("name", CASES)
def test_a_full_disk_at_any_point(run, name, full_disk):
    # Many records make the history outgrow a checkpoint.
    often = {
        "wave": ["end_time=4"],
        "atmos": ["output.interval=4"],
        "water": ["output.interval=10", "end_time=400"],
        "transport": ["output.interval_hours=3"],
    }[name]
    run(*often, output="whole")
    largest = max(path.stat().st_size for path in Path("whole").rglob("*.nc"))
    for limit in np.linspace(3000, largest - 5, 6).astype(int):
        shutil.rmtree("output", ignore_errors=True)
        run(*often, status=1, env=full_disk(limit))
        saved = checkpoints()
        done = run(*often)
        assert "passing over" not in done.stderr and ("resumed" in done.stdout) == bool(saved)
        assert_same_results()
    assert saved


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        (
            "wave",
            [
                "material.vs=1700.000000001",
                "mesh.box.x=[-1000, 1000.000001]",
                "attenuation.band=[0.51, 4]",
                "output.surface_interval=0.125",
                "output.volume_interval=0.5",
                "source[0].moment_rate.t0=0.2500001",
            ],
        ),
        ("atmos", ["output.interval=8", "terrain.height=200.0001", "air.wind=[5, 2.0001]"]),
        (
            "transport",
            [
                "emission[0].rate=10000.00000001",
                "tracer[0].half_life_days=2.0000000001",
                "winds.surface_pressure=1e5",
                "output.interval_hours=6",
            ],
        ),
    ],
)
def test_any_changed_setting_is_refused(run, name, changes):
    run(short=True)
    for change in changes:
        assert "another problem" in run(change, status=2).stderr, change


@pytest.mark.parametrize(
    ("name", "file", "variable", "index", "named"),
    [
        ("water", "state.nc", "u", (3, 4), "initial.file"),
        ("transport", "winds_1.nc", "v", (2, 1, 3, 4), "winds of 2010-01-02 00:00:00"),
        ("transport", "winds_1.nc", "sp", (1, 3, 4), "winds of 2010-01-01 12:00:00"),
        ("transport", "flux.nc", "flux", (1, 3, 4), "emission[1] from 2010-01-01 12:00:00"),
    ],
)
def test_one_changed_value_is_refused(run, name, file, variable, index, named):
    run(short=True)
    nudge(file, variable, index)
    assert named in run(status=2, ranks=3).stderr


@pytest.mark.parametrize("variable", ["terrain", "w", "smoke"])
@pytest.mark.parametrize("name", ["atmos"])
def test_one_changed_value_of_the_air_is_refused(run, name, variable):
    shutil.copy(INPUTS / "atmos/result/history.nc", "state.nc")
    Path("run.toml").write_text("""time_step = 4
        end_time = 8
        grid = { points = [9, 4, 5], spacing = [1000, 1000, 1000] }
        initial = { case = "file", file = "state.nc" }
        tracer.name = "smoke"
    """)
    run(ranks=3 if variable == "w" else 1)
    assert "resumed" in run().stdout
    nudge("state.nc", variable, (2, 3) if variable == "terrain" else (-1, 2, 2, 3))
    assert "initial.file" in run(status=2).stderr


@pytest.mark.parametrize("name", ["transport"])
def test_unused_input_may_change_and_the_folder_may_move(run, name, monkeypatch):
    Path("winds_2.nc").rename("later.nc")
    run(short=True)
    monkeypatch.chdir(Path.cwd().rename(Path.cwd().with_name("moved")))
    Path("later.nc").rename("winds_2.nc")
    Path("winds_1.nc").rename("winds_renamed.nc")
    nudge("flux.nc", "flux", (2, 3, 4))
    assert "resumed" in run().stdout
    run(output="whole")
    assert_same_results()

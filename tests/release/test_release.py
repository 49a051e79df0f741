"""What release 0.1 stored, and the run files that it came with."""

import shutil
import tomllib
from pathlib import Path

import netCDF4
import numpy as np
import pytest

STORED = Path(__file__).parent / "0.1"
CASES = tomllib.loads((STORED / "examples/cases.toml").read_text())
PROGRAMS = {
    "wave": "wave",
    "atmos": "atmos",
    "atmos_file": "atmos",
    "water": "atmos",
    "transport": "transport",
}


@pytest.fixture
def run(seiche, bin_dir, tmp_path, monkeypatch):
    """Runs an executable in a copy of the stored files."""
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)

    def start(name, *arguments, settings=(), **options):
        if not (bin_dir / f"seiche-{name}").exists():
            pytest.skip(f"seiche-{name} is switched off")
        changes = [word for setting in settings for word in ("--set", setting)]
        return seiche(name, *arguments, *changes, **options)

    return start


def read(path):
    with netCDF4.Dataset(path) as file:
        file.set_auto_mask(False)
        return {name: variable[...] for name, variable in file.variables.items()}


def assert_same_to_rounding(path, stored):
    ours = read(path)
    for name, values in read(stored).items():
        if values.dtype.kind == "f":
            tolerance = 1e-5 if values.dtype == np.float32 else 1e-9
            atol = tolerance * np.abs(values).max()
            np.testing.assert_allclose(ours[name], values, rtol=0, atol=atol, err_msg=name)
        else:
            np.testing.assert_array_equal(ours[name], values, err_msg=name)


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize("case", PROGRAMS)
def test_checkpoint_resumes(run, case, ranks):
    done = run(PROGRAMS[case], "run", f"{case}/run.toml", "-o", f"{case}/stopped", ranks=ranks)
    assert "checkpoint_000001.nc" in done.stdout and "passing over" not in done.stderr
    if case == "transport":
        # 0.1 interpolated its maps. Those after the checkpoint are means over the cells.
        as_then = [
            "grid.refine_levels=false",
            "winds.balance_at_ground=false",
            "time_step=constant",
        ]
        run("transport", "run", "transport/run.toml", "-o", "unbroken", settings=as_then)
        with netCDF4.Dataset("transport/result/tracers.nc", "a") as file:
            for name, values in read("unbroken/tracers.nc").items():
                if values.ndim > 2:
                    file[name][2:] = values[2:]
    for stored in Path(case, "result").glob("*.nc"):
        assert_same_to_rounding(Path(case, "stopped", stored.name), stored)
    if case == "wave":
        assert Path("wave/stopped/surface.xdmf").read_text().count("<Time ") == 3


def test_a_wave_run_of_0_1_keeps_its_numerics_through_later_checkpoints(run):
    arguments = ("run", "wave/run.toml", "-o", "wave/stopped")
    run("wave", *arguments, settings=["end_time=0.5"])
    assert not Path("wave/stopped/checkpoints/checkpoint_000001.nc").exists()
    assert "release 0.1" in run("wave", *arguments).stdout
    assert_same_to_rounding("wave/stopped/receivers.nc", "wave/result/receivers.nc")
    assert "release 0.1" not in run("wave", *arguments, settings=["checkpoint.resume=false"]).stdout


def test_air_from_a_file_of_0_1_keeps_its_base_state_through_later_checkpoints(run):
    arguments = ("run", "atmos_file/run.toml", "-o", "atmos_file/stopped")
    run("atmos", *arguments, settings=["end_time=80"])
    assert "release 0.1" in run("atmos", *arguments).stdout
    assert_same_to_rounding("atmos_file/stopped/history.nc", "atmos_file/result/history.nc")
    # The changelog's step gives the same from the start.
    as_then = ["air.buoyancy_frequency=0.01", "air.wind=[0, 0]", "checkpoint.resume=false"]
    assert "release 0.1" not in run("atmos", *arguments, settings=as_then).stdout
    assert_same_to_rounding("atmos_file/stopped/history.nc", "atmos_file/result/history.nc")


@pytest.mark.parametrize(
    ("case", "change"),
    [
        ("wave", "material.vs=1701"),
        ("atmos", "terrain.height=201"),
        ("water", "water.coriolis=0"),
        ("transport", "emission[0].rate=2e4"),
    ],
)
def test_checkpoint_of_another_problem_is_refused(run, case, change):
    arguments = ("run", f"{case}/run.toml", "-o", f"{case}/stopped")
    assert "another problem" in run(PROGRAMS[case], *arguments, settings=[change], status=2).stderr


@pytest.mark.parametrize("ranks", [1, 3])
def test_inflation_scales_the_prior_spread(run, ranks):
    files = [f"inflation.{kind}_file=result/inflation_{kind}.nc" for kind in ("mean", "sd")]
    settings = [*files, "inflation.damping=1", "inflation.initial=1"]
    run("enkf", "run", "enkf/run.toml", settings=settings, ranks=ranks)
    members = np.array([read(path)["temp"] for path in Path("enkf").glob("member_*.nc")], float)
    inflation = read("enkf/result/inflation_mean.nc")["temp"]
    assert np.ptp(inflation) > 0.01
    spread = np.sqrt(inflation) * members.std(axis=0, ddof=1)
    np.testing.assert_allclose(read("output/sd.nc")["temp_prior"], spread, rtol=1e-10)


@pytest.mark.parametrize("ranks", [1, 3])
def test_eofs_span_the_increments(run, ranks):
    run("var", "run", "var/run.toml", ranks=ranks)
    modes = read("var/result/eofs.nc")["temp"]
    increments = read("output/analysis.nc")["temp_increment"].reshape(len(modes), -1)
    amplitudes = np.linalg.lstsq(modes, increments, rcond=None)[0]
    assert np.abs(amplitudes).max(axis=1).min() > 0.01
    np.testing.assert_allclose(modes @ amplitudes, increments, rtol=0, atol=1e-12)
    # 0.1 took the separable Gaussian even this near the poles.
    run("var", "run", "var/run.toml", settings=["correlation.kind=gaussian"], ranks=ranks)
    stored = read("var/result/analysis.nc")["temp"]
    np.testing.assert_allclose(read("output/analysis.nc")["temp"], stored, rtol=0, atol=1e-4)


@pytest.mark.parametrize("ranks", [1, 3])
def test_matrix_gives_the_damped_solution_and_a_solution_starts_a_run(run, ranks):
    rows, columns, values = np.loadtxt("lsqr/kernel.mtx", skiprows=2, unpack=True)
    kernel = np.zeros((5, 4))
    kernel[rows.astype(int) - 1, columns.astype(int) - 1] = values
    normal = kernel.T @ kernel + 0.5**2 * np.eye(4)
    exact = np.linalg.solve(normal, kernel.T @ np.loadtxt("lsqr/data.txt"))
    run("lsqr", "run", "lsqr/run.toml", ranks=ranks)
    np.testing.assert_allclose(read("output/solution.nc")["x"][0], exact, rtol=1e-10)
    # From zeros, one iteration is far off.
    settings = ["starting_model=result/solution.nc", "max_iterations=1"]
    run("lsqr", "run", "lsqr/run.toml", "-o", "on", settings=settings, ranks=ranks, status=[0, 3])
    np.testing.assert_allclose(read("on/solution.nc")["x"][0], exact, rtol=1e-10)


@pytest.mark.parametrize("case", [*PROGRAMS, "enkf", "var", "lsqr"])
def test_results_are_drawn(run, case):
    run("plot", f"{case}/result")
    assert len(list(Path(case, "result").glob("*.png"))) >= (3 if case == "wave" else 1)


@pytest.mark.parametrize(
    ("name", "case"),
    [(name, case) for name in CASES for case in CASES[name] if "prepare" not in CASES[name][case]],
)
def test_example_run_file(run, examples, name, case):
    """It stands among today's data files. The long simulations are only checked."""
    entry = CASES[name][case]
    shutil.copytree(examples, "today")
    run_file = shutil.copy(Path("examples", entry["run_file"]), Path("today", entry["run_file"]))
    name = name.removeprefix("seiche-")
    run(name, "check" if name in PROGRAMS else entry.get("command", "run"), run_file)

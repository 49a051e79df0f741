"""seiche-atmos as its users run it."""

import re
import shutil

import netCDF4
import numpy as np
import pytest
from atmos_files import read

SMALL = """
grid = { points = [18, 11, 8], spacing = [1000, 1000, 700] }
time_step = 10
end_time = 120
initial = { case = "rising_bubble", radius = [4000, 4000, 1500] }
air = { buoyancy_frequency = 0.01, wind = [8, 3], viscosity = 20, coriolis = 1e-4 }
absorber.top_depth = 1500
output.interval = 30
[[tracer]]
name = "smoke"
"""
HILL = "terrain.height=300"
WATER = """
model = "shallow_water"
grid = { points = [24, 20], spacing = [1e4, 1e4] }
time_step = 10
end_time = 120
initial.case = "eddy"
water.depth = 100
output.interval = 30
"""


def from_file(text):
    return re.sub(r"(?m)^initial.*$", 'initial = { case = "file", file = "state.nc" }', text)


def test_density_current_front_and_mass(seiche, examples, tmp_path):
    seiche("atmos", "run", examples / "atmosphere/density_current.toml", "--output", tmp_path)
    history = read(tmp_path)
    cold = history["theta"][-1, :, 0] - 300
    last = np.flatnonzero(cold[0] <= -1).max()
    front = np.interp(-1, cold[0, last : last + 2], history["x"][last : last + 2]) - 25600
    # Straka et al. (1993): 15537 m and -9.77 K in the 25 m reference; this grid has 100 m.
    assert front == pytest.approx(15537, abs=100)
    assert cold.min() == pytest.approx(-9.77, abs=0.1)
    assert np.abs(cold - cold[:, ::-1]).max() < 1e-6
    mass = history["density"].sum(axis=(1, 2, 3), dtype=np.longdouble)
    assert np.abs(mass / mass[0] - 1).max() < 1e-13


def test_mountain_wave_drag_matches_linear_theory(atmos, examples, tmp_path):
    """Over a low, wide ridge the flux of momentum is -pi/4 rho N U h^2 at every height."""
    text = (examples / "atmosphere/hill.toml").read_text()
    atmos(text, "terrain.height=1", "end_time=36000", "time_step=60", "output.interval=0")
    last = {
        name: value[-1, :, 0]
        for name, value in read(tmp_path / "output").items()
        if value.ndim == 4
    }
    u = (last["u"] + np.roll(last["u"], -1, axis=1)) / 2 - 10
    flux = (last["density"] * u)[:-1] * (last["w"][:-1] + last["w"][1:]) / 2
    theory = -np.pi / 4 * 1e5 / (287 * 300) * 0.01 * 10
    assert flux[2:15].sum(axis=1) * 2000 / theory == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("name", ["rising_bubble", "gravity_wave", "hill", "shallow_water"])
def test_examples_run_and_plot(seiche, examples, tmp_path, name):
    shorter = ["--set", "end_time=600"] if name != "rising_bubble" else ["--set", "end_time=100"]
    seiche("atmos", "run", examples / f"atmosphere/{name}.toml", "--output", tmp_path, *shorter)
    history = read(tmp_path)
    assert np.ptp(history["total_mass"]) < 1e-13 * history["total_mass"][0]
    assert np.any(history["u"][-1] != history["u"][0])
    if name != "gravity_wave":
        seiche("plot", tmp_path)
        assert next(tmp_path.glob("*.png")).stat().st_size > 10000


@pytest.mark.parametrize("text", [SMALL + "[terrain]\nheight = 300", WATER], ids=["air", "water"])
def test_restart_on_other_ranks_gives_the_same_bits(atmos, tmp_path, text):
    atmos(text, output="whole", threads=2)
    atmos(text, "checkpoint.interval=50", "end_time=90", ranks=2)
    assert "resumed" in atmos(text, "checkpoint.interval=50", ranks=3).stdout
    whole, pieces = read(tmp_path / "whole"), read(tmp_path / "output")
    assert list(whole["time"]) == [0, 30, 60, 90, 120]
    for name, value in whole.items():
        assert np.array_equal(value, pieces[name]), name
    assert "time_step" in atmos(text, "checkpoint.keep=2", "time_step=5", status=2).stderr


@pytest.mark.parametrize("text", [SMALL, WATER], ids=["air", "water"])
def test_a_history_file_serves_as_the_initial_state(atmos, tmp_path, text):
    settings = [HILL, "absorber.top_depth=0"] if text == SMALL else []
    atmos(text, *settings, output="whole")
    atmos(text, *settings, "end_time=60")
    shutil.copy(tmp_path / "output/history.nc", tmp_path / "state.nc")
    atmos(from_file(text).replace("water.depth = 100", ""), *settings[1:], "end_time=60", ranks=2)
    whole, second = read(tmp_path / "whole"), read(tmp_path / "output")
    for name in ["u", "v", "w", "theta", "smoke"] if text == SMALL else ["h", "u", "v"]:
        assert second[name][-1] == pytest.approx(whole[name][-1], abs=1e-9), name


def test_a_tracer_in_other_units_is_converted(atmos, tmp_path):
    atmos(SMALL, "end_time=0", output="first")
    shutil.copy(tmp_path / "first/history.nc", tmp_path / "state.nc")
    with netCDF4.Dataset(tmp_path / "state.nc", "a") as file:
        file["smoke"].units = "g kg-1"
    atmos(from_file(SMALL), "end_time=0")
    expected = read(tmp_path / "first")["smoke"] / 1000
    assert read(tmp_path / "output")["smoke"] == pytest.approx(expected)


def test_times_in_hours(atmos, tmp_path):
    text = WATER.replace("end_time = 120", "end_time_hours = 0.05")
    atmos(text.replace("output.interval = 30", "output.interval_hours = 0.025"))
    assert list(read(tmp_path / "output")["time"]) == [0, 90, 180]


def test_a_grid_beyond_the_memory_is_refused_at_once(atmos):
    assert "out of memory" in atmos(SMALL, "grid.points=[100000, 100000, 8]", status=1).stderr


def test_faults_in_a_state_file_are_named(atmos, tmp_path):
    atmos(SMALL, "end_time=0")
    shutil.copy(tmp_path / "output/history.nc", tmp_path / "state.nc")

    def message(*settings):
        return atmos(from_file(SMALL), *settings, command="check", status=2).stderr

    assert "18 points along x" in message("grid.points=[20, 11, 8]")
    assert "spacing of 700 m along z" in message("grid.spacing=[1000, 1000, 500]")
    assert "ozone" in message("tracer[0].name=ozone")
    with netCDF4.Dataset(tmp_path / "state.nc", "a") as file:
        file["smoke"][0, 3, 2, 1] = -0.5
    assert "'smoke' falls to -0.5" in message()
    with netCDF4.Dataset(tmp_path / "state.nc", "a") as file:
        file["theta"][0, 3, 2, 1] = np.nan
    assert "missing at i = 1, j = 2, k = 3" in message()
    with netCDF4.Dataset(tmp_path / "state.nc", "a") as file:
        file["y_face"][:] += 1000  # the far faces, as NEMO has them
    assert "begins at y_face = 1000 m" in message()
    with netCDF4.Dataset(tmp_path / "state.nc", "a") as file:
        file.renameVariable("u", "staggered")
        file.createVariable("u", "f8", ("time", "z", "y", "x"))[:] = file["staggered"][:]
    assert "lies at the cells' centres" in message()


@pytest.mark.parametrize(
    ("text", "settings"),
    [
        (
            SMALL.replace('[[tracer]]\nname = "smoke"', ""),
            ["air.wind=[60, 20]", "initial.amplitude=0.1"],
        ),
        (SMALL, ["acoustic_steps=2"]),
        (WATER, []),
    ],
    ids=["wind", "sound", "water"],
)
def test_an_unstable_step_is_refused_with_one_that_is_stable(atmos, tmp_path, text, settings):
    refusal = atmos(text, *settings, "time_step=900", "end_time=900", "output.interval=0", status=2)
    step = 0.98 * float(re.search(r"largest stable step is ([\d.]+) s", refusal.stderr)[1])
    assert not (tmp_path / "output/history.nc").exists()
    atmos(text, *settings, f"time_step={step}", f"end_time={400 * step}", "output.interval=0")
    speed = np.abs(read(tmp_path / "output")["u"])
    assert speed[-1].max() < 1.2 * speed[0].max()


def test_a_flow_that_outgrows_its_step_stops_and_keeps_its_history(atmos, examples, tmp_path):
    text = (examples / "atmosphere/density_current.toml").read_text()
    done = atmos(text, "time_step=10", status=3)
    assert "largest stable step is now" in done.stderr
    assert not (tmp_path / "output/history.nc").exists()
    assert np.isfinite(read(tmp_path / "output", "unstable.nc")["u"]).all()


@pytest.mark.parametrize(
    ("setting", "phrase"),
    [
        ("end_time=125", "whole number of steps"),
        ("grid.points=[18, 11, 2]", "4 to 900 levels"),
        ("grid.spacing=[1000, 0, 700]", "must lie between"),
        ("grid.spacing=[1000, 1e300, 700]", "must lie between"),
        ("grid.points=[1000000, 11, 8]", "100000"),
        ("end_time=1e300", "more than 1e12 steps"),
        ("acoustic_steps=0", "1000"),
        ("air.buoyancy_frequency=0 grid.spacing=[1e3,1e3,5e3]", "no air left"),
        ("terrain.height=4000", "above half the lid"),
        ("initial.amplitude=-400", "not positive"),
        ("tracer[0].name=theta", "is taken"),
        ("air.viscosty=1", "viscosity"),
    ],
)
def test_bad_settings_are_named(atmos, setting, phrase):
    settings = setting.split() if setting.count("=") > 1 else [setting]
    assert phrase in atmos(SMALL, *settings, status=2).stderr


def test_check_predicts_a_large_run(seiche, examples):
    large = ["--set", "grid.points=[4000, 3000, 32]", "--ranks", 100000]
    done = seiche("atmos", "check", examples / "atmosphere/rising_bubble.toml", *large)
    assert "8 neighbours" in done.stdout

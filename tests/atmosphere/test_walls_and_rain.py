"""Terrain from files, open walls and moist air."""

import re
import shutil

import netCDF4
import numpy as np
import pytest
from atmos_files import read

SLICE = """
grid = { points = [60, 1, 12], spacing = [2000, 2000, 800] }
time_step = 30
end_time = 6000
boundaries.x = "open"
air.wind = [0, 0]
"""
LAND = """
grid = { points = [12, 9, 10], spacing = [1000, 1500, 800] }
time_step = 10
end_time = 0
initial.case = "rest"
terrain.file = "land.nc"
"""


def write_land(path, height, **axes):
    with netCDF4.Dataset(path, "w") as file:
        for name, (values, units) in axes.items():
            file.createDimension(name, len(values))
            file.createVariable(name, "f8", name)[:] = values
            file[name].units = units
        north, east = np.meshgrid(*(values for values, _ in axes.values()), indexing="ij")
        file.createVariable("elevation", "f8", tuple(axes))[:] = height(east, north)


def test_terrain_in_metres_is_placed_smoothed_and_flooded(atmos, tmp_path):
    def slope(x, y):
        return 0.04 * x - 0.02 * y

    axis = np.arange(-5e3, 25e3, 31.25), "m"
    write_land(tmp_path / "land.nc", slope, y=(axis[0][::-1], "m"), x=axis)
    assert "open along x, open along y" in atmos(LAND, "terrain.centre=[9000, 7000]").stdout
    history = read(tmp_path / "output")
    x, y = np.meshgrid(history["x"], history["y"])
    assert history["terrain"] == pytest.approx(np.maximum(slope(x + 3000, y + 250), 0), abs=1e-9)

    def ripples(x, y):
        return 500 + slope(x, y) + 100 * np.cos(2 * np.pi * x / 500)

    write_land(tmp_path / "land.nc", ripples, y=axis, x=axis)
    atmos(LAND, "terrain.smoothing=1000", ranks=3)
    assert read(tmp_path / "output")["terrain"] == pytest.approx(500 + slope(x, y), abs=1e-9)
    assert "outside" in atmos(LAND, "terrain.centre=[0, 0]", status=2).stderr


def test_terrain_in_degrees_lies_around_the_origin(atmos, examples, tmp_path):
    east, north = np.linspace(7, 8, 11), np.linspace(45, 47, 9)

    def height(longitude, latitude):
        return 1000 + 2000 * (longitude - 7.5) - 3000 * (latitude - 46)

    write_land(tmp_path / "land.nc", height, lat=(north, "degrees_N"), lon=(east, "degrees_E"))
    assert "geography" in atmos(LAND, status=2).stderr
    page = (examples.parent / "docs/atmosphere-inputs.md").read_text()
    atmos(re.search(r"(?s)as terrain -->\n```toml\n(.*?)```", page)[1])
    history = read(tmp_path / "output")
    x, y = np.meshgrid(history["x"] - 6000, history["y"] - 6750)
    # A degree at 46 N is 111,151 m long and 77,463 m wide.
    assert history["latitude"] == pytest.approx(46 + y / 111151, abs=1e-4)
    assert history["longitude"] == pytest.approx(7.5 + x / 77463, abs=1e-4)
    assert history["longitude_u"] == pytest.approx(7.5 + (x - 500) / 77463, abs=1e-4)
    assert history["latitude_v"] == pytest.approx(46 + (y - 750) / 111151, abs=1e-4)
    assert history["terrain"] == pytest.approx(
        height(history["longitude"], history["latitude"]), abs=0.01
    )


@pytest.mark.parametrize(("wind", "allowed"), [(0, 0.13), (10, 0.22)])
def test_gravity_waves_leave_as_on_a_longer_grid(atmos, tmp_path, wind, allowed):
    start = 'initial = {case = "gravity_wave", amplitude = 1, radius = [8000, inf, 1]}\n'
    settings = [f"air.wind=[{wind}, 0]", "initial.centre=[60e3, 0, 0]", "output.interval=600"]
    atmos(SLICE + start, *settings, "boundaries.x=periodic", output="periodic")
    atmos(SLICE + start, *settings, output="open")
    atmos(SLICE + start, *settings, "boundaries.x=periodic", "grid.points=[300, 1, 12]")
    endless = read(tmp_path / "output")["w"][..., 1:59]

    def error(name):
        return np.linalg.norm(read(tmp_path / name)["w"][..., 1:59] - endless) / np.linalg.norm(
            endless
        )

    assert error("open") < allowed
    assert error("periodic") > 0.7


def test_smoke_leaves_and_clean_air_comes_in(atmos, tmp_path):
    smoke = 'tracer = {name = "smoke", background = 0.25, radius = [2e4, inf, 2e3]}\n'
    atmos(SLICE + smoke, "initial.case=rest", "air.wind=[-20, 0]", "output.interval=300")
    smoke = read(tmp_path / "output")["smoke"]
    assert smoke.max() < 1.001 * smoke[0].max()
    assert smoke[-1] == pytest.approx(0.25, abs=1e-4)


def test_walls_along_y_act_as_those_along_x(atmos, tmp_path):
    text = (
        SLICE
        + 'acoustic_steps = 6\ninitial = {case = "density_current", centre = [2e4, 2e4, 3e3]}\n'
    )
    atmos(text, "end_time=2400", "time_step=15", "initial.radius=[8e3, inf, 2e3]", output="x")
    turned = ["grid.points=[1, 60, 12]", "boundaries={y='open'}", "initial.radius=[inf, 8e3, 2e3]"]
    atmos(text, "end_time=2400", "time_step=15", *turned, output="y")
    along_x, along_y = read(tmp_path / "x"), read(tmp_path / "y")
    assert along_x["u"][-1, 0, 0, 0] < -1
    assert along_y["v"][..., 0] == pytest.approx(along_x["u"][..., 0, :], abs=1e-7)


@pytest.fixture
def storm(examples, tmp_path):
    shutil.copy(examples / "atmosphere/weisman_klemp.csv", tmp_path)
    return (examples / "atmosphere/supercell.toml").read_text()


def water_held(history, spacing):
    """In kg, from the fields."""
    ratio = history["vapour"] + history["cloud"] + history["rain"]
    thickness = history["height"][1] - history["height"][0]
    return (history["density"] * ratio / (1 + ratio) * thickness).sum(axis=(1, 2, 3)) * spacing**2


SHOWER = [
    "grid={points=[14, 13, 20], spacing=[3000, 3000, 800]}",
    "initial={case='rising_bubble', amplitude=4, centre=[2e4, 2e4, 1400], radius=[1e4, 1e4, 1500]}",
    "terrain={height=400, centre=[1e4, 15e3]}",
    "air={viscosity=200, coriolis=1e-4}",
    "tracer={name='smoke', background=1}",
    "output={interval=600, precision='double'}",
    "time_step=15",
    "end_time=2400",
]


@pytest.mark.parametrize("walls", ["open", "periodic"])
def test_water_is_conserved(atmos, storm, tmp_path, walls):
    atmos(storm, *SHOWER, f"boundaries={{x='{walls}', y='{walls}'}}")
    history = read(tmp_path / "output")
    held, fallen = water_held(history, 3000), history["precipitation"].sum(axis=(1, 2)) * 3000**2
    entered = history["entered_water"]
    assert fallen[-1] > 1e-3 * held[0]
    assert abs(entered[-1]) > 1e-3 * held[0] if walls == "open" else not entered.any()
    assert np.abs((held + fallen - entered) / held[0] - 1).max() < 1e-12
    assert history["total_water"] == pytest.approx(held, rel=1e-12)
    assert history["fallen_water"] == pytest.approx(fallen, rel=1e-12)
    assert min(history[name].min() for name in ("vapour", "cloud", "rain")) >= 0
    if walls == "periodic":
        assert np.ptp(history["total_mass"] - held) < 1e-13 * history["total_mass"][0]
        smoke = history["density"] * history["smoke"] * np.diff(history["height"][:2], axis=0)
        assert np.ptp(smoke.sum(axis=(1, 2, 3))) < 1e-12 * smoke[0].sum()


def test_a_shower_has_the_same_bits_on_three_ranks_and_after_a_resume(atmos, storm, tmp_path):
    settings = [*SHOWER, "end_time=1800"]
    atmos(storm, *settings, output="whole")
    atmos(storm, *settings, "checkpoint.keep=1", "end_time=1455", ranks=3)
    assert "resumed" in atmos(storm, *settings, "checkpoint.keep=1", threads=2).stdout
    whole, pieces = read(tmp_path / "whole"), read(tmp_path / "output")
    assert whole["fallen_water"][2] > 0
    for name, value in whole.items():
        assert np.array_equal(value, pieces[name]), name
    for change in "sounding.elevation=-1", "boundaries.x=periodic", "air.moisture=none":
        refusal = atmos(storm, *settings, "checkpoint.keep=1", change, status=2)
        assert "another problem" in refusal.stderr


def test_blocks_narrower_than_the_halo_give_the_same_bits_between_walls(atmos, storm, tmp_path):
    narrow = ["grid.points=[5, 4, 20]", "initial.centre=[6e3, 5e3, 1400]", "end_time=300"]
    atmos(storm, *SHOWER, *narrow, output="whole")
    atmos(storm, *SHOWER, *narrow, ranks=4)
    whole, pieces = read(tmp_path / "whole"), read(tmp_path / "output")
    assert whole["entered_water"][-1] != 0
    for name, value in whole.items():
        assert np.array_equal(value, pieces[name]), name


def test_a_moist_history_serves_as_the_initial_state(atmos, storm, tmp_path):
    atmos(storm, *SHOWER, "end_time=1500")
    shutil.copy(tmp_path / "output/history.nc", tmp_path / "state.nc")
    text = 'time_step = 15\nend_time = 0\ninitial = { case = "file", file = "state.nc" }'
    atmos(text, SHOWER[0], output="again")
    first, again = read(tmp_path / "output"), read(tmp_path / "again")
    for name in "theta", "pressure", "vapour", "cloud", "rain":
        assert first[name][-1].max() > 0
        assert again[name][0] == pytest.approx(first[name][-1], rel=1e-12), name


def test_the_supercell_splits(atmos, seiche, storm, tmp_path):
    coarse = "grid={points=[24, 32, 25], spacing=[3000, 3000, 700]}"
    atmos(storm, coarse, "initial.centre=[36e3, 48e3, 1400]", "time_step=15", "end_time=5400")
    history = read(tmp_path / "output")
    level = 6  # 4.2 km
    w, u, v = (history[name][:, level] for name in "wuv")
    assert w[-1] == pytest.approx(w[-1, ::-1], abs=0.01)

    # One updraught on the axis at 30 minutes; at 90, two that have left it.
    assert np.unravel_index(w[1].argmax(), w[1].shape)[0] in (15, 16)
    j, i = np.unravel_index(w[-1, :16].argmax(), (16, 24))
    assert 10e3 < 48e3 - history["y"][j] < 30e3
    assert 15 < w[-1, j, i] < 40
    assert w[-1, 15:17].max() < 0.4 * w[-1, j, i]

    # The one to the right of the shear turns cyclonically.
    spin = np.gradient((v[-1] + np.roll(v[-1], -1, 0)) / 2, 3000, axis=1)
    spin -= np.gradient((u[-1] + np.roll(u[-1], -1, 1)) / 2, 3000, axis=0)
    assert spin[j - 1 : j + 2, i - 1 : i + 2].mean() > 1e-3
    seiche("plot", tmp_path / "output")
    assert {path.stem for path in (tmp_path / "output").glob("*.png")} == {"atmosphere", "rain"}


def test_history_has_what_cf_asks_of_its_coordinates(atmos, storm, tmp_path):
    atmos(storm, *SHOWER, "end_time=0")
    with netCDF4.Dataset(tmp_path / "output/history.nc") as file:
        for name in "x", "x_face", "y", "y_face":
            assert file[name].standard_name == f"projection_{name[0]}_coordinate"
        assert {file[name].positive for name in ("z", "z_face", "height")} == {"up"}
        assert all(variable.units and variable.long_name for variable in file.variables.values())

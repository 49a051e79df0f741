"""The maps of tracers.nc: their integrals, their bounds and their storage."""

import shutil
import subprocess

import netCDF4
import numpy as np
import pytest

GRAVITY = 9.80616
RADIUS = 6371220.0
SPIKES = "".join(
    f'[[emission]]\ntracer = "spikes"\nlongitude = {lon}\nlatitude = {lat}\nrate = 1\n'
    for lon, lat in ((141, 37.4), (45, 35.26), (0, 90), (0, 0), (-99.1, -19.4))
)
TRACERS = f"""
[[tracer]]
name = "spikes"
[[tracer]]
name = "slots"
initial = "slotted_cylinders"
{SPIKES}
"""


def cell_areas(result):
    bands = np.diff(np.sin(np.radians(result["lat_bounds"])), axis=1)
    return RADIUS**2 * bands * np.radians(np.diff(result["lon_bounds"], axis=1)).T


@pytest.mark.parametrize(
    ("ne", "resolution"), [(4, 7.5), (5, 0.7), (7, 90), (7, 4.3), (8, 1), (15, 11)]
)
def test_maps_hold_the_budgets_mass_within_bounds(archive, transport, ne, resolution):
    archive.write(weather=1)
    settings = (f"grid.ne={ne}", f"output.resolution_degrees={resolution}", "end_time_days=0.05")
    result = transport(archive.run_file(tracers=TRACERS), *settings)
    area, ps = cell_areas(result), result["ps"][-1]
    ap, b = (np.diff(result[name], axis=1)[..., None] for name in ("ap_bounds", "b_bounds"))
    air = (ap + b * ps) * area / GRAVITY
    assert air.sum() == pytest.approx(result["air_mass"][-1], rel=1e-6)
    for name in ("spikes", "slots"):
        mass = result[f"{name}_mass"][-1]
        assert (result[f"{name}_burden"][-1] * area).sum() == pytest.approx(mass, rel=1e-6)
        assert (result[name][-1] * air).sum() == pytest.approx(mass, rel=1e-6)
    assert result["spikes"].min() == 0
    assert result["slots"].min() > 0.1 - 1e-14 and result["slots"].max() < 1 + 1e-14


def test_a_region_is_a_part_of_the_global_map(archive, transport):
    archive.write(weather=1)
    run_file = archive.run_file(tracers=TRACERS)
    settings = ("output.resolution_degrees=2", "end_time_days=0.5")
    whole = transport(run_file, *settings)
    part = transport(run_file, *settings, "output.region=[331, 50, -11, 90]", ranks=3)
    assert part["lon_bounds"][0, 0] == 330 and part["lat_bounds"][0, 0] == -12
    columns = np.arange(165, 205) % 180
    for name in ("ps", "spikes", "slots_burden"):
        np.testing.assert_array_equal(part[name], whole[name][..., 39:, columns])


def test_the_file_is_compressed_and_cdo_takes_it_to_pressure_levels(archive, transport, tmp_path):
    archive.write(weather=1)
    tracers = '[[tracer]]\nname = "q"\ninitial = 3e-4'
    result = transport(archive.run_file(tracers=tracers), "output.resolution_degrees=2")
    path = tmp_path / "out/tracers.nc"
    assert path.stat().st_size < 0.6 * sum(values.nbytes for values in result.values())
    assert sorted(path.parent.iterdir()) == [path]
    if not shutil.which("cdo"):
        pytest.skip("cdo is not installed")
    subprocess.run(["cdo", "-s", "ml2pl,50000,30000", path, tmp_path / "pl.nc"], check=True)
    with netCDF4.Dataset(tmp_path / "pl.nc") as file:
        np.testing.assert_array_equal(file["plev"][:], [50000, 30000])
        np.testing.assert_allclose(file["q"][:].filled(0), 3e-4, rtol=1e-6)

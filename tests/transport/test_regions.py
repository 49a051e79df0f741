"""Regional winds against the same winds on the globe, and plumes against trajectories."""

import re

import netCDF4
import numpy as np
import pytest

METHODS = ["eulerian", "semi_lagrangian"]
TRACER = '[[tracer]]\nname = "q"'
PUFF = (
    '[[emission]]\ntracer = "q"\nrate = 1\nend = 60\nlongitude = {}\nlatitude = {}\nheight = {}\n'
)
BOX = {"lon": np.arange(-30.0, 31, 5), "lat": np.arange(-25.0, 26, 5)}


def cell_masses(result, record):
    band = np.diff(np.sin(np.radians(result["lat_bounds"])), axis=1)
    width = np.radians(result["lon"][1] - result["lon"][0])
    return result["q_burden"][record] * band * width * 6371220.0**2


def within(result, margin):
    lon = (result["lon"] + 180) % 360 - 180
    return np.outer(abs(result["lat"]) < 25 + margin, abs(lon) < 30 + margin)


def centre(result, record=-1):
    """The longitude and latitude of the plume's centre of mass."""
    masses = cell_masses(result, record)
    lon = (result["lon"] + 180) % 360 - 180
    return np.array([masses.sum(0) @ lon, masses.sum(1) @ result["lat"]]) / masses.sum()


@pytest.mark.parametrize("method", METHODS)
def test_a_plume_crosses_a_region_as_it_does_the_globe(archive, transport, seiche, method):
    run_file = archive.run_file(PUFF.format(-12, 0, 5000), TRACER)
    settings = (f"method={method}", "grid.ne=12", "output.interval_hours=6")
    archive.write()
    globe = transport(run_file, *settings)
    archive.write(**BOX)
    region = transport(run_file, *settings)
    np.testing.assert_allclose(region["q_mass"][1:] + region["q_outflow"][1:], 60, rtol=1e-13)
    np.testing.assert_allclose(centre(region, 2), centre(globe, 2), atol=0.1)
    # The edge lies somewhere between the last node inside and the first outside.
    least, most = (
        np.array([cell_masses(globe, record)[within(globe, margin)].sum() for record in range(9)])
        for margin in (-2.5, 2.5)
    )
    assert np.all((least - 0.5 < region["q_mass"]) & (region["q_mass"] < most + 0.5))
    assert region["q_mass"][-1] < 1
    assert region["q"].min() >= 0
    report = seiche("transport", "check", run_file, "--set", "grid.ne=30").stdout
    assert int(re.search(r"(\d+) elements", report)[1]) < 6 * 30 * 30 / 6


@pytest.mark.parametrize("method", METHODS)
def test_a_region_has_the_same_bits_on_any_ranks_and_after_a_restart(archive, transport, method):
    """With a mountain, across the date line, and a tracer that starts everywhere and decays."""
    archive.write(
        hours=(0, 48), weather=1, lon=np.arange(100.0, 201, 5), lat=np.arange(-20.0, 61, 5)
    )
    lon, lat = np.arange(5.0, 360, 10), np.arange(-85.0, 90, 10)
    archive.write_surface("flux.nc", "kg m-2 s-1", 1e-9, lon, lat)
    emission = '[[emission]]\ntracer = "q"\nfile = "flux.nc"\nvariable = "field"'
    run_file = archive.run_file(emission, TRACER + "\ninitial = 1e-8\nlifetime_days = 3")
    settings = (f"method={method}", "grid.ne=6", "checkpoint.interval_days=1")
    settings += (f"time_step={1200 if method == 'eulerian' else 21600}",)
    alone = transport(run_file, *settings)
    area = 6371220.0**2 * np.radians(100) * np.diff(np.sin(np.radians([-20, 60])))[0]
    assert alone["q_emitted"][-1] == pytest.approx(1e-9 * area * 2 * 86400, rel=1e-9)
    gone = alone["q_outflow"] + alone["q_decayed"] - alone["q_emitted"]
    np.testing.assert_allclose(alone["q_mass"] + gone, alone["q_mass"][0], rtol=1e-12)
    transport(run_file, *settings, "end_time_days=1", output="parts", ranks=3)
    parts = transport(run_file, *settings, output="parts", ranks=2)
    for name in ("q", "q_outflow", "ps"):
        np.testing.assert_array_equal(parts[name], alone[name])


def test_what_does_not_fit_a_region(archive, seiche):
    archive.write(**BOX)
    refusal = seiche("transport", "check", archive.run_file(PUFF.format(40, 0, 0)), status=2)
    assert "outside the winds, which cover longitudes -30 to 30" in refusal.stderr
    refusal = seiche("transport", "check", archive.run_file(), "--set", "grid.ne=1", status=2)
    assert "take at least 2" in refusal.stderr
    archive.write_surface("q.nc", "kg/kg", 1, BOX["lon"] + 20, BOX["lat"])
    run_file = archive.run_file('initial = {file = "q.nc", variable = "field"}', TRACER)
    refusal = seiche("transport", "check", run_file, status=2)
    assert "q.nc: variable 'field': it covers longitudes -10 to 50" in refusal.stderr


def test_a_plume_over_a_plateau_follows_its_trajectory(archive, transport):
    """Air diverges above a plateau and so rises, into ever faster winds. The inflow that feeds it
    lies under the file's ground, as in reanalyses over Tibet, so the columns do not balance."""
    lon, lat = np.arange(-50.0, 51), np.arange(-40.0, 41)
    levels = 100.0 * np.array([100, 200, 300, 400, 500, 600, 650, 850, 1000])
    radius, width, strongest = 6371220.0, np.radians(12), 2e-6

    def winds(x, y, p):
        """In m/s and Pa/s, for x and y in radians. The last follows from continuity."""
        square = (x**2 + y**2) / width**2
        spread = strongest * radius / 2 * np.exp(-square)
        aloft = np.where(p < 625e2, 1, -1)
        divergence = strongest * np.exp(-square) * (1 - square)
        u = aloft * spread * x * np.cos(y) + np.maximum(500e2 - p, 0) / 1e3
        return u, aloft * spread * y / np.cos(y), -divergence * p

    x, y = np.meshgrid(np.radians(lon), np.radians(lat))
    with netCDF4.Dataset(archive.folder / "winds.nc", "w") as file:
        axes = {"lev": ("Pa", levels), "lat": ("degrees_north", lat), "lon": ("degrees_east", lon)}
        for name, (units, values) in axes.items():
            file.createDimension(name, len(values))
            file.createVariable(name, "f8", name).units = units
            file[name][:] = values
        for name, values in zip("uv", winds(x, y, levels[:, None, None]), strict=False):
            file.createVariable(name, "f8", tuple(axes)).units = "m/s"
            file[name][:] = values
        file.createVariable("ps", "f8", ("lat", "lon")).units = "Pa"
        file["ps"][:] = 1e5 - 4e4 * np.exp(-(((x**2 + y**2) / np.radians(25) ** 2) ** 3))

    parcel = np.array([np.radians(-8), 0, 410.6e2])  # 7000 m
    for _ in range(2 * 1440):
        parcel += 60 * np.array(winds(*parcel)) / [radius, radius, 1]
    run_file = archive.run_file(PUFF.format(-8, 0, 7000), TRACER)
    run_file.write_text(run_file.read_text().replace("refine_levels = false", ""))
    found = centre(transport(run_file, "method=semi_lagrangian", "grid.ne=15"))
    assert np.hypot(*(found - np.degrees(parcel[:2]))) * 111 < 150

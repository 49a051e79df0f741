"""seiche-var on files as models write them, and the files that it gives back."""

import netCDF4
import numpy as np
import pytest

GAIN = 0.49 / (0.49 + 0.25)
EAST, NORTH = {"units": "degrees_east"}, {"units": "degrees_north"}


def settle(sea, variables, vertical_length, length_km=6, extra=""):
    (sea.folder / "run.toml").write_text(f"""
        background.file = "background.nc"
        variables = {{ {variables} }}
        correlation = {{ horizontal_length_km = {length_km}, vertical_length = {vertical_length} }}
        observations = {{ files = ["obs.csv"], outlier_threshold = false }}
        {extra}
    """)


def write_roms(sea):
    """A slope with an island, on a grid whose x points north. Returns the levels' depths."""
    j, i = np.mgrid[:20, :24]
    h, s = 100 + 8.0 * i, (np.arange(20) - 19.5) / 20
    wet = np.where((i < 3) & (j < 3), 0.0, 1)
    depth = -s[:, None, None] * h
    fields = {
        "s_rho": ("s_rho", s, {}),
        "Cs_r": ("s_rho", s, {}),
        "hc": ("", 20, {}),
        "Vtransform": ("", 2, {}),
        "h": ("eta_rho xi_rho", h, {"units": "meter"}),
        "lon_rho": ("eta_rho xi_rho", -j / 50 / np.cos(np.radians(40)), EAST),
        "lat_rho": ("eta_rho xi_rho", 40 + i / 50, NORTH),
        "angle": ("eta_rho xi_rho", np.pi / 2, {"units": "radians"}),
        "mask_rho": ("eta_rho xi_rho", wet, {}),
        "zeta": ("eta_rho xi_rho", 0, {"units": "meter"}),
        "temp": ("s_rho eta_rho xi_rho", wet * (15 - depth / 50), {"units": "Celsius"}),
        "salt": ("s_rho eta_rho xi_rho", wet * 35, {}),
        "u": ("s_rho eta_u xi_u", 0.1, {"units": "meter second-1"}),
        "v": ("s_rho eta_v xi_v", 0.2, {"units": "meter second-1"}),
    }
    sizes = {"eta_rho": 20, "xi_rho": 24, "eta_u": 20, "xi_u": 23, "eta_v": 19, "xi_v": 24}
    sea.write("background.nc", sizes | {"s_rho": 20}, fields)
    return depth, float(fields["lon_rho"][1][10, 12]), 40 + 12 / 50


@pytest.mark.parametrize("ranks", [1, 3])
def test_increments_follow_true_depth_and_the_grids_axes(sea, ranks):
    depth, *place = write_roms(sea)
    sigma = "{ levels = [0, 400], values = [1, 0.2] }"
    settle(sea, f"temp.sigma = {sigma}, u.sigma = 0.07, v.sigma = 0.07", 30)
    z = depth[10, 10, 12]
    sea.observe(
        ("sea_water_potential_temperature", *place, z, 16 - z / 50, 0.5),
        ("northward_sea_water_velocity", *place, z, 0.2, 0.05),
    )
    sea.run(ranks=ranks)
    assert sea.observed("prior_mean") == pytest.approx([15 - z / 50, 0.1], abs=1e-3)
    deviation = 1 - depth / 500
    squares = ((np.arange(24) - 12) * 2.224 / 6) ** 2 + ((depth[:, 10] - z) / 30) ** 2
    own = deviation[10, 10, 12]
    exact = deviation[:, 10] * own / (own**2 + 0.25) * np.exp(-squares / 2)
    assert sea.result("temp_increment")[:, 10] == pytest.approx(exact, abs=0.02)
    assert sea.result("u_increment")[10, 10, 11:13] == pytest.approx(0.1 * GAIN, rel=0.03)
    assert np.nanmax(abs(sea.result("v_increment"))) < 1e-4
    assert np.isnan(sea.result("temp")[:, 0, 0]).all()

    with (
        netCDF4.Dataset(sea.folder / "background.nc") as old,
        netCDF4.Dataset(sea.folder / "out/background.nc") as new,
    ):
        for name, stored in old.variables.items():
            change = sea.result(f"{name}_increment") if name in ("temp", "u", "v") else 0
            assert np.allclose(new[name][:], stored[:] + np.nan_to_num(change), rtol=0, atol=1e-12)


def test_a_high_sea_level_turns_clockwise_on_a_staggered_slope(sea):
    _, *place = write_roms(sea)
    variables = "temp.sigma = 0.5, salt.sigma = 0.1, u = {}, v = {}, zeta = {}"
    balance = "balance = { sea_level = true, velocities = true, reference_depth = 100 }"
    settle(sea, variables, 50, extra=balance)
    sea.observe(("zeta", *place, 0, 0.01, 1e-5))
    sea.run(ranks=3)
    height, u, v = (sea.result(f"{name}_increment") for name in ("zeta", "u", "v"))
    assert height[10, 12] == pytest.approx(0.01, abs=1e-5)
    # In the top layer the currents are nearly those of the sea level's slope.
    slopes = np.gradient(height, 2224.0)
    factor = 9.81 / (2 * 7.292e-5 * np.sin(np.radians(40.2)))
    assert u[-1, 13, 12] == pytest.approx(-factor * slopes[0][13, 12:14].mean(), rel=0.12)
    assert v[-1, 10, 15] == pytest.approx(factor * slopes[1][10:12, 15].mean(), rel=0.12)


def test_a_mesh_from_a_grid_file_keeps_its_humidity_positive(sea, seiche):
    j, i = np.mgrid[:15, :15].reshape(2, -1)
    x, y = np.radians([(i + j % 2 / 2) / 50, j / 50])
    heights = 100.0 * i[:, None] / 15 + 500.0 * np.arange(5)
    sizes = {"nCells": 225, "nVertLevels": 4, "nVertLevelsP1": 5}
    mesh = {"lonCell": ("nCells", x, {}), "latCell": ("nCells", y, {})}
    sea.write("mesh.nc", sizes, mesh | {"zgrid": ("nCells nVertLevelsP1", heights, {"units": "m"})})
    humidity = np.broadcast_to([4e-3, 3e-3, 1e-4, 1e-5], (225, 4))
    sea.write("background.nc", sizes, {"qv": ("nCells nVertLevels", humidity, {"units": "kg/kg"})})
    settle(sea, "qv.sigma = 0.0007", 1000)
    place = (*np.degrees([x[112], y[112]]), heights[112, 1] + 250)
    sea.observe(("qv", *place, 2e-3, 5e-4), header="type,lon,lat,height,value,error")
    sea.run('background.grid_file="mesh.nc"', ranks=3)
    assert sea.result("qv_increment")[112, 1] == pytest.approx(-1e-3 * GAIN, rel=1e-2)
    assert sea.result("qv")[112, 2:].tolist() == [0, 0]
    assert np.array_equal(sea.read(sea.folder / "out/background.nc", "qv"), sea.result("qv"))
    seiche("plot", sea.folder / "out")
    assert (sea.folder / "out/increments.png").exists()


def test_observations_meet_a_background_of_two_files_at_their_own_times(sea):
    axes = {
        "time": ("time", [0, 6, 12], {"units": "hours since 2020-01-01"}),
        "lon": ("lon", sea.lon, EAST),
        "lat": ("lat", sea.lat, NORTH),
    }
    for name, values in {"a": [10, 12, 18], "b": [3, 2, 1]}.items():
        field = ("time lat lon", np.array(values)[:, None, None], {})
        sea.write(f"{name}.nc", {"time": 3, "lon": 21, "lat": 16}, axes | {name: field})
    settle(sea, "a.sigma = 0.7, b.sigma = 0.7", 1, length_km=200)
    sea.observe(
        ("a", 180, 38, "2020-01-01 08:00", 15, 0.5),
        ("b", 180, 38, "2020-01-01 03:00", 1.5, 0.5),
        header="type,lon,lat,time,value,error",
    )
    sea.run('background.file=["a.nc", "b.nc"]', "background.record=2", ranks=3)
    assert sea.observed("prior_mean") == pytest.approx([14, 2.5])
    assert sea.observed("posterior_mean") == pytest.approx([14 + GAIN, 2.5 - GAIN])
    for name, values in {"a": [10, 12 + GAIN, 18], "b": [3, 2 - GAIN, 1]}.items():
        assert sea.read(sea.folder / f"out/{name}.nc", name)[:, 8, 10] == pytest.approx(values)


def test_a_restart_gets_its_earlier_time_level_and_checksums(sea):
    def checksum(values):
        return f"{np.array(values, 'f8').view('u8').sum():16X}"

    lon, lat = np.meshgrid(sea.lon, sea.lat)
    now, before = np.full((16, 21), 10.0), np.full((16, 21), 9.0)
    fields = {
        "nav_lon": ("y x", lon, EAST),
        "nav_lat": ("y x", lat, NORTH),
        "sshn": ("y x", now, {}),
        "sshb": ("y x", before, {"checksum": checksum(before)}),
    }
    sea.write("restart.nc", {"x": 21, "y": 16}, fields)
    settle(sea, "sshn.sigma = 0.7", 1, length_km=200)
    sea.observe(("sshn", 180, 38, 11, 0.5), header="type,lon,lat,value,error")
    sea.run('background.file="restart.nc"', ranks=2)
    with netCDF4.Dataset(sea.folder / "out/restart.nc") as file:
        assert file["sshb"][8, 10] == pytest.approx(9 + GAIN, abs=0.01)
        np.testing.assert_allclose(file["sshn"][:] - file["sshb"][:], 1, atol=1e-6)
        assert file["sshb"].checksum == checksum(file["sshb"][:])


def test_zeros_that_may_be_land_are_asked_about(sea):
    temperature = np.full((4, 16, 21), 10.0)
    temperature[:, :, 12:15] = 0
    sea.background(temp=(temperature, {"units": "degC"}))
    assert "zeros" in sea.run(status=2).stderr
    for setting, land in [
        ('variables.temp.zeros="land"', True),
        ('variables.temp.zeros="values"', False),
        ("background.mask=false", False),
    ]:
        sea.run(setting)
        assert np.array_equal(np.isnan(sea.result("temp")), land & (temperature == 0))


def test_an_analysis_may_be_the_next_background(sea):
    sea.run()
    (sea.folder / "out/analysis.nc").rename(sea.folder / "analysis.nc")
    sea.run('background.file="analysis.nc"')
    assert sea.observed("prior_mean") == pytest.approx([10 + GAIN])
    again = sea.read(sea.folder / "out/analysed_analysis.nc", "temp")
    assert np.array_equal(again, sea.result("temp"))


def test_a_valid_range_widens_for_the_analysis_and_its_land_stays_missing(sea):
    with netCDF4.Dataset(sea.folder / "background.nc", "a") as file:
        bounded = file.createVariable("bounded", "f8", ("depth", "lat", "lon"))
        bounded.valid_max = 10.2
        bounded[:] = 10
        bounded[:, 0, 0] = 10.3
    settle(sea, "bounded.sigma = 0.7", 80, length_km=200)
    sea.observe(("bounded", 180, 38, 50, 11, 0.5))
    sea.run()
    copy = sea.read(sea.folder / "out/background.nc", "bounded")
    assert copy[1, 8, 10] == pytest.approx(10 + GAIN, rel=1e-3)
    assert np.isnan(copy[:, 0, 0]).all()
    assert np.array_equal(copy, sea.result("bounded"), equal_nan=True)


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_compressed_background_is_copied_with_its_analysis_and_its_land(sea, ranks):
    with netCDF4.Dataset(sea.folder / "background.nc", "a") as file:
        small = file.createVariable(
            "small", "f4", ("depth", "lat", "lon"), zlib=True, chunksizes=(3, 7, 9), fill_value=-9
        )
        small[:] = 10
        small[:, :2] = np.ma.masked
    settle(sea, "small.sigma = 0.7", 80, length_km=200)
    sea.observe(("small", 180, 38, 50, 11, 0.5))
    sea.run(ranks=ranks)
    copy = sea.read(sea.folder / "out/background.nc", "small")
    assert copy[1, 8, 10] == pytest.approx(10 + GAIN)
    np.testing.assert_array_equal(copy, sea.result("small").astype("f4"))
    assert np.isnan(copy[:, :2]).all()

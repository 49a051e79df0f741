"""Wind files as centres ship them give the clean file's result, and bad input a clear refusal."""

import netCDF4
import numpy as np
import pytest

QUICK = ("method=semi_lagrangian", "time_step=10800")


def assert_close(result, expected, tolerance):
    np.testing.assert_allclose(result["q"], expected["q"], atol=tolerance)
    np.testing.assert_allclose(result["ps"], expected["ps"], rtol=tolerance)


def test_layouts_of_reanalyses(archive, transport):
    clean = archive.write(weather=1)
    expected = transport(archive.run_file(), *QUICK)
    clean.unlink()
    # A file for each variable and day, not in the order of time, each with its own packing.
    style = {"lon": np.arange(-180.0, 181, 5), "lat": np.arange(90.0, -91, -5), "upside_down": True}
    for key, name in {"u": "uwnd", "v": "vwnd", "ps": "pres"}.items():
        for part, hours in {"b": (0, 12), "a": (24, 36, 48)}.items():
            archive.write(
                f"winds_{key}{part}.nc", hours, 1, names={key: name}, packed=True, **style
            )
    assert_close(transport(archive.run_file(), *QUICK), expected, 2e-4)


def test_hybrid_levels_of_cam_and_cdo(archive, transport):
    a = np.array([0.05, 0.15, 0.2, 0.1, 0.01])
    b = np.array([0, 0.05, 0.3, 0.7, 0.98])
    with netCDF4.Dataset(archive.write(weather=1), "a") as file:
        file["lev"].formula_terms = "a: hyam b: hybm p0: P0 ps: ps"
        file.createVariable("hyam", "f8", "lev")[:] = a
        file.createVariable("hybm", "f8", "lev")[:] = b
        file.createVariable("P0", "f8")[:] = 1e5
    expected = transport(archive.run_file(), *QUICK)
    np.testing.assert_allclose(expected["b_bounds"][:-1, 1], (b[1:] + b[:-1]) / 2)
    np.testing.assert_allclose(expected["ap_bounds"][:-1, 1], 1e5 * (a[1:] + a[:-1]) / 2)

    # ERA5's model levels: some of them, by number, and the logarithm of the surface pressure.
    with netCDF4.Dataset(archive.write(weather=1, upside_down=True), "a") as file:
        file["lev"][:] = [7, 6, 5, 4, 3]
        file["lev"].units = "level"
        file["lev"].formula_terms = "ap: hyam b: hybm ps: aps"
        file.createDimension("nhym", 7)
        file.createVariable("hyam", "f8", "nhym")[:] = [10, 100, *(1e5 * a)]
        file.createVariable("hybm", "f8", "nhym")[:] = [0, 0, *b]
        file.renameVariable("ps", "lnsp")
        file["lnsp"].delncattr("units")
        file["lnsp"][:] = np.log(file["lnsp"][:])
    assert_close(transport(archive.run_file(), *QUICK), expected, 1e-3)


def test_sigma_levels_are_the_hybrid_levels_that_they_stand_for(archive, transport):
    sigma, top = np.array([0.04, 0.2, 0.5, 0.8, 0.99]), 1000
    with netCDF4.Dataset(archive.write(weather=1), "a") as file:
        file["lev"].formula_terms = "ap: hyam b: hybm ps: ps"
        file.createVariable("hyam", "f8", "lev")[:] = top * (1 - sigma)
        file.createVariable("hybm", "f8", "lev")[:] = sigma
    expected = transport(archive.run_file(), *QUICK)
    with netCDF4.Dataset(archive.write(weather=1, upside_down=True), "a") as file:
        file["lev"][:] = sigma[::-1]
        file["lev"].setncatts({"units": "1", "formula_terms": "sigma:lev PS: ps ptop: lid"})
        file.createVariable("lid", "f8").units = "hPa"
        file["lid"][:] = top / 100
    result = transport(archive.run_file(), *QUICK)
    assert_close(result, expected, 1e-12)
    interfaces = result["ap_bounds"][:-1, 1] + 8e4 * result["b_bounds"][:-1, 1]
    np.testing.assert_allclose(interfaces, top + (8e4 - top) * (sigma[1:] + sigma[:-1]) / 2)


def test_one_record_is_a_steady_wind(archive, transport):
    archive.write()
    expected = transport(archive.run_file(), *QUICK)
    archive.write(hours=[0], names={"u": "U", "v": "V"}, lat=np.arange(-87.5, 90, 5))
    assert_close(
        transport(archive.run_file(), *QUICK, "winds.surface_pressure=1e5"), expected, 0.01
    )


def test_the_calendar_is_honoured(archive, seiche):
    archive.write(calendar="360_day")
    settings = ["--set", 'start="2001-02-29"', "--set", "end_time_days=1.5"]
    done = seiche("transport", "check", archive.run_file(), *settings, status=2)
    assert "the run from 2001-02-29 00:00:00 to 2001-02-30 12:00:00" in done.stderr


def test_initial_mole_fractions(archive, transport, seiche):
    archive.write()
    lon, lat = np.arange(0.0, 360, 3), np.arange(90.0, -91, -3)
    archive.write_surface("co.nc", "ppbv", np.add.outer(100 + lat, 0 * lon), lon, lat)
    run_file = archive.run_file(
        tracers='[[tracer]]\nname = "co"\ninitial = {file = "co.nc", variable = "field"}'
    )
    assert "molar_mass_grams" in seiche("transport", "check", run_file, status=2).stderr
    result = transport(run_file, *QUICK, "grid.ne=8", "tracer[0].molar_mass_grams=28.01")
    expected = (100 + result["lat"]) * 1e-9 * 28.01 / 28.9644
    # The field has a cusp at each pole, near which a cell's mean is not its middle's value.
    np.testing.assert_allclose(result["co"][0, 2, 2:-2, 5], expected[2:-2], rtol=0.01)


def test_a_mole_fraction_is_known_by_its_standard_name(archive, transport):
    archive.write()
    archive.write_surface("co2.nc", "1e-06", 400, np.arange(0.0, 360, 30), np.arange(-90.0, 91, 30))
    with netCDF4.Dataset(archive.folder / "co2.nc", "a") as file:
        file["field"].standard_name = "mole_fraction_of_carbon_dioxide_in_air"
    tracer = '[[tracer]]\nname = "q"\ninitial = {file = "co2.nc", variable = "field"}'
    result = transport(archive.run_file("molar_mass_grams = 44", tracer), *QUICK)
    np.testing.assert_allclose(result["q"], 400e-6 * 44 / 28.9644)


def test_initial_files_must_agree_in_their_units(archive, seiche):
    archive.write()
    lon, lat = np.arange(0.0, 360, 30), np.arange(-90.0, 91, 30)
    archive.write_surface("q1.nc", "g kg-1", 1, lon, lat, hours=[-6])
    archive.write_surface("q2.nc", "kg kg-1", 1e-3, lon, lat, hours=[0])
    tracer = '[[tracer]]\nname = "q"\ninitial = {file = "q?.nc", variable = "field"}'
    done = seiche("transport", "check", archive.run_file(tracers=tracer), status=2)
    assert "it is in 'kg kg-1', but in 'g kg-1'" in done.stderr


def spoil(variable, **attributes):
    return lambda file: file[variable].setncatts(attributes)


def punch_hole(file):
    file["v"][3, 1, 20, 2] = np.ma.masked


def skip_a_day(file):
    file["time"][:] = [0, 12, 48, 60, 72]


def leave_the_calendar(file):
    file["time"][-1] = 1e30


def name_latitudes_in_metres(file):
    file["lat"][:] = 111e3 * file["lat"][:]


def claim_many_coefficients(file):
    file["lev"].formula_terms = "ap: many b: many ps: ps"
    file.createDimension("many", 2**40)
    file.createVariable("many", "f8", "many", chunksizes=[16])


@pytest.mark.parametrize(
    ("damage", "phrases"),
    [
        (punch_hole, ["'v'", "missing at longitude 10, latitude 10, 200 hPa, 2001-03-01 12:00"]),
        (skip_a_day, ["'u'", "gap in the winds from 2001-02-28 12:00:00 to 2001-03-02"]),
        (spoil("u", units="furlongs of joy"), ["'u'", "furlongs of joy"]),
        (spoil("v", units=""), ["'v'", "no units"]),
        (spoil("ps", units="hPa"), ["'ps'", "1e+07 Pa"]),
        (spoil("u", scale_factor=100.0), ["'u'", "check its units"]),
        (spoil("lev", units="m"), ["'lev'", "hyam"]),
        (spoil("lev", formula_terms="a: lev b: lev orog: ps"), ["'lev'", "neither sigma nor"]),
        (spoil("lev", formula_terms="ap: b:"), ["'lev'", "formula_terms"]),
        (spoil("lev", formula_terms="sigma: lev ps: ps ptop: lid"), ["no variable 'lid'"]),
        (claim_many_coefficients, ["'many'", "do not fit the 5 levels"]),
        (leave_the_calendar, ["'u'", "check the units of 'time'"]),
        (name_latitudes_in_metres, ["'u'", "not on the globe"]),
    ],
)
def test_bad_winds_stop_the_run_at_the_start(archive, seiche, damage, phrases):
    with netCDF4.Dataset(archive.write(), "a") as file:
        damage(file)
    output = archive.folder / "out"
    # The hole is in a later record, which only a constant step reads before the start.
    ranks, step = (2, "constant") if damage is punch_hole else (1, "auto")
    arguments = (archive.run_file(), "--output", output, "--set", f"time_step={step}")
    done = seiche("transport", "run", *arguments, ranks=ranks, status=2)
    for phrase in ["winds.nc", *phrases]:
        assert phrase in done.stderr
    assert not output.exists()


@pytest.mark.parametrize(
    ("setting", "phrase"),
    [
        ("time_step=1e5", "take at most"),
        ("hyperviscosity=1e19", "unstable"),
        ("tracer[0].name=ps", "already has a variable 'ps'"),
        ("tracer[0].halflife_days=3", "half_life_days"),
        ("output.mixing_ratios=r", "no tracer 'r'"),
        ("grid.ne=5000", "1024"),
        ("end_time_days=1e300", "within 1e+12 s"),
        ("end_time_days=0", "after the start"),
        ("end_time=5", "is given too"),
        ("time_step=1e-300", "more than 1e+09 steps"),
        ("time_step=short", "auto"),
        ("output.interval=1e-300", "more than 1e+06 records"),
        ("output.resolution_degrees=1e-9", "between 0.02 and 90"),
        ("tracer[0].lifetime=1e-320", "decays too fast"),
    ],
)
def test_bad_settings(archive, seiche, setting, phrase):
    archive.write()
    done = seiche("transport", "check", archive.run_file(), "--set", setting, status=2)
    assert phrase in done.stderr


@pytest.mark.parametrize(
    ("sizes", "written", "phrase"),
    [
        ({"time": 1, "lev": 1, "lat": 50000, "lon": 100000}, True, "at most 134217728"),
        ({"time": 1, "lev": 20000, "lat": 19, "lon": 36}, True, "at most 1000 levels"),
        ({"time": 2**27, "lev": 1, "lat": 2**27, "lon": 2**27}, False, "cannot hold"),
    ],
)
def test_winds_that_claim_absurd_sizes(archive, seiche, sizes, written, phrase):
    axes = {
        "time": ("hours since 2001-01-01", 0, 0),
        "lev": ("hPa", 1, 1000),
        "lat": ("degrees_north", -90, 90),
        "lon": ("degrees_east", 0, 360),
    }
    with netCDF4.Dataset(archive.folder / "winds.nc", "w") as file:
        for name, (units, first, last) in axes.items():
            file.createDimension(name, sizes[name])
            file.createVariable(name, "f8", name, zlib=True).units = units
            if written:
                file[name][:] = np.linspace(first, last, sizes[name])
        for name in "uv":
            file.createVariable(name, "f4", tuple(axes), chunksizes=[1, 1, 8, 8]).units = "m/s"
    assert phrase in seiche("transport", "check", archive.run_file(), status=2).stderr


def test_a_run_may_end_at_a_date(archive, seiche):
    archive.write()
    run_file = archive.run_file(
        '[[emission]]\ntracer = "q"\nlongitude = 0\nlatitude = 0\nrate = 1\nstart = 2010-03-01'
    )
    settings = 'end_time = 2001-03-01T12:00:00\ntime_step = "auto"\nhyperviscosity = "auto"'
    run_file.write_text(run_file.read_text().replace("end_time_days = 2", settings))
    done = seiche("transport", "check", run_file)
    assert "over 1.5 days" in done.stdout
    assert "emission[0]: it emits nothing during the run" in done.stderr


def test_check_predicts_the_load_on_many_ranks(examples, seiche):
    run_file = examples / "transport" / "dcmip.toml"
    done = seiche("transport", "check", run_file, "--set", "grid.ne=30", "--ranks", 1000)
    # 5400 elements: the fullest rank has 6 where the mean is 5.4.
    assert "11.1% above the mean" in done.stdout

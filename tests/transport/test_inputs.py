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
    np.testing.assert_allclose(result["co"][0, 2, 1:-1, 5], expected[1:-1], rtol=0.02)


def spoil(variable, **attributes):
    return lambda file: file[variable].setncatts(attributes)


def punch_hole(file):
    file["v"][3, 1, 20, 2] = np.ma.masked


def skip_a_day(file):
    file["time"][:] = [0, 12, 48, 60, 72]


def cut_out_a_region(file):
    file["lat"][:] = file["lat"][:] / 2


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
        (cut_out_a_region, ["latitudes -45 to 45", "whole globe"]),
    ],
)
def test_bad_winds_stop_the_run_at_the_start(archive, seiche, damage, phrases):
    with netCDF4.Dataset(archive.write(), "a") as file:
        damage(file)
    output = archive.folder / "out"
    ranks = 2 if damage is punch_hole else 1
    done = seiche("transport", "run", archive.run_file(), "--output", output, ranks=ranks, status=2)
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
    ],
)
def test_bad_settings(archive, seiche, setting, phrase):
    archive.write()
    done = seiche("transport", "check", archive.run_file(), "--set", setting, status=2)
    assert phrase in done.stderr


def test_check_predicts_the_load_on_many_ranks(examples, seiche):
    run_file = examples / "transport" / "dcmip.toml"
    done = seiche("transport", "check", run_file, "--set", "grid.ne=30", "--ranks", 1000)
    # 5400 elements: the fullest rank has 6 where the mean is 5.4.
    assert "11.1% above the mean" in done.stdout

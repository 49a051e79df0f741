"""Winds as forecast centres publish them give the result of the same winds in a plain file."""

import importlib.util
import random
from dataclasses import replace
from pathlib import Path

import netCDF4
import numpy as np
import pytest

QUICK = ("method=semi_lagrangian", "time_step=10800", "end_time_days=1")
PRESSURES = [5e3, 2e4, 5e4, 8e4, 1e5]
LON, LAT = np.arange(0.0, 360, 5), np.arange(90.0, -91, -5)

spec = importlib.util.spec_from_file_location("grib", Path(__file__).with_name("grib_writer.py"))
grib = importlib.util.module_from_spec(spec)
spec.loader.exec_module(grib)


def assert_same_plumes(result, expected, tolerance):
    np.testing.assert_array_equal(result["time"], expected["time"])
    np.testing.assert_allclose(result["q"], expected["q"], atol=tolerance)
    np.testing.assert_allclose(result["ps"], expected["ps"], rtol=tolerance)


def fields_at(archive, hour, rows=None, **options):
    """The archive's weather as GRIB fields; `rows` gives each row's latitude and longitudes."""
    rows = [archive.fields(lon, [lat], hour, 1) for lat, lon in rows or [(y, LON) for y in LAT]]
    options = {"step": hour} | options
    return [grib.Field("sp", [row["ps"][0] for row in rows], **options)] + [
        grib.Field(name, [row[name][k, 0] for row in rows], "pressure", pressure, **options)
        for k, pressure in enumerate(PRESSURES)
        for name in "uv"
    ]


@pytest.fixture
def run_grib(archive, seiche, transport):
    """Writes each list of messages to a file, and runs them or returns the refusal."""

    def run(files, *settings, refused=False):
        for number, messages in enumerate(files):
            (archive.folder / f"f{number}.grib").write_bytes(b"".join(messages))
        settings = (*QUICK, "winds.files=f*.grib", *settings)
        changes = [word for setting in settings for word in ("--set", setting)]
        message = seiche("transport", "check", archive.run_file(), *changes, status=(0, 2)).stderr
        if "without ecCodes" in message:
            pytest.skip("built without ecCodes")
        return message if refused else transport(archive.run_file(), *settings, output="grib")

    return run


@pytest.fixture
def plain(archive, transport):
    archive.write(weather=1)
    return transport(archive.run_file(), *QUICK)


@pytest.mark.parametrize("edition", [grib.grib1, grib.grib2])
def test_messages_in_any_order_and_any_files(archive, run_grib, plain, edition):
    messages = [edition(field) for hour in (0, 12, 24) for field in fields_at(archive, hour)]
    random.Random(1).shuffle(messages)
    padded = [b"HEAD 01\r\n" + message + bytes(7) for message in messages[:20]]
    assert_same_plumes(run_grib([padded, messages[19:]]), plain, 1e-5)


def test_a_forecast_as_ncep_publishes_it(archive, run_grib, plain):
    """With u and v in one message, winds on other surfaces, members, and cycles that overlap."""
    messages = []
    for start, step, hour in [(0, 0, 0), (0, 12, 99), (12, 0, 12), (12, 12, 24)]:
        for member in (1, 2):
            ground, *winds = fields_at(
                archive, hour + 50 * (member - 1), start=start, step=step, member=member
            )
            messages += [grib.grib2(ground), grib.grib2(replace(winds[0], level_type="aloft"))]
            messages += map(grib.grib2, winds[::2], winds[1::2])
    assert "select.number = 1" in run_grib([messages], refused=True)
    assert_same_plumes(run_grib([messages], "winds.select.number=1"), plain, 1e-5)


def test_a_reduced_gaussian_grid(archive, run_grib, transport):
    lat = grib.gaussian_latitudes(64)
    widths = 20 + 4 * np.minimum(np.arange(64), np.arange(63, -1, -1))
    archive.write(weather=1, lat=lat, lon=np.arange(144) * 2.5)
    expected = transport(archive.run_file(), *QUICK)
    rows = [(y, np.arange(n) * 360 / n) for y, n in zip(lat, widths, strict=True)]
    fields = [f for hour in (0, 12, 24) for f in fields_at(archive, hour, rows, gaussian=True)]
    assert_same_plumes(run_grib([map(grib.grib2, fields)]), expected, 2e-3)


def test_model_levels_from_grib_a_table_or_the_built_in_coefficients(
    archive, run_grib, transport, seiche
):
    numbers = [48, 74, 96, 111, 133]
    # From ECMWF's table: the interfaces around those levels, and their pressures in hPa at 1013.25.
    around = {47: (4799.149414, 0), 48: (5119.89502, 0), 73: (17008.789063, 0.022355)}
    around |= {74: (17467.613281, 0.026964), 95: (18489.707031, 0.308598)}
    around |= {96: (18006.925781, 0.332939), 110: (8163.375, 0.704669), 111: (7470.34375, 0.727739)}
    around |= {132: (122.101563, 0.984542), 133: (62.78125, 0.9885), 137: (0, 1)}
    published = np.array([49.5952, 197.3679, 507.5021, 803.8622, 1000.5165])
    a, b = np.transpose([around.get(n, (0, 0)) for n in range(138)])

    with netCDF4.Dataset(archive.write(weather=1), "a") as file:
        file["lev"][:] = numbers
        file["lev"].units = "1"
    assert "winds.model_levels" in seiche("transport", "check", archive.run_file(), status=2).stderr
    np.savetxt(archive.folder / "ab.csv", np.c_[a / 100, b], "%.8f", ";", header="Ap (hPa);Bp")
    expected = transport(archive.run_file(), *QUICK, "winds.model_levels=ab.csv")
    interfaces = expected["ap_bounds"][:-1, 1] + 101325 * expected["b_bounds"][:-1, 1]
    np.testing.assert_allclose(interfaces, 50 * (published[1:] + published[:-1]), rtol=1e-5)
    with netCDF4.Dataset(archive.folder / "winds.nc", "a") as file:
        file["lev"].long_name = "hybrid level"
    assert_same_plumes(transport(archive.run_file(), *QUICK), expected, 1e-9)

    fields = []
    for hour in (0, 12, 24):
        ground, *winds = fields_at(archive, hour, coefficients=(*a, *b))
        lnsp = {"name": "lnsp", "rows": np.log(ground.rows), "level": 1}
        fields += [replace(ground, level_type="hybrid", **lnsp)]
        fields += [
            replace(f, level_type="hybrid", level=numbers[i // 2]) for i, f in enumerate(winds)
        ]
    assert_same_plumes(run_grib([map(grib.grib2, fields)]), expected, 1e-3)  # interpolating lnsp


def test_grib_that_cannot_be_used(archive, run_grib):
    fields = [field for hour in (0, 12, 24) for field in fields_at(archive, hour)]
    messages = list(map(grib.grib2, fields))
    cut_off = run_grib([[*messages[:-1], messages[-1][:-100]]], refused=True)
    assert f"f0.grib: the GRIB message at byte {sum(map(len, messages[:-1]))} is cut off" in cut_off
    lacking = run_grib([messages[:14] + messages[15:]], refused=True)
    assert "'u': at 2001-02-28 12:00:00 it lacks the isobaric level 20000" in lacking
    rotated = run_grib([[grib.grib2(replace(f, grid_template=1)) for f in fields]], refused=True)
    assert "'rotated_ll'" in rotated
    assert "-new_grid_winds earth" in rotated
    other = grib.grib2(replace(fields[1], rows=fields[2].rows))
    assert "other values for the same time" in run_grib([messages, [other]], refused=True)


def test_levels_that_are_missing_under_the_ground(archive, transport, seiche, run_grib):
    with netCDF4.Dataset(archive.write(weather=1), "a") as file:
        buried = np.array(PRESSURES)[:, None, None] > file["ps"][:][:, None] + 1
        assert buried[:, 3].any()
        for name in "uv":
            for k in (3, 4):
                file[name][:, k] = np.where(buried[:, k], file[name][:, k - 1], file[name][:, k])
    expected = transport(archive.run_file(), *QUICK)
    with netCDF4.Dataset(archive.folder / "winds.nc", "a") as file:
        for name in "uv":
            file[name][:] = np.ma.masked_where(buried, file[name][:])
    assert_same_plumes(transport(archive.run_file(), *QUICK, ranks=2), expected, 1e-15)

    fields = [field for hour in (0, 12, 24) for field in fields_at(archive, hour)]
    for i, field in enumerate(fields):
        field.rows = np.where(
            field.level > np.array(fields[i - i % 11].rows) + 1, np.nan, field.rows
        )
    assert_same_plumes(run_grib([map(grib.grib2, fields)]), expected, 1e-5)

    with netCDF4.Dataset(archive.folder / "winds.nc", "a") as file:
        file["u"][0, 3:, 18, 60] = np.ma.masked  # over the sea
    refusal = seiche("transport", "check", archive.run_file(), status=2).stderr
    assert "missing at longitude 300, latitude 0, 800 hPa" in refusal


def test_steps_that_lengthen_and_no_surface_pressure(archive, transport):
    archive.write()
    expected = transport(archive.run_file(), *QUICK, "winds.surface_pressure=101325")
    archive.write(hours=(0, 3, 6, 12, 24, 36), names={"u": "u", "v": "v"})
    assert_same_plumes(transport(archive.run_file(), *QUICK), expected, 1e-9)


@pytest.mark.parametrize("layout", ["step", "expver"])
def test_netcdf_made_from_grib(archive, transport, plain, layout):
    (archive.folder / "winds.nc").rename(archive.folder / "plain.nc")
    with (
        netCDF4.Dataset(archive.folder / "plain.nc") as source,
        netCDF4.Dataset(archive.folder / "winds.nc", "w") as file,
    ):
        names = {"time": "step"} if layout == "step" else {}
        for name, dimension in source.dimensions.items():
            file.createDimension(names.get(name, name), len(dimension))
        file.createDimension("expver", 2)
        for name, variable in source.variables.items():
            axes = [names.get(axis, axis) for axis in variable.dimensions]
            values = variable[:]
            if layout == "expver" and len(axes) > 1:
                axes.insert(1, "expver")
                values = np.ma.stack([values, values], 1)
                values[:2, 1] = values[2:, 0] = np.ma.masked
            file.createVariable(names.get(name, name), "f8", axes).units = variable.units
            file[names.get(name, name)][:] = values
        if layout == "step":
            file["step"].setncatts({"units": "hours", "standard_name": "forecast_period"})
            file["step"][:] += 6
            file.createVariable("time", "f8").units = "hours since 2001-02-28"
            file["time"].standard_name = "forecast_reference_time"
            file["time"][:] = -6
            for name in ("u", "v", "ps"):
                file[name].coordinates = "time"
    assert_same_plumes(transport(archive.run_file(), *QUICK), plain, 1e-15)


def test_precipitation_as_rates_or_as_sums(archive, transport, run_grib):
    """Rain that moves, in mm an hour, over each half day up to the hours 0 to 48."""
    hours = np.arange(0, 49, 12)
    rain = np.maximum(np.sin(np.radians(2 * LON - 5 * hours[:, None, None] + 0 * LAT[:, None])), 0)
    total = 12 * (np.cumsum(rain, 0) - rain[0])
    since_midnight = np.concatenate([total[:3], total[3:] - total[2]])
    wet = ("tracer[0].scavenging=2e-5", "end_time_days=2")

    def deposited(units, variables, *settings, bounds=0, **attributes):
        with netCDF4.Dataset(archive.write(weather=1, lat=LAT), "a") as file:
            for name, values in variables.items():
                file.createVariable(name, "f8", ("time", "lat", "lon"))[:] = values
                file[name].setncatts({"units": units, **attributes})
            if bounds:
                file.createDimension("two", 2)
                file.createVariable("edges", "f8", ("time", "two"))[:] = np.c_[
                    hours - bounds, hours
                ]
                file["time"].bounds = "edges"
        return transport(archive.run_file(), *QUICK, *wet, *settings)["q_wet_deposition"]

    expected = deposited("kg m-2 s-1", {"pr": rain / 3600}, bounds=12)
    assert expected[-1].max() > 0
    for result in (
        deposited("mm", {"precip": 12 * rain}),
        deposited("m", {"tp": total / 1000}, GRIB_stepType="accum"),
        deposited("m", {"tp": since_midnight / 1000}, GRIB_stepType="accum"),
        deposited("m s-1", {"PRECC": rain / 36e5 / 4, "PRECL": rain / 36e5 * 3 / 4}, bounds=12),
    ):
        np.testing.assert_allclose(result, expected, atol=1e-9 * expected.max())
    hourly = deposited("mm/h", {"pr": rain}, bounds=1)
    for result in (
        deposited("mm", {"precip": rain}, "winds.accumulation_hours=1"),
        deposited("m", {"tp": rain / 1000}, GRIB_stepType="accum"),
    ):
        np.testing.assert_allclose(result, hourly, atol=1e-9 * hourly.max())

    fields = [field for hour in hours.tolist() for field in fields_at(archive, hour)]
    for record, (step, length) in enumerate([(0, 12), (0, 24), (24, 12), (24, 24)], 1):
        fields.append(grib.Field("tp", since_midnight[record], step=step, hours_summed=length))
    result = run_grib([map(grib.grib2, fields)], *wet)["q_wet_deposition"]
    np.testing.assert_allclose(result, expected, atol=1e-4 * expected.max())

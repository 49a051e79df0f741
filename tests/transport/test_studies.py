"""Whole studies: every process on, the results that they give, and footprints."""

import shutil
import subprocess

import netCDF4
import numpy as np
import pytest

GRAVITY = 9.80616
RADIUS = 6371220.0
SCHEMES = ["method=eulerian", "method=semi_lagrangian"]
HOURS = np.arange(0, 49, 6)
LEVELS = np.array([200.0, 400, 600, 750, 850, 900, 950, 985])  # hPa
LON, LAT = np.arange(0.0, 360, 5), np.arange(-90.0, 91, 5)
DUST = """
[[tracer]]
name = "dust"
lifetime_days = 3
diameter_microns = 8
density = 2600
deposition_velocity = 0.003
scavenging = 2e-5
"""
FORWARD = """
[[tracer]]
name = "gas"
initial = 1e-9
[[emission]]
tracer = "dust"
file = "flux.nc"
variable = "field"
end_hours = 36
[[station]]
name = "Mace Head"
longitude = 43
latitude = 31
height_above_ground = 20
[output]
interval_hours = 12
concentrations = true
means = true
"""
BACKWARD = """
[[receptor]]
name = "mace"
longitude = 43
latitude = 31
height_above_ground = 20
start_hours = 42
[output]
interval_hours = 12
"""


def cell_areas(result):
    bands = np.diff(np.sin(np.radians(result["lat_bounds"])), axis=1)
    return RADIUS**2 * bands * np.radians(np.diff(result["lon_bounds"], axis=1)).T


def flux(lon, lat):
    return 1e-9 * np.exp(-((lon[None, :] - 25) ** 2 + (lat[:, None] - 30) ** 2) / 15**2)


@pytest.fixture
def study(archive):
    """Sheared, meandering westerlies over a hill, with a daily boundary layer and moving rain."""
    hour, level, lat, lon = np.meshgrid(HOURS, LEVELS, *map(np.radians, (LAT, LON)), indexing="ij")
    hill = np.exp(-20 * (1 - np.cos(lat - 0.6) * np.cos(lon - 0.5)))
    fields = {
        "u": ("m s-1", (32 - 0.02 * level) * np.cos(lat)),
        "v": ("m s-1", 6 * np.cos(lat) ** 2 * np.sin(3 * lon - hour / 10)),
        "t": ("K", 230 + 0.05 * level + 10 * np.cos(lat)),
        "sp": ("Pa", 1e5 - 8e3 * hill[:, 0]),
        "blh": ("m", (1100 - 700 * np.cos(lat) * np.cos(lon + hour * np.pi / 12))[:, 0]),
        "prate": ("kg m-2 s-1", 2e-4 * np.maximum(np.sin(2 * lon - hour / 8), 0)[:, 0]),
    }
    axes = {"time": HOURS, "lev": LEVELS, "lat": LAT, "lon": LON}
    units = ("hours since 2001-02-28", "hPa", "degrees_north", "degrees_east")
    with netCDF4.Dataset(archive.folder / "winds.nc", "w") as file:
        for (name, values), unit in zip(axes.items(), units, strict=True):
            file.createDimension(name, len(values))
            file.createVariable(name, "f8", name).units = unit
            file[name][:] = values
        for name, (unit, values) in fields.items():
            dimensions = [axis for axis in axes if values.ndim == 4 or axis != "lev"]
            file.createVariable(name, "f8", dimensions).units = unit
            file[name][:] = values
    archive.write_surface("flux.nc", "kg m-2 s-1", flux(LON / 2, LAT / 1.25), LON / 2, LAT / 1.25)
    return lambda text: archive.run_file(tracers=DUST + text)


def stations(folder):
    with netCDF4.Dataset(folder / "stations.nc") as file:
        return {name: np.asarray(variable[:]) for name, variable in file.variables.items()}


@pytest.mark.parametrize("scheme", SCHEMES)
def test_budgets_close_and_maps_hold_them(study, transport, scheme):
    result = transport(study(FORWARD), scheme, "grid.ne=6")
    losses = sum(result[f"dust_{term}"] for term in ("decayed", "dry_deposited", "wet_deposited"))
    np.testing.assert_allclose(result["dust_mass"] + losses, result["dust_emitted"], rtol=1e-13)
    np.testing.assert_allclose(result["gas"], 1e-9, rtol=1e-13)
    area = cell_areas(result)
    for kind in ("dry", "wet"):
        total = result[f"dust_{kind}_deposited"]
        assert total[-1] > 0.05 * result["dust_emitted"][-1]
        on_map = (result[f"dust_{kind}_deposition"] * area).sum(axis=(1, 2))
        np.testing.assert_allclose(on_map, total, rtol=1e-6)

    # The file's temperature, where the levels lie nearly as the file has them.
    pressure = result["ap"][:, None] + result["b"][:, None] * result["ps"][-1, :, 36]
    temperature = 230 + 5e-4 * pressure + 10 * np.cos(np.radians(result["lat"]))
    density = (pressure / (287.05 * temperature))[1:]
    np.testing.assert_allclose(result["air_density"][-1, 1:, :, 36], density, rtol=3e-3)
    np.testing.assert_allclose(result["gas_concentration"], 1e-9 * result["air_density"], 1e-13)
    np.testing.assert_allclose(result["gas_mean_concentration"], result["gas_concentration"], 0.01)

    # What decays in an interval is the rate times its mean mass.
    mean_mass = (result["dust_mean_burden"] * area).sum(axis=(1, 2))[1:]
    np.testing.assert_allclose(np.diff(result["dust_decayed"]), mean_mass / 6, rtol=0.02)
    np.testing.assert_array_equal(result["time_bounds"][2], [43200, 86400])


def test_a_station_reads_the_maps(study, transport, tmp_path):
    result = transport(study(FORWARD), "output.resolution_degrees=2", "grid.ne=8")
    series = stations(tmp_path / "out")
    assert series["station_name"][0] == "Mace Head" and len(series["time"]) == 49
    on_map = result["dust_concentration"][1:, -1, 60, 21]
    np.testing.assert_allclose(series["dust_concentration"][12::12, 0], on_map, rtol=0.05)
    half_days = series["dust_mean_concentration"][1:, 0].reshape(4, 12).mean(axis=1)
    np.testing.assert_allclose(half_days, result["dust_mean_concentration"][1:, -1, 60, 21], 0.05)


@pytest.mark.parametrize("scheme", SCHEMES)
def test_ranks_threads_and_restarts_keep_every_bit(study, transport, tmp_path, scheme):
    settings = (scheme, "time_step=3600", "checkpoint.keep=1", "stations.interval_hours=5")
    if scheme == SCHEMES[0]:
        settings += ("hyperviscosity=1e16",)
    run_file = study(FORWARD)
    expected = transport(run_file, *settings) | stations(tmp_path / "out")
    transport(run_file, *settings, "end_time_days=0.7", output="parts", ranks=3)
    result = transport(run_file, *settings, output="parts", ranks=2, threads=2)
    for name, values in (result | stations(tmp_path / "parts")).items():
        np.testing.assert_array_equal(values, expected[name], err_msg=name)


@pytest.mark.parametrize(
    ("settings", "tolerance"),
    [((SCHEMES[1], "grid.ne=10"), 0.05), (("grid.ne=8",), 0.02)],
)
def test_a_footprint_times_a_source_is_the_forward_value(
    study, transport, tmp_path, settings, tolerance
):
    transport(study(FORWARD), *settings)
    forward = stations(tmp_path / "out")["dust_mean_concentration"][-6:, 0].mean()
    result = transport(study(BACKWARD), *settings, output="back")
    np.testing.assert_array_equal(result["time"], 3600 * np.arange(48, -1, -12))
    emitting = result["time_bounds"].max(axis=1) <= 36 * 3600
    source = flux(result["lon"], result["lat"]) * cell_areas(result)
    backward = (result["mace_footprint"][emitting] * source).sum()
    assert backward == pytest.approx(forward, rel=tolerance, abs=0)
    np.testing.assert_array_equal(result["mace_footprint"], result["mace_layer_footprint"][:, -1])


def test_a_footprint_is_the_adjoint_of_the_unlimited_scheme(study, transport, tmp_path):
    """Even for a point, at a receptor on the flank of its plume."""
    point = "longitude = 28.5\nlatitude = 28.5\nrate = 1"
    from_point = FORWARD.replace('file = "flux.nc"\nvariable = "field"', point)
    transport(study(from_point), "grid.ne=8", "limiter=false")
    forward = stations(tmp_path / "out")["dust_mean_concentration"][-6:, 0].mean()
    cell = ("output.resolution_degrees=0.2", "output.region=[28.4, 28.6, 28.4, 28.6]")
    result = transport(study(BACKWARD), "grid.ne=8", *cell, output="back")
    assert result["mace_footprint"][2:].sum() == pytest.approx(forward, rel=0.05, abs=0)


@pytest.mark.skipif(not shutil.which("cdo"), reason="CDO is not installed")
def test_cdo_reads_the_stations(study, transport, tmp_path):
    transport(study(FORWARD), "end_time_days=0.25", SCHEMES[1])
    command = ["cdo", "-s", "outputf,%.17g", "-selname,dust_concentration", "out/stations.nc"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    expected = stations(tmp_path / "out")["dust_concentration"][:, 0]
    assert [float(word) for word in done.stdout.split()] == list(expected) and not done.stderr


def change_record(folder, name, record, value):
    """Returns the value that was there."""
    with netCDF4.Dataset(folder / "winds.nc", "a") as file:
        place = (record, *(size // 2 for size in file[name].shape[1:]))
        old, file[name][place] = float(file[name][place]), value
    return old


@pytest.mark.parametrize(
    ("text", "name", "value", "phrase"),
    [
        (FORWARD, "v", 9999, "reaches 9999 m/s at longitude 180, latitude 0, 850 hPa, 2001-03-01"),
        (FORWARD, "blh", np.nan, "a value is missing at longitude 180"),
        (BACKWARD, "t", 12, "no temperature is 12 K"),
    ],
    ids=["wind", "weather", "backward"],
)
def test_a_run_goes_on_when_a_bad_record_is_mended(
    study, transport, seiche, tmp_path, text, name, value, phrase
):
    run_file = study(text + "[checkpoint]\n")
    expected = transport(run_file, output="whole")
    sound = change_record(tmp_path, name, 4, value)
    error = seiche("transport", "run", run_file, "-o", tmp_path / "out", status=2, ranks=2).stderr
    assert phrase in error and "the state is saved" in error
    change_record(tmp_path, name, 4, sound)
    assert "at 64800 s" in seiche("transport", "run", run_file, "-o", tmp_path / "out").stdout
    with netCDF4.Dataset(tmp_path / "out/tracers.nc") as file:
        for variable, values in expected.items():
            np.testing.assert_array_equal(file[variable][:], values, err_msg=variable)


def test_a_bad_record_keeps_the_results_before_it(study, transport, seiche, tmp_path):
    run_file = study(FORWARD)
    expected = transport(run_file, "end_time_days=0.75")
    series = stations(tmp_path / "out")
    change_record(tmp_path, "sp", 4, 1013)
    assert "1013 Pa" in seiche("transport", "check", run_file, status=2).stderr
    error = seiche("transport", "run", run_file, "-o", tmp_path / "out", status=2).stderr
    assert "1013 Pa" in error and "unfinished_tracers.nc" in error
    for name, variables in (("tracers", expected), ("stations", series)):
        for kept in (f"{name}.nc", f"unfinished_{name}.nc"):
            with netCDF4.Dataset(tmp_path / "out" / kept) as file:
                for variable in ("time", "dust_concentration"):
                    np.testing.assert_array_equal(file[variable][:], variables[variable])


@pytest.mark.parametrize("scheme", SCHEMES)
def test_steps_follow_winds_that_freshen(study, transport, tmp_path, scheme):
    """A longer run keeps its bounds, and the bits of the shorter."""
    with netCDF4.Dataset(tmp_path / "winds.nc", "a") as file:
        for name in "uv":
            file[name][:] *= np.array([0, 0, 0.3, 1, 3, 3, 1, 1, 1])[:, None, None, None]
    run_file = study('[[tracer]]\nname = "q"\ninitial = "slotted_cylinders"\n[checkpoint]\n')
    expected = transport(run_file, scheme, output="whole", ranks=3)
    assert expected["q"].min() > 0.1 - 1e-13 and expected["q"].max() < 1 + 1e-13
    transport(run_file, scheme, "end_time_days=0.6")
    np.testing.assert_array_equal(transport(run_file, scheme)["q"], expected["q"])


def test_kelvins_that_are_labelled_celsius_are_refused(study, seiche, tmp_path):
    with netCDF4.Dataset(tmp_path / "winds.nc", "a") as file:
        file["t"].units = "C"
    assert "no temperature is 513" in seiche("transport", "check", study(FORWARD), status=2).stderr


def test_a_study_on_regional_winds(study, transport, tmp_path):
    with netCDF4.Dataset(tmp_path / "winds.nc") as whole:
        window = {"lon": slice(0, 13), "lat": slice(18, 31)}
        with netCDF4.Dataset(tmp_path / "regional.nc", "w") as part:
            for name, variable in whole.variables.items():
                values = variable[tuple(window.get(d, slice(None)) for d in variable.dimensions)]
                if name in whole.dimensions:
                    part.createDimension(name, len(values))
                part.createVariable(name, "f8", variable.dimensions).units = variable.units
                part[name][:] = values
    settings = (SCHEMES[1], "grid.ne=10", "winds.files=regional.nc")
    result = transport(study(FORWARD), *settings)
    terms = ("mass", "decayed", "dry_deposited", "wet_deposited", "outflow")
    assert min(result[f"dust_{term}"][-1] for term in terms) > 0.01 * result["dust_emitted"][-1]
    np.testing.assert_allclose(
        sum(result[f"dust_{term}"] for term in terms), result["dust_emitted"], rtol=1e-13
    )
    area = cell_areas(result)
    assert area.sum() < 0.3 * 4 * np.pi * RADIUS**2
    for on_map, total in (("burden", "mass"), ("wet_deposition", "wet_deposited")):
        integrals = (result[f"dust_{on_map}"] * area).sum(axis=(1, 2))
        np.testing.assert_allclose(integrals, result[f"dust_{total}"], rtol=1e-6)

    forward = stations(tmp_path / "out")["dust_mean_concentration"][-6:, 0].mean()
    back = transport(study(BACKWARD), *settings, output="back")
    source = flux((back["lon"] + 180) % 360 - 180, back["lat"]) * cell_areas(back)
    assert (back["mace_footprint"][2:] * source).sum() == pytest.approx(forward, rel=0.05, abs=0)


def test_a_backward_run_keeps_every_bit(study, transport, tmp_path):
    settings = (SCHEMES[1], "checkpoint.interval_hours=5", "checkpoint.keep=99")
    expected = transport(study(BACKWARD), *settings, ranks=3)
    for path in sorted(tmp_path.glob("out/checkpoints/*.nc"))[1:]:
        path.unlink()
    for name, values in transport(study(BACKWARD), *settings, threads=2).items():
        np.testing.assert_array_equal(values, expected[name], err_msg=name)


def test_stations_come_from_a_table(study, transport, tmp_path):
    (tmp_path / "sites.csv").write_text("Site;Lat;Lon;Inlet height (km)\nA;31;43;0,02\nB;-5;-60;\n")
    transport(study(FORWARD), "stations.file=sites.csv", "end_time_days=0.25", SCHEMES[1])
    series = stations(tmp_path / "out")
    assert list(series["station_name"]) == ["Mace Head", "A", "B"]
    np.testing.assert_array_equal(*series["dust_concentration"].T[:2])
    np.testing.assert_array_equal(series["height"], [20, 20, 0])


def test_mixing_follows_the_files_unless_it_is_turned_off(study, transport):
    settings = ("end_time_days=0.25", SCHEMES[1])
    mixed = transport(study(FORWARD), *settings)["dust"][-1].sum(axis=(1, 2))
    unmixed = transport(study(FORWARD), *settings, "mixing=false")["dust"][-1].sum(axis=(1, 2))
    assert mixed[-2] > 0.4 * mixed[-1] and unmixed[-2] < 0.1 * unmixed[-1]


@pytest.mark.parametrize(
    ("name", "pictures"),
    [("ashfall", ["deposition_coarse", "stations_fine"]), ("footprint", ["footprint_bergen"])],
)
def test_examples_run_and_are_drawn(examples, transport, bin_dir, tmp_path, name, pictures):
    transport(examples / f"transport/volcano/{name}.toml", "grid.ne=8")
    subprocess.run([bin_dir / "seiche-plot", tmp_path / "out"], check=True)
    for picture in pictures:
        assert (tmp_path / "out" / f"{picture}.png").stat().st_size > 15000


@pytest.mark.parametrize(
    ("change", "phrase"),
    [
        ("tracer[0].density=2.6", "30 to 30000 kg/m3"),
        ("precipitation.variable=rain", "rain"),
        ("mixing.boundary_layer_height=sp", "'sp'"),
        ("mixing.diffusivity=[1, 2]", "one for each"),
    ],
)
def test_faults_are_named(study, seiche, change, phrase):
    assert phrase in seiche("transport", "check", study(FORWARD), "--set", change, status=2).stderr

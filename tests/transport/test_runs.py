"""seiche-transport on wind files: trajectories, budgets, ranks and restarts."""

import os
import signal
import subprocess
import time

import netCDF4
import numpy as np
import pytest

SCHEMES = ["method=eulerian", "method=semi_lagrangian"]
GRAVITY = 9.80616
CHEMISTRY = """
[[tracer]]
name = "q"
initial = "slotted_cylinders"
[[tracer]]
name = "uniform"
initial = 3e-4
[[tracer]]
name = "radon"
half_life_hours = 5
[[emission]]
tracer = "radon"
longitude = -45
latitude = 35.26
height = [1000, 9000]
rate = 2
start = 2001-02-28T01:00:00
end_hours = 40
[[emission]]
tracer = "q"
file = "flux.nc"
variable = "field"
"""


def unit_vectors(result):
    lon, lat = np.meshgrid(np.radians(result["lon"]), np.radians(result["lat"]))
    return np.stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)], axis=-1)


ONE_FLUX = """
[[tracer]]
name = "q"
lifetime_hours = 5
[[emission]]
tracer = "q"
file = "flux.nc"
variable = "field"
"""


def assert_same_bits(result, expected):
    assert result.keys() == expected.keys()
    for name, values in expected.items():
        np.testing.assert_array_equal(result[name], values, err_msg=name)


@pytest.fixture
def chemistry(archive):
    """Winds that disagree with their surface pressure, with emissions and decay."""
    archive.write(weather=1)
    lon, lat = np.arange(5.0, 360, 10), np.arange(-85.0, 90, 10)
    flux = np.multiply.outer([1e-3, 3e-3], np.ones((len(lat), len(lon))))
    archive.write_surface("flux.nc", "g m-2 s-1", flux, lon, lat, hours=[0, 30])
    return archive.run_file(tracers=CHEMISTRY)


@pytest.mark.parametrize("scheme", SCHEMES)
def test_hills_follow_the_winds_over_the_pole(archive, transport, scheme):
    archive.write()
    result = transport(archive.run_file(), scheme, "grid.ne=8")
    # A quarter turn backwards about the axis.
    axis = np.array([-np.sin(archive.tilt), 0, np.cos(archive.tilt)])
    x = unit_vectors(result)
    start = np.multiply.outer(x @ axis, axis) - np.cross(axis, x)
    centres = [np.array([-np.sqrt(0.75), side, 0]) for side in (0.5, -0.5)]
    exact = sum(0.95 * np.exp(-5 * ((start - centre) ** 2).sum(axis=-1)) for centre in centres)
    assert np.abs(result["q"][-1] - exact).max() < 0.04


@pytest.mark.parametrize("scheme", SCHEMES)
def test_air_and_tracer_mass_stay_consistent(archive, chemistry, transport, scheme):
    result = transport(chemistry, scheme, "grid.ne=6", "checkpoint.keep=1")
    np.testing.assert_allclose(result["uniform"], 3e-4, rtol=1e-13)
    np.testing.assert_allclose(result["uniform_burden"], 3e-4 * result["ps"] / GRAVITY, rtol=1e-13)
    np.testing.assert_allclose(result["air_mass"], result["air_mass"][0], rtol=1e-14)
    for name in ("q", "uniform", "radon"):
        expected = result[f"{name}_mass"][0] + result[f"{name}_emitted"] - result[f"{name}_decayed"]
        np.testing.assert_allclose(result[f"{name}_mass"], expected, rtol=1e-13)
        assert result[name].min() >= 0
    # The output hides nothing but rounding.
    with netCDF4.Dataset(next(archive.folder.glob("out/checkpoints/*.nc"))) as file:
        for state in (file[f"tracer_{tracer}"][:] for tracer in range(3)):
            assert state.min() > -1e-15 * state.max()
    # Unbalanced, these winds would blow the mountain's 300 hPa hollow a quarter round the globe.
    lon, lat = np.meshgrid(np.radians(result["lon"]), np.radians(result["lat"]))
    change = archive.surface_pressure(lon, lat, 48, 1) - archive.surface_pressure(lon, lat, 0, 1)
    assert np.abs(result["ps"][-1] - result["ps"][0] - change).max() < 0.04 * np.abs(change).max()


def test_emissions_and_decay_are_exact(archive, chemistry, transport):
    result = transport(chemistry, SCHEMES[1])
    rate = np.log(2) / (5 * 3600)
    radon = 2 / rate * (1 - np.exp(-rate * 39 * 3600)) * np.exp(-rate * 8 * 3600)
    assert result["radon_mass"][-1] == pytest.approx(radon, rel=1e-12)
    assert result["radon_emitted"][-1] == pytest.approx(2 * 39 * 3600, rel=1e-13)
    emitted = 4 * np.pi * archive.radius**2 * 3600 * (30 * 1e-6 + 18 * 3e-6)
    assert result["q_emitted"][-1] == pytest.approx(emitted, rel=1e-12)


def test_emissions_land_at_their_height_and_evenly(chemistry, transport):
    result = transport(
        chemistry, "end_time_days=1e-4", "tracer[0].initial=0", "emission[0].start=0"
    )
    np.testing.assert_allclose(result["q_burden"][-1], 8.64e-6, rtol=0.1)
    assert not result["q"][-1, :-1].max() > 1e-3 * result["q"][-1].max()
    # 1 and 9 km are at 898.7 and 307.4 hPa, and the layers meet at 125, 350, 650 and 900 hPa.
    thickness = np.diff(result["ap_bounds"] + 1e5 * result["b_bounds"]).ravel()
    layers = result["radon"][-1].sum(axis=(1, 2)) * thickness
    np.testing.assert_allclose(
        layers / layers.sum(), np.array([0, 42.6, 300, 248.7, 0]) / 591.3, atol=0.01
    )


@pytest.mark.parametrize("scheme", SCHEMES)
def test_ranks_threads_and_restarts_keep_every_bit(chemistry, transport, scheme):
    expected = transport(chemistry, scheme, "output.interval_hours=9")
    settings = (scheme, "output.interval_hours=9", "checkpoint.keep=1")
    transport(chemistry, *settings, "end_time_days=0.75", output="parts", ranks=3)
    assert_same_bits(transport(chemistry, *settings, output="parts", ranks=2, threads=2), expected)


def test_results_may_stay_flat_even_after_a_compressed_beginning(chemistry, transport, tmp_path):
    settings = ("method=semi_lagrangian", "output.interval_hours=9", "checkpoint.keep=1")
    expected = transport(chemistry, *settings)
    transport(chemistry, *settings, "end_time_days=0.75", output="parts")
    assert (tmp_path / "parts" / "tracers.nc").read_bytes().startswith(b"\x89HDF")
    flat = transport(chemistry, *settings, "output.compress=false", output="parts", ranks=2)
    assert (tmp_path / "parts" / "tracers.nc").read_bytes().startswith(b"CDF")
    assert_same_bits(flat, expected)


@pytest.mark.parametrize(("sign", "sharing"), [(1, {"ranks": 2}), (-1, {"threads": 2})])
def test_a_regional_flux_across_the_dateline(archive, transport, sign, sharing):
    """Its cells cover 150 E to 160 W and 10 to 50 N. A sink makes the tracer negative."""
    archive.write()
    lon, lat = (np.arange(150.5, 200) + 180) % 360 - 180, np.arange(49.0, 10, -2)
    archive.write_surface("flux.nc", "kg m-2 s-1", sign * 1e-9, lon, lat)
    settings = ("grid.ne=8", "end_time_days=0.001")
    result = transport(archive.run_file(tracers=ONE_FLUX), *settings)
    area = archive.radius**2 * np.radians(50) * np.ptp(np.sin(np.radians([10, 50])))
    assert result["q_emitted"][-1] == pytest.approx(sign * 1e-9 * area * 86.4, rel=1e-12)
    share = result["q_burden"][-1] / (sign * 1e-9 * 86.4)
    east, north = np.meshgrid(np.abs(result["lon"] - 175), np.abs(result["lat"] - 30))
    np.testing.assert_allclose(share[(east < 15) & (north < 10)], 1, rtol=0.1)
    assert np.abs(share[(east > 37) | (north > 30)]).max() < 1e-3
    assert_same_bits(transport(archive.folder / "run.toml", *settings, **sharing), result)


def test_a_flux_holds_within_its_time_bounds(archive, transport, seiche):
    archive.write()
    lon, lat = np.arange(5.0, 360, 10), np.arange(-85.0, 90, 10)
    flux = np.multiply.outer([1e-9, 3e-9], np.ones((len(lat), len(lon))))
    archive.write_surface("flux.nc", "kg m-2 s-1", flux, lon, lat, hours=[12, 36])
    with netCDF4.Dataset(archive.folder / "flux.nc", "a") as file:
        file["time"].bounds = "time_bnds"
        file.createDimension("bnds", 2)
        file.createVariable("time_bnds", "f8", ("time", "bnds"))[:] = [[0, 24], [24, 48]]
    result = transport(archive.run_file(tracers=ONE_FLUX))
    daily = 4 * np.pi * archive.radius**2 * 86400 * np.array([1e-9, 3e-9])
    np.testing.assert_allclose(np.diff(result["q_emitted"]), daily, rtol=1e-12)
    np.testing.assert_allclose(result["q_mass"], result["q_emitted"] - result["q_decayed"], 1e-12)

    with netCDF4.Dataset(archive.folder / "flux.nc", "a") as file:
        file["time_bnds"][1, 0] = 30
    done = seiche("transport", "check", archive.folder / "run.toml", status=2)
    assert "add the missing file" in done.stderr


def test_ranks_without_elements(chemistry, transport):
    expected = transport(chemistry, SCHEMES[1], "grid.ne=1")
    assert_same_bits(transport(chemistry, SCHEMES[1], "grid.ne=1", ranks=7), expected)


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_run_goes_on(chemistry, transport, bin_dir, stop):
    settings = ["time_step=150", "output.interval_hours=5", "checkpoint.interval=25000"]
    expected = transport(chemistry, *settings)
    output = chemistry.parent / "stopped"
    command = [bin_dir / "seiche-transport", "run", chemistry, "--output", output]
    command += [word for setting in settings for word in ("--set", setting)]
    with subprocess.Popen(command, env={**os.environ, "OMP_NUM_THREADS": "1"}) as process:
        while process.poll() is None and not list(output.glob("checkpoints/*.nc")):
            time.sleep(0.002)
        process.send_signal(stop)
    assert process.returncode in (1, -signal.SIGKILL)
    assert not (output / "tracers.nc").exists()
    assert_same_bits(transport(chemistry, *settings, output="stopped"), expected)


def test_another_problems_checkpoint_is_refused(chemistry, transport, seiche):
    transport(chemistry, SCHEMES[1], "checkpoint.keep=1")
    changes = ["--set", SCHEMES[1], "--set", "checkpoint.keep=1", "--set", "emission[0].rate=3"]
    output = chemistry.parent / "out"
    done = seiche("transport", "run", chemistry, "--output", output, *changes, status=2)
    assert "emission[0] = 3 kg/s" in done.stderr


def test_a_run_starts_from_another_runs_output(chemistry, archive, transport):
    first = transport(chemistry, SCHEMES[1], "output.resolution_degrees=1", output="first")
    tracers = '[[tracer]]\nname = ["q", "uniform"]\ninitial = {file = "first/tracers.nc"}'
    settings = ("start=2001-03-01", "end_time_days=0.5", 'output.mixing_ratios=["uniform"]')
    second = transport(archive.run_file(tracers=tracers), *settings)
    assert "q" not in second
    assert second["q_mass"][0] == pytest.approx(first["q_mass"][1], rel=0.01)
    np.testing.assert_allclose(second["uniform"], 3e-4, rtol=1e-13)


@pytest.mark.parametrize("name", ["deformational", "williamson", "dcmip", "volcano/run"])
def test_examples_run(examples, transport, bin_dir, tmp_path, name):
    shorter = ["end_time_days=2"] if name == "dcmip" else []
    result = transport(examples / "transport" / f"{name}.toml", *shorter)
    for tracer in (key.removesuffix("_emitted") for key in result if key.endswith("_emitted")):
        mass, emitted, decayed = (
            result[f"{tracer}_{part}"] for part in ("mass", "emitted", "decayed")
        )
        np.testing.assert_allclose(mass, mass[0] + emitted - decayed, rtol=1e-13)
    if name == "volcano/run":
        centre = np.tensordot(result["so2_burden"][-1], unit_vectors(result), axes=2)
        assert 10 < np.degrees(np.arctan2(centre[1], centre[0])) < 90
        subprocess.run([bin_dir / "seiche-plot", tmp_path / "out"], check=True)
        assert (tmp_path / "out" / "tracer_so2.png").stat().st_size > 20000

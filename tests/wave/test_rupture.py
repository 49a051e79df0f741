"""Ruptures from run files: coarse versions of the examples, restarts, and the result files."""

import importlib.util
from pathlib import Path

import netCDF4
import numpy as np
import pytest

EXAMPLES = Path(__file__).resolve().parents[2] / "examples/wave"
SPEC = importlib.util.spec_from_file_location("compare_rupture", EXAMPLES / "rupture/compare.py")
compare = importlib.util.module_from_spec(SPEC)
SPEC.loader.exec_module(compare)

THRUST = {
    "mesh": "[mesh.box]\nx = [-5000, 5000]\ny = [-5000, 5000]\nz = [-5000, 0]\n",
    "source": """
[[fault]]
plane = { strike = 70, dip = 50, length = 3600, width = 2400, top = [0, 0, 0], spacing = 600 }
friction = "slip_weakening"
static_friction = 0.6
dynamic_friction = 0.45
slip_distance = 0.3
forced_time = "sqrt(x^2 + (z + 1000)^2) / 2500"
forced_duration = 0.4
prestress = { normal = -30e6, dip = 15e6, strike = -6e6 }
[fault_receivers]
interval = 0.01
points = { near = [0, -500, -600] }
[geography]
origin = { longitude = 12, latitude = 44 }
""",
    "receivers": "[receivers]\ninterval = 0.02\npoints = { A = [2500, 3000, 0] }\n",
}


def overrides(*settings):
    return [word for setting in settings for word in ("--set", setting)]


# Only the first seconds, on the part of the fault that breaks in them, on coarser elements than the
# examples', and so with twice their limits.
@pytest.mark.parametrize(
    ("case", "spacing", "seconds", "length", "width"),
    [
        ("tpv3", 500, 2.0, 9000, 9000),
        ("tpv5", 750, 2.0, 9000, 13500),
        ("tpv6", 500, 2.0, 9000, 9000),
        ("tpv13", 750, 1.5, 9000, 15000),
        ("tpv101", 750, 2.0, 9000, 9000),
        ("tpv103", 750, 2.0, 9000, 9000),
    ],
)
def test_coarse_benchmarks(seiche, tmp_path, case, spacing, seconds, length, width):
    folder = EXAMPLES / "rupture" / case
    coarse = [
        f"end_time={seconds}",
        f"fault.plane.length={length}",
        f"fault.plane.width={width}",
        f"fault.plane.spacing={spacing}",
        "fault_receivers.outside=skip",
        "mesh.box.growth=2",
        "mesh.box.x=[-15000, 15000]",
        "mesh.matched_layer=false",
    ]
    seiche("wave", "run", folder / "run.toml", "-o", tmp_path, *overrides(*coarse))
    with netCDF4.Dataset(folder / "expected.nc") as file:
        found = compare.measures(tmp_path, compare.read(file["fault"]), {})
        for key, value in found.items():
            assert value < 2 * file.getncattr(f"limit_{key}"), key


def test_coarse_shale(seiche, tmp_path):
    coarse = "order=4", "mesh.box.spacing=400", "end_time=1.7"
    seiche("wave", "run", EXAMPLES / "shale/run.toml", "-o", tmp_path, *overrides(*coarse))
    with netCDF4.Dataset(tmp_path / "receivers.nc") as file:
        for name, found in compare.read(file).items():
            table = np.genfromtxt(
                EXAMPLES / f"shale/expected/{name}.csv", delimiter=",", names=True
            )
            expected = {key: table[key] for key in table.dtype.names}
            assert compare.misfit(found, expected, ["vx", "vy", "vz"]) < 8


def test_ranks_and_restarts_give_the_same_files(wave):
    extra = """
[plasticity]
cohesion = 1e6
friction = 0
[output]
fault_interval = 0.5
srf_interval = 0.05
[checkpoint]
interval = 0.6
"""
    run = {**THRUST, "extra": extra, "order": 2}
    whole = wave(**run)
    wave("end_time=0.8", ranks=2, output="parts", **run)
    resumed = wave(ranks=3, output="parts", **run)
    assert "resumed" in resumed.text
    assert whole.read("plastic_strain.nc")["plastic_strain"].max() > 1e-5
    names = [p.relative_to(whole.folder) for p in whole.folder.glob("**/*.nc")]
    assert len(names) >= 10
    for name in (name for name in names if name.parts[0] != "checkpoints"):
        for key, values in whole.read(name).items():
            np.testing.assert_array_equal(values, resumed.read(name)[key], f"{name} {key}")
    assert (whole.folder / "rupture.srf").read_text() == (
        resumed.folder / "rupture.srf"
    ).read_text()
    changed = wave("fault.slip_distance=0.31", output="parts", status=2, **run)
    assert "faults, plasticity and anisotropy" in changed.text


def test_its_srf_file_radiates_as_the_rupture_does(wave):
    dynamic = wave("end_time=2.5", "output.srf_interval=0.02", order=4, **THRUST)
    history, final = dynamic.read("rupture.nc"), dynamic.read("fault.nc")
    moment = history["moment"][-1]
    assert np.trapz(history["moment_rate"], history["time"]) == pytest.approx(moment, rel=0.02)
    assert history["magnitude"] == pytest.approx((np.log10(moment) - 9.1) / 1.5)
    assert moment == pytest.approx(2700 * 3464**2 * 3600 * 2400 * final["slip"].mean(), rel=0.05)
    assert np.median(final["slip_dip"]) > -2 * np.median(final["slip_strike"]) > 0
    assert 2000 < np.nanmedian(final["rupture_speed"]) < 6000

    geography = THRUST["source"][THRUST["source"].index("[geography]") :]
    source = f'[[source]]\nfile = "{dynamic.folder}/rupture.srf"\n{geography}'
    kinematic = wave(
        "end_time=2.5", "mesh.box.frequency=1.5", order=0, **{**THRUST, "source": source}
    )
    assert "spectral" in kinematic.text
    found, expected = (
        {key: values.ravel() for key, values in run.read().items()} for run in (kinematic, dynamic)
    )
    assert compare.misfit(found, expected, ["vx", "vy", "vz"], 0.15) < 5

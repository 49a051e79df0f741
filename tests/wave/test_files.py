"""Geographic input, gridded models, output files and restarts."""

import os
import signal
import subprocess
import time
from xml.etree import ElementTree

import netCDF4
import numpy as np
import pytest

EVERYTHING = """
[attenuation]
reference_frequency = 1
band = [0.1, 10]
[output]
surface_interval = 0.4
volume_interval = 0.7
energy_interval = 0.1
peak_velocity = true
"""
LOSSY = ("material.qp=80", "material.qs=40", "receivers.quantities=displacement")
GEOGRAPHY = "[geography]\norigin = { longitude = 20, latitude = 60 }\n"


def write_grid(path, axes, fields):
    """Axes and fields map names to (values, units)."""
    with netCDF4.Dataset(path, "w") as file:
        for name, (values, units) in (axes | fields).items():
            if name in axes:
                file.createDimension(name, len(values))
            variable = file.createVariable(name, "f8", (name,) if name in axes else tuple(axes))
            variable[:] = values
            variable.units = units
        if "depth" in axes:
            file["depth"].positive = "down"


def assert_same_results(a, b):
    names = sorted(str(p.relative_to(a.folder)) for p in a.folder.rglob("*.nc"))
    assert len(names) >= 10
    for name in names:
        for key, values in a.read(name).items():
            assert np.array_equal(values, b.read(name)[key]), (name, key)
    assert (a.folder / "surface.xdmf").read_text() == (b.folder / "surface.xdmf").read_text()


def test_ranks_threads_and_restarts_give_the_same_bits(wave):
    whole = wave(*LOSSY, extra=EVERYTHING)
    assert "local time stepping" in whole.text
    assert_same_results(whole, wave(*LOSSY, extra=EVERYTHING, threads=3))

    saving = {"extra": EVERYTHING + "[checkpoint]\ninterval = 0.45\n", "output": "parts"}
    first = wave(*LOSSY, "end_time=1.0", ranks=2, **saving)
    # As if a kill had come while the next one was being written, and the disk had cut the last.
    older, newest = sorted((first.folder / "checkpoints").glob("*.nc"))
    newest.with_name("checkpoint_000004.nc.partial").write_bytes(older.read_bytes()[:5000])
    os.truncate(newest, newest.stat().st_size // 2)
    resumed = wave(*LOSSY, "mesh.partition=curve", ranks=3, **saving)
    assert "resumed                at 0.9" in resumed.text
    assert_same_results(whole, resumed)
    assert "mesh and materials" in wave(*LOSSY, "material.density=2000", status=2, **saving).text


def test_ranks_write_their_own_seismograms(wave):
    """Enough samples for all to write receivers.nc, from receivers that lie between cells."""
    points = ", ".join(f"R{i} = [{40 * i - 1000}, {30 * i - 900}, -300]" for i in range(50))
    receivers = f"[receivers]\ninterval = 0.0001\nsac = true\npoints = {{ {points} }}\n"
    alone, shared = (wave("end_time=0.4", receivers=receivers, ranks=n) for n in (1, 3))
    expected = alone.read()
    assert expected["vz"].size > 3 * 2**16 and abs(expected["vz"]).max(axis=1).min() > 0
    for name, values in shared.read().items():
        assert np.array_equal(values, expected[name]), name
    sac = [{p.name: p.read_bytes() for p in run.folder.glob("sac/*")} for run in (alone, shared)]
    assert len(sac[0]) == 150 and sac[0] == sac[1]


def test_sigterm_saves_and_the_run_goes_on(wave, bin_dir, tmp_path):
    long = ("end_time=40", "receivers.interval=0.5", "mesh.matched_layer=false")
    whole = wave(*long, extra="[checkpoint]\nwall_interval = 0.02\n")
    command = [bin_dir / "seiche-wave", "run", tmp_path / "run.toml", "-o", tmp_path / "cut"]
    command += ["--set", "end_time=1e5", "--set", long[1], "--set", long[2]]
    with subprocess.Popen(command) as process:
        while process.poll() is None and not list(tmp_path.glob("cut/checkpoints/*.nc")):
            time.sleep(0.002)
        process.send_signal(signal.SIGTERM)
    assert process.returncode == 1
    assert not (tmp_path / "cut" / "receivers.nc").exists()
    resumed = wave(*long, extra="[checkpoint]\n", output="cut")
    assert "resumed" in resumed.text
    assert np.array_equal(whole.read()["vz"], resumed.read()["vz"])


def test_snapshots_hold_the_mesh_and_the_waves(wave):
    listener = ("receivers.interval=0.001", "receivers.points.A=[1000,500,0]")
    run = wave(*LOSSY, "order=5", "method=ader_dg", *listener, extra=EVERYTHING)
    for index in run.folder.glob("*.xdmf"):
        for item in ElementTree.parse(index).iter("DataItem"):
            file, variable = item.text.split(":/")
            assert " ".join(map(str, run.read(file)[variable].shape)) == item.get("Dimensions")

    mesh = run.read("snapshots/volume_mesh.nc")
    corners = mesh["points"][mesh["cells"]]
    volumes = np.linalg.det(corners[:, 1:] - corners[:, :1]) / 6
    assert volumes.min() > 0
    assert volumes.sum() == pytest.approx(4000 * 4000 * 3000)
    # Cell means hold most of the kinetic energy, and never more than all.
    snapshot, energy = run.read("snapshots/volume_000001.nc"), run.read("energy.nc")
    kinetic = 2700 / 2 * volumes @ (snapshot["velocity"] ** 2).sum(axis=1)
    assert 0.5 < kinetic / energy["kinetic"][energy["time"] == snapshot["time"]][0] <= 1

    mesh = run.read("snapshots/surface_mesh.nc")
    corners = mesh["points"][mesh["cells"]]
    areas = np.abs(np.linalg.det(corners[:, 1:, :2] - corners[:, :1, :2])) / 2
    assert areas.sum() == pytest.approx(4000 * 4000)
    snapshot, traces = run.read("snapshots/surface_000002.nc"), run.read()
    here = np.linalg.norm(mesh["points"] - [1000, 500, 0], axis=1) < 1
    expected = [np.interp(snapshot["time"], traces["time"], traces[v][0]) for v in ("vx", "vy")]
    assert snapshot["velocity"][here, :2].mean(axis=0) == pytest.approx(expected, rel=0.05)


def test_a_long_series_is_indexed_whole(wave):
    run = wave("order=2", "end_time=0.71", "output.surface_interval=0.01")
    index = ElementTree.parse(run.folder / "surface.xdmf")
    assert len(list(index.iter("Time"))) == len(list(run.folder.glob("*/surface_0*.nc"))) > 70


def test_a_turned_projection_gives_the_same_east_and_north(wave, tmp_path):
    """Ten degrees off the central meridian, the map's axes are turned by 8.7 degrees."""
    (tmp_path / "STATIONS").write_text("A/B XX 60.016 20.045 250.0 0.0\n")
    (tmp_path / "CMTSOLUTION").write_text(
        "PDEW2011  3 11  5 46 23.25 60 20 1.5 4 4 X\nevent name: test\ntime shift: 0.1\n"
        "half duration: 0.5\nlatitude: 60\nlongitude: 20\ndepth: 1.5\n"
        "Mrr: 1e22\nMtt: -3e22\nMpp: 2e22\nMrt: 1e22\nMrp: 0\nMtp: 2e22\n"
    )
    files = {
        "source": '[[source]]\nfile = "CMTSOLUTION"\n',
        "receivers": '[receivers]\nfile = "STATIONS"\ninterval = 0.02\nsac = true\n',
    }
    wide = ("order=4", "end_time=1.2", "mesh.box.x=[-5e3,5e3]", "mesh.box.y=[-5e3,5e3]")
    straight = wave(*wide, "mesh.box.interfaces=[]", extra=GEOGRAPHY, **files)
    turn = '[geography]\nprojection = "+proj=stere +lat_0=60 +lon_0=10 +x_0=-556500 +y_0=-42200"\n'
    turned = wave(*wide, "mesh.box.interfaces=[]", extra=turn, **files).read()
    data = straight.read()

    def gap(names):
        a, b = (np.array([run[name] for name in names]) for run in (data, turned))
        return np.linalg.norm(a - b) / np.linalg.norm(a)

    assert gap(["ve", "vn"]) < 0.05 < 0.12 < gap(["vx", "vy"])
    # The lone source keeps its time shift, and begins four deviations before it.
    assert data["time"][0] == pytest.approx(0.1 - 4 * 0.5 / 2.302, abs=0.02)
    assert data["moved"][0] == pytest.approx(-250)

    sac = (straight.folder / "sac" / "XX.A%2FB.vn.sac").read_bytes()
    reals, integers = np.frombuffer(sac, "f4", 70), np.frombuffer(sac, "i4", 40, 280)
    assert np.array_equal(np.frombuffer(sac, "f4", offset=632), data["vn"][0].astype("f4"))
    expected = [0.02, data["time"][0], 60.016, 20.045, 60, 20, 1.5, 0, 90]
    assert reals[[0, 5, 31, 32, 35, 36, 38, 57, 58]] == pytest.approx(expected)
    assert list(integers[:7]) == [2011, 70, 5, 46, 23, 250, 6]
    assert (sac[440:452], sac[600:610]) == (b"A/B     test", b"VN      XX")


def test_a_finite_fault_equals_its_point_sources(wave, tmp_path):
    rates = "0 40 100 60 0"  # cm/s, 0.1 s apart: 0.2 m
    point = "20 60 {} 30 50 1e9 {} 0.1 3e5 2.5\n110 20 5 0 0 0 0\n" + rates + "\n"
    points = [(1.2, 0.1), (1.9, 0.3)]
    (tmp_path / "f.srf").write_text("2.0\nPOINTS 2\n" + "".join(point.format(*p) for p in points))
    by_hand = "".join(
        f"[[source]]\nlongitude = 20\nlatitude = 60\ndepth = {1000 * depth}\n"
        f"strike = 30\ndip = 50\nrake = 110\nmoment = {2500 * 3000**2 * 1e5 * 0.2}\n"
        f'moment_rate = {{ kind = "sampled", file = "rate.csv", t0 = {onset} }}\n'
        for depth, onset in points
    )
    (tmp_path / "rate.csv").write_text("time;rate\n0;0\n0,1;2\n0,2;5\n0,3;3\n0,4;0\n")
    expected = wave(source=by_hand, extra=GEOGRAPHY).read()["vz"]
    found = wave(source='[[source]]\nfile = "f.srf"\n', extra=GEOGRAPHY).read()["vz"]
    assert abs(found - expected).max() < 1e-9 * abs(expected).max()


@pytest.mark.parametrize("order", [3, None])
def test_ranks_that_share_a_ruptures_samples_give_the_same_bits(wave, tmp_path, order):
    rng = np.random.default_rng(5)
    shape = np.sin(np.linspace(0, np.pi, 1000)) ** 2
    with open(tmp_path / "f.srf", "w") as file:
        file.write("2.0\nPOINTS 400\n")  # with enough samples to be dealt out
        for east, north, deep, onset in rng.random((400, 4)):
            file.write(f"{19.98 + 0.04 * east} {59.99 + 0.02 * north} {0.5 + 2 * deep} 30 50 1e8 ")
            file.write(f"{0.2 * onset} {0.0005 * (1 + deep)} -1 -1\n110 20 1000 0 0 0 0\n")
            np.savetxt(file, [shape * (1 + east * shape)], "%.4f")
    source = '[[source]]\nfile = "f.srf"\n'
    given = {"source": source + source + "low_pass = 4\n", "order": order}
    whole = wave("end_time=0.6", extra=GEOGRAPHY, **given)
    saving = {"extra": GEOGRAPHY + "[checkpoint]\n", "output": "parts", **given}
    wave("end_time=0.3", **saving)
    resumed = wave("end_time=0.6", ranks=3, **saving)
    assert "resumed" in resumed.text
    assert abs(whole.read()["vz"]).max() > 0
    assert np.array_equal(resumed.read()["vz"], whole.read()["vz"])
    moments = [line for line in whole.text.splitlines() if line.startswith("  moment ")]
    assert moments and all(line in resumed.text for line in moments)


def test_an_emc_grid_equals_its_depth_table(wave, tmp_path):
    depths = np.array([0, 0.4, 3.5])
    profile = {"vp": (4 + depths**0.5, "km.s-1"), "vs": (2 + depths / 3, "km.s-1")}
    profile["rho"] = (2.4 + depths / 10, "g.cm-3")
    axes = {
        "depth": (depths, "km"),
        "latitude": ([61, 60.01, 59], "degrees_north"),
        "longitude": ([19, 21], "degrees_east"),
    }
    fields = {k: (v[:, None, None] * np.ones((3, 3, 2)), u) for k, (v, u) in profile.items()}
    write_grid(tmp_path / "model.nc", axes, fields)
    rows = 1000 * np.array([depths, *(v for v, _ in profile.values())]).T
    np.savetxt(tmp_path / "model.txt", rows, header="depth vp vs density")
    # Under terrain that they follow, elements sample a table at the same points as a grid.
    ends = ([-3, 3], "km")
    write_grid(tmp_path / "z.nc", {"y": ends, "x": ends}, {"z": (np.zeros((2, 2)), "m")})
    draped = ("mesh.box.topography.file=z.nc", "material.datum=surface")
    expected = wave(*draped, material='[[material]]\ntable = "model.txt"\n').read()["vz"]
    gridded = {"material": '[[material]]\ngrid = "model.nc"\n', "extra": GEOGRAPHY}
    found = wave(*draped, ranks=2, **gridded).read()["vz"]
    assert abs(found - expected).max() < 1e-9 * abs(expected).max()
    assert "outside 0 to 3500" in wave("mesh.box.z=[-5000,0]", status=2, **gridded).text


def test_receivers_snap_to_topography_and_the_sea_floor(wave, tmp_path):
    x = np.array([-3.0, 3.0])
    heights = 100 + 50 * x + 20 * x[:, None]
    write_grid(tmp_path / "z.nc", {"y": (x, "km"), "x": (x, "km")}, {"z": (heights, "m")})
    hilly = wave("mesh.box.topography.file=z.nc", "receivers.snap=surface")
    assert hilly.read()["z"] == pytest.approx([157, 60])
    assert "'B' moved farthest: 760 m up" in hilly.text

    sea = "[[material]]\nvolume = 1\nvp = 1500\nvs = 0\ndensity = 1000\n"
    floor = wave("receivers.snap=ground", extra=sea).read()
    assert floor["z"] == pytest.approx([-300, -300])
    assert "pressure" not in floor
    assert wave("receivers.points.A=[0,0,-200]", extra=sea).read()["pressure"][0].any()


def test_a_table_of_p_speeds_and_a_borehole_in_kilometres(wave, tmp_path):
    (tmp_path / "model.csv").write_text("depth_km,velocity_km_s\n0,6\n90,6\n")
    (tmp_path / "wells.csv").write_text("name,x,y,depth_km\nB,100,200,0.5\n")
    rest = "vs = 3400\ndensity = 2700\n"
    plain = wave(
        material="[[material]]\nvp = 6000\n" + rest,
        receivers="[receivers]\ninterval = 0.1\npoints.B = [100, 200, -500]\n",
    ).read()["vz"]
    tabled = wave(
        material='[[material]]\ntable = "model.csv"\n' + rest,
        receivers='[receivers]\ninterval = 0.1\nfile = "wells.csv"\n',
    ).read()["vz"]
    assert plain.any()
    np.testing.assert_allclose(tabled, plain, atol=1e-9 * np.abs(plain).max())

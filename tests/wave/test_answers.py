"""seiche-wave against independent solutions."""

import re
import subprocess
import sys

import netCDF4
import numpy as np
import pytest

VP, VS, DENSITY = 6000.0, 3464.0, 2700.0
FULL_SPACE = """
[mesh]
absorbing = ["top"]
[mesh.box]
x = [-6000, 7200]
y = [-6000, 6600]
z = [-6000, 6600]
spacing = 600
growth = 1.7
fine = { x = [-600, 2400], y = [-600, 1800], z = [-600, 1200] }
"""
AT = np.array([2230.0, 1510.0, 820.0])
LISTENER = f"""
[receivers]
interval = 0.01
points.A = {AT.tolist()}
quantities = ["displacement", "stress", "pressure", "rotation", "rotation_rate"]
"""


def misfit(found, expected):
    return np.linalg.norm(found - expected) / np.linalg.norm(expected)


def vector(data, prefix):
    return np.array([data[prefix + axis][0] for axis in "xyz"])


def ricker(time):
    phase = (np.pi * 1.1 * (time - 1.0)) ** 2
    return (1 - 2 * phase) * np.exp(-phase)


def stokes(offset, force, time):
    """The displacement of a point force with the history ricker (Aki and Richards, 4.23)."""
    distance = np.linalg.norm(offset)
    along = offset * (offset @ force) / distance**2
    delays = np.linspace(distance / VP, distance / VS, 2001)
    middles = (delays[1:] + delays[:-1]) / 2
    near = (middles * ricker(time[:, None] - middles)) @ np.diff(delays)
    terms = (
        np.outer(3 * along - force, near) / distance**3
        + np.outer(along, ricker(time - distance / VP)) / (VP**2 * distance)
        + np.outer(force - along, ricker(time - distance / VS)) / (VS**2 * distance)
    )
    return terms / (4 * np.pi * DENSITY)


def test_force_gives_stokes_solution_in_every_quantity(wave):
    position, force = np.array([170.0, 90.0, 310.0]), np.array([2e12, -1e12, 3e12])
    source = f"""
        [[source]]
        position = {position.tolist()}
        force = {force.tolist()}
        time_function = {{ kind = "ricker", frequency = 1.1, t0 = 1.0 }}
    """
    settings = ("order=5", "end_time=2.2", "precision=single")
    data = wave(*settings, mesh=FULL_SPACE, source=source, receivers=LISTENER).read()
    time = data["time"]
    assert time[0] == 0

    def displacement(shift=0, delay=0):
        return stokes(AT - position + shift, force, time + delay)

    def gradient(delay=0):  # (component, direction, time)
        steps = [displacement(h, delay) - displacement(-h, delay) for h in np.eye(3) / 2]
        return np.stack(steps, axis=1)

    def rotation(g):
        return np.array([g[2, 1] - g[1, 2], g[0, 2] - g[2, 0], g[1, 0] - g[0, 1]]) / 2

    g = gradient()
    mu = DENSITY * VS**2
    stress = mu * (g + g.swapaxes(0, 1))
    stress += (DENSITY * VP**2 - 2 * mu) * np.eye(3)[..., None] * np.trace(g)
    pairs = {"xx": (0, 0), "yy": (1, 1), "zz": (2, 2), "xy": (0, 1), "yz": (1, 2), "xz": (0, 2)}
    found = np.array([data["s" + name][0] for name in pairs])
    velocity = (displacement(delay=5e-4) - displacement(delay=-5e-4)) / 1e-3
    turning = rotation(gradient(5e-4) - gradient(-5e-4)) / 1e-3
    assert misfit(vector(data, "u"), displacement()) < 0.02
    assert misfit(vector(data, "v"), velocity) < 0.02
    assert misfit(found, np.array([stress[pair] for pair in pairs.values()])) < 0.02
    assert misfit(data["pressure"][0], -np.trace(stress) / 3) < 0.03
    assert misfit(vector(data, "rotation_"), rotation(g)) < 0.02
    assert misfit(vector(data, "rotation_rate_"), turning) < 0.02


@pytest.mark.parametrize("position", [[0, 0, 0], [0, 140, 330]], ids=["vertex", "face"])
def test_explosion_in_water_counts_once(wave, position):
    source = f"""
        [[source]]
        position = {position}
        moment_tensor = {{ xx = 1e12, yy = 1e12, zz = 1e12 }}
        moment_rate = {{ kind = "gaussian", sigma = 0.12, t0 = 0.6 }}
    """
    water = "[[material]]\nvp = 6000\nvs = 0\ndensity = 1000\n"
    listener = f"[receivers]\ninterval = 0.01\npoints.A = {AT.tolist()}\n"
    run = wave("order=4", mesh=FULL_SPACE, material=water, source=source, receivers=listener)
    data = run.read()
    distance = np.linalg.norm(AT - position)
    s = (data["time"] - 0.6 - distance / 6000) / 0.12
    moment_curvature = -1e12 * s * np.exp(-(s**2) / 2) / (0.12**2 * np.sqrt(2 * np.pi))
    assert misfit(data["pressure"][0], moment_curvature / (4 * np.pi * 6000**2 * distance)) < 0.03


def test_layered_example_matches_its_reference(seiche, examples, tmp_path):
    case = examples / "wave" / "layered"
    seiche("wave", "run", case / "run.toml", "-o", tmp_path, threads=2)
    compare = [examples / "wave" / "compare.py", tmp_path, case / "expected", "--limit", "0.7"]
    subprocess.run([sys.executable, *compare], check=True)
    with netCDF4.Dataset(tmp_path / "peak_velocity.nc") as file:
        points, peaks = file["points"][:], file["peak_velocity"][:]
    for name, position in (("R2", [1500, 2000, 0]), ("R4", [2900, 1100, 0])):
        expected = np.loadtxt(case / "expected" / f"{name}.csv", delimiter=",", skiprows=1)
        nearest = np.argmin(np.linalg.norm(points - position, axis=1))
        assert peaks[nearest] == pytest.approx(np.hypot(*expected.T[1:3]).max(), rel=0.05)
    seiche("plot", tmp_path)
    assert len(list(tmp_path.glob("*.png"))) == 5


@pytest.mark.parametrize("name", ["box", "salt", "regional"])
def test_examples_run_without_warnings(seiche, examples, tmp_path, name):
    case = examples / "wave" / name / "run.toml"
    assert seiche("wave", "check", case, "--ranks", 7).stderr == ""
    quick = ("--set", "order=2") if name == "salt" else ()
    seiche("wave", "run", case, "-o", tmp_path, *quick)
    with netCDF4.Dataset(tmp_path / "receivers.nc") as file:
        assert np.all(np.abs(file["vz"][:]).max(axis=1) > 0)


ADER_DG = ("method=ader_dg", "precision=single")


def motion(data, prefix, receiver):
    return np.array([data[prefix + axis][receiver] for axis in "xyz"])


def test_waves_that_graze_the_walls_leave_no_echo(wave):
    """In a rod 12 times as long as it is wide, all walls of which absorb."""
    mesh = """
        [mesh]
        absorbing = ["top"]
        [mesh.box]
        x = [-500, 11500]
        y = [-500, 500]
        z = [-500, 500]
        spacing = 800
    """
    position, force = np.array([100.0, 50.0, -80.0]), np.array([1e12, 2e12, -1.5e12])
    source = f"""
        [[source]]
        position = {position.tolist()}
        force = {force.tolist()}
        time_function = {{ kind = "ricker", frequency = 1.1, t0 = 1.0 }}
    """
    places = np.array([[5000.0, 490, 0], [11400, -490, 490]])
    receivers = f"""
        [receivers]
        interval = 0.02
        quantities = ["displacement"]
        points = {{ A = {places[0].tolist()}, B = {places[1].tolist()} }}
    """
    run = wave(*ADER_DG, "order=5", "end_time=5.5", mesh=mesh, source=source, receivers=receivers)
    data = run.read()
    for k, place in enumerate(places):
        assert misfit(motion(data, "u", k), stokes(place - position, force, data["time"])) < 0.01


def test_an_explosion_leaves_mogis_offsets(wave):
    mesh = "[mesh.box]\nx = [-2000, 3000]\ny = [-2000, 2000]\nz = [-3000, 0]\nspacing = 1000\n"
    source = """
        [[source]]
        position = [0, 0, -2000]
        moment_tensor = { xx = 1e15, yy = 1e15, zz = 1e15 }
        moment_rate = { kind = "gaussian", sigma = 0.3, t0 = 1.5 }
    """
    receivers = """
        [receivers]
        interval = 0.1
        quantities = ["displacement"]
        points = { A = [500, 300, 0], B = [2900, 1900, 0] }
    """
    run = wave(*ADER_DG, "order=4", "end_time=15", mesh=mesh, source=source, receivers=receivers)
    data = run.read()
    poisson = (VP**2 - 2 * VS**2) / (2 * VP**2 - 2 * VS**2)
    for k, offset in enumerate(np.array([[500, 300, 2000], [2900, 1900, 2000]])):
        exact = (
            (1 - poisson) * 1e15 / (DENSITY * VP**2) / np.pi * offset / np.linalg.norm(offset) ** 3
        )
        assert misfit(motion(data, "u", k)[:, -1], exact) < 0.05


def test_a_sources_place_in_its_element_does_not_matter(wave):
    """The source and its receiver move together: from a vertex, to a face, to within an element."""
    mesh = """
        [mesh]
        absorbing = ["top"]
        [mesh.box]
        x = [-1500, 3500]
        y = [-1500, 1500]
        z = [-1500, 1500]
        spacing = 800
    """
    traces = []
    for position in np.array([[-500, -500, -500], [-300, -300, -100], [-450, -200, 130]]):
        source = f"""
            [[source]]
            position = {position.tolist()}
            moment_tensor = {{ xx = 1e15, xy = 2e15, yz = 1.5e15 }}
            moment_rate = {{ kind = "gaussian", sigma = 0.25, t0 = 1.1 }}
        """
        place = position + np.array([3000, 600, 900])
        receivers = f"[receivers]\ninterval = 0.02\npoints.A = {place.tolist()}\n"
        run = wave(*ADER_DG, "order=4", "end_time=3", mesh=mesh, source=source, receivers=receivers)
        traces.append(motion(run.read(), "v", 0))
    assert max(misfit(trace, traces[0]) for trace in traces[1:]) < 0.01


def test_without_a_layer_the_first_echoes_are_reported(wave):
    run = wave("method=ader_dg", "mesh.matched_layer=false", command="check")
    onset = float(re.search(r"sources +1, from (\S+) s on", run.text)[1])
    # The source's image in the wall at x = -2000 is the nearest to B.
    path = np.linalg.norm(np.array([-4130, 70, -1500]) - [-800, 0, -700])
    reported = float(re.search(r"echoes .* reach A at \S+ s, B at (\S+) s", run.text)[1])
    assert abs(reported - onset - path / VP) < 0.02
    assert "echoes" not in wave("method=ader_dg", command="check").text


def test_a_corner_of_the_basin_resolves_its_source(seiche, examples):
    corner = ("mesh.box.x=[-20000,-9000]", "mesh.box.y=[-11000,-3000]", "receivers.outside=skip")
    settings = [word for setting in corner for word in ("--set", setting)]
    done = seiche("wave", "check", examples / "wave/basin/run.toml", *settings)
    assert "spectral" in done.stdout and "Mw 5.00" in done.stdout
    assert done.stderr == ""


@pytest.mark.parametrize("name", ["loh1", "loh3"])
def test_benchmarks_match_their_references_near_the_source(seiche, examples, tmp_path, name):
    """In the corner of the box that holds the three nearest receivers."""
    case = examples / "wave" / "loh"
    corner = ("mesh.box.x=[-600,900]", "mesh.box.y=[-600,900]", "receivers.outside=skip")
    settings = [word for setting in (*corner, "end_time=2.5") for word in ("--set", setting)]
    done = seiche("wave", "run", case / f"{name}.toml", "-o", tmp_path, *settings)
    assert "Mw 5.93" in done.stdout and "too coarse" not in done.stderr
    with netCDF4.Dataset(tmp_path / "receivers.nc") as file:
        assert list(file["name"][:]) == ["R01", "R04", "R07"]
        for r, receiver in enumerate(file["name"][:]):
            found = np.array([file[v][r] for v in ("vx", "vy", "vz")]).T
            table = np.loadtxt(case / f"expected_{name}/{receiver}.csv", delimiter=",", skiprows=1)
            assert misfit(found, table[: len(found), 1:]) < 0.015

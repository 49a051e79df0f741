"""Datums, terrain, projected models and receivers beyond the mesh."""

import struct

import netCDF4
import numpy as np
import pytest

GEOGRAPHY = "[geography]\norigin = { longitude = 20, latitude = 60 }\n"
TERRAIN = 'mesh.box.topography={ file = "terrain" }'
CMT = """PDE 2020 1 1 0 0 0.0
time shift: 1
half duration: 0.5
latorUTM: 70
longorUTM: 1000
depth: 1.5
Mrr: 1e22
Mtt: 0
Mpp: 0
Mrt: 0
Mrp: 0
Mtp: 1e22
"""


def height(x, y):
    return 400 + 0.1 * x - 0.05 * y


def metres(longitude, latitude):
    """On the map about 20 E, 60 N, within a metre or two."""
    return (longitude - 20) * 55800.0, (latitude - 60) * 111412.0


def write_xyz(path, header="", degrees=False):
    places = [(x, y) for y in np.arange(3, -4, -1) for x in np.arange(-3, 4)]
    places = [(20 + x / 50, 60 + y / 100) if degrees else (1000 * x, 1000 * y) for x, y in places]
    rows = [f"{x} {y} {height(*(metres(x, y) if degrees else (x, y)))}\n" for x, y in places]
    path.write_text(header + "".join(rows))


def write_geotiff(path):
    """Pixels of 0.02 by 0.01 degrees on WGS 84, from the north-west."""
    longitudes, latitudes = np.meshgrid(20 + np.arange(-3, 4) / 50, 60 - np.arange(-3, 4) / 100)
    pixels = height(*metres(longitudes, latitudes)).astype("<f4").tobytes()
    keys = [1, 1, 0, 3, 1024, 0, 1, 2, 1025, 0, 1, 1, 2048, 0, 1, 4326]
    tags = {256: 7, 257: 7, 258: 32, 259: 1, 262: 1, 273: 8, 278: 7, 279: len(pixels), 339: 3}
    entries = [struct.pack("<HHIHH", tag, 3, 1, value, 0) for tag, value in tags.items()]
    for tag, kind, values in [
        (33550, "d", [0.02, 0.01, 0]),
        (33922, "d", [0, 0, 0, 19.93, 60.035, 0]),
        (34735, "H", keys),
    ]:
        code = 12 if kind == "d" else 3
        entries.append(struct.pack("<HHII", tag, code, len(values), 8 + len(pixels)))
        pixels += struct.pack(f"<{len(values)}{kind}", *values)
    directory = struct.pack("<H", len(entries)) + b"".join(entries) + bytes(4)
    path.write_bytes(b"II*\0" + struct.pack("<I", 8 + len(pixels)) + pixels + directory)


@pytest.mark.parametrize(
    "write",
    [
        write_xyz,
        lambda path: write_xyz(path, degrees=True),
        lambda path: write_xyz(path, "7 7\n", degrees=True),
        lambda path: write_xyz(path, "lon lat elevation\n", degrees=True),
        write_geotiff,
    ],
)
def test_every_format_gives_the_same_terrain(wave, tmp_path, write):
    write(tmp_path / "terrain")
    options = {"extra": GEOGRAPHY}
    found = wave(TERRAIN, "receivers.snap=surface", "end_time=0.05", **options).read()
    np.testing.assert_allclose(found["z"], height(found["x"], found["y"]), atol=0.3)


def test_other_terrain_gets_a_command_that_converts_it(wave, tmp_path):
    (tmp_path / "terrain").write_text("ncols 2\nnrows 2\n")
    assert "gdal_translate" in wave(TERRAIN, command="check", status=2).text
    (tmp_path / "terrain").write_text("".join(f"{i * i} {i} 5\n" for i in range(9)))
    assert "gmt surface" in wave(TERRAIN, command="check", status=2).text


def first_source(done):
    with netCDF4.Dataset(done.folder / "receivers.nc") as file:
        return file.first_source_position


def test_specfem_depths_count_from_the_ground(wave, tmp_path):
    write_xyz(tmp_path / "terrain")
    (tmp_path / "CMTSOLUTION").write_text(CMT)
    options = {"source": '[source]\nfile = "CMTSOLUTION"\n'}
    done = wave(TERRAIN, "end_time=0.05", **options)
    np.testing.assert_allclose(first_source(done), [1000, 70, height(1000, 70) - 1500])
    assert "1500.0 m below the surface" in done.text
    done = wave(TERRAIN, "end_time=0.05", "source.datum=sea_level", **options)
    assert first_source(done)[2] == -1500 and "1996.5 m below the surface" in done.text


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_model_and_a_source_may_follow_the_surface(wave, tmp_path, ranks):
    """A raised box gives the seismograms of one at sea level."""
    (tmp_path / "model.csv").write_text(
        "depth_m,vp,vs,rho\n0,4000,2200,2400\n4000,6400,3600,2800\n"
    )

    def run(top, *settings, **options):
        mesh = f"[mesh.box]\nx = [-2e3, 2e3]\ny = [-2e3, 2e3]\nz = [{top - 3000}, {top}]\n"
        settings += ("mesh.box.spacing=1000", "receivers.snap=surface", "end_time=1.2")
        return wave(*settings, mesh=mesh, material='[material]\ntable = "model.csv"\n', **options)

    low = run(0).read()
    high = run(1024, "material.datum=surface", "source[0].datum=surface", ranks=ranks).read()
    np.testing.assert_allclose(high["vx"], low["vx"], atol=1e-6 * np.abs(low["vx"]).max())
    assert 'datum = "surface"' in run(1024, status=2).text


@pytest.mark.parametrize("ranks", [1, 2])
def test_the_surface_of_a_mesh_from_a_file(wave, tmp_path, ranks):
    """One element, whose top is 1000 + x / 5 high."""
    corners = [[0, 0, 1000], [3000, 0, 1600], [0, 3000, 1000], [0, 0, -3000]]
    with netCDF4.Dataset(tmp_path / "mesh.h5", "w") as file:
        for name, size in {"cell": 1, "node": 4, "axis": 3}.items():
            file.createDimension(name, size)
        file.createVariable("geometry", "f8", ("node", "axis"))[:] = corners
        file.createVariable("connect", "i8", ("cell", "node"))[:] = [[0, 1, 2, 3]]
        file.createVariable("group", "i4", ("cell",))[:] = 1
        file.createVariable("boundary", "i4", ("cell",))[:] = 0x05050501
    (tmp_path / "model.csv").write_text("top_m,vp,vs,rho\n0,4000,2200,2400\n")
    options = {
        "mesh": '[mesh]\nfile = "mesh.h5"\n',
        "material": '[material]\ntable = "model.csv"\n',
        "receivers": "[receivers]\ninterval = 0.1\npoints = { A = [10, 10, 0] }\n",
        "ranks": ranks,
    }
    assert "outside the depths" in wave(status=2, **options).text
    done = wave("material.datum=surface", "source[0].datum=surface", **options)
    np.testing.assert_allclose(first_source(done), [130, 70, 1026 - 1500])


def test_receivers_beyond_the_mesh_can_be_left_out(wave, tmp_path):
    (tmp_path / "STATIONS").write_text(
        "NEAR XX 60.001 20.002 0 0\nBESIDE XX 60.02 20 0 0\nFAR XX 0 110 0 0\n"
    )
    options = {"receivers": '[receivers]\nfile = "STATIONS"\ninterval = 0.02\n', "extra": GEOGRAPHY}
    done = wave("receivers.outside=skip", "end_time=0.05", **options)
    assert list(done.read()["name"]) == ["XX.NEAR"]
    assert "XX.BESIDE" in done.text and "XX.FAR" in done.text
    (tmp_path / "STATIONS").write_text("NEAR XX 60.001 20.002 0 0\nBESIDE XX 60.02 20 0 0\n")
    assert 'outside = "skip"' in wave(command="check", status=2, **options).text


def test_degrees_among_the_settings_are_not_metres(wave):
    for setting in (
        "receivers.points.A=[20.01, 60.005, 0]",
        "source[0].position=[60.005, 20.01, -900]",
    ):
        assert "look like degrees" in wave(setting, extra=GEOGRAPHY, command="check", status=2).text


def write_model(path, fields):
    """On a map of its own, which is turned by 30 degrees and shifted. vs grows to the east."""
    axis = np.linspace(-6, 6, 7)
    u, v = 1000 * np.array(np.meshgrid(axis, axis))
    east, north = np.cos(np.pi / 6) * u - v / 2, u / 2 + np.cos(np.pi / 6) * v
    with netCDF4.Dataset(path, "w") as file:
        for name, values in {"x": 500 + axis, "y": 6000 - axis, "depth": [-1, 5]}.items():
            file.createDimension(name, len(values))
            file.createVariable(name, "f8", (name,))[:] = values
            file[name].units = "km"
        file.createVariable("longitude", "f8", ("y", "x"))[:] = 20 + east / 55800
        file.createVariable("latitude", "f8", ("y", "x"))[:] = 60 + north / 111412
        for name, (value, units) in fields.items():
            file.createVariable(name, "f8", ("depth", "y", "x"))[:] = value(east)
            file[name].units = units


def test_a_projected_model_with_vs_alone(wave, tmp_path):
    """The moment of a slip of 1 m on 1 km2 shows the rigidity at its place."""
    write_model(tmp_path / "model.nc", {"vs": (lambda east: 3 + east / 3000, "km/s")})
    (tmp_path / "slip.srf").write_text(
        f"1.0\nPOINTS 1\n{20 + 1500 / 55800} 60 1.5 0 90 1e10 0 0.5\n0 100 3 0 0 0 0\n0 1 0\n"
    )
    done = wave(
        "mesh.box.spacing=200",
        command="check",
        material='[material]\ngrid = "model.nc"\n',
        source='[source]\nfile = "slip.srf"\n',
        extra=GEOGRAPHY,
    )
    moment = float(done.text.split(" N m, Mw")[0].split()[-1])
    assert moment == pytest.approx(2707 * 3500**2 * 1e6, rel=0.03)
    assert "Brocher's relations give vp and density" in done.text

"""A finite fault under hills: a Gmsh mesh, a gridded model with Q, an SRF file and STATIONS."""

from itertools import permutations
from pathlib import Path
from typing import NamedTuple, TextIO

import netCDF4
import numpy as np
from numpy.typing import NDArray

ABOUT: dict[str, str] = {
    "tiny": "756 elements, 6 subfaults, 3 stations",
    "usual": "24,882 elements, 300 subfaults, 60 stations",
    "large": "249,678 elements, 3,000 subfaults, 600 stations",
}


class Size(NamedTuple):
    bricks: tuple[int, int, int]
    subfaults: tuple[int, int]  # along strike and down dip
    stations: int
    end_time: float


SIZES = {
    "tiny": Size((7, 6, 3), (3, 2), 3, 1.0),
    "usual": Size((29, 13, 11), (30, 10), 60, 1.4),
    "large": Size((97, 39, 11), (100, 30), 600, 1.4),
}
SPACING = 1000.0
LONGITUDE, LATITUDE = 13.4, 42.3

RUN_FILE = f"""end_time = {{end_time}}

[geography]
origin.longitude = {LONGITUDE}
origin.latitude = {LATITUDE}

[mesh]
file = "mesh.msh"

[[material]]
grid = "model.nc"

[attenuation]
reference_frequency = 1.0
band = [0.02, 2.0]

[[source]]
file = "fault.srf"

[receivers]
file = "STATIONS"
interval = 0.005
sac = true

[output]
surface_interval = 0.5
peak_velocity = true
"""

Reals = NDArray[np.float64]
Integers = NDArray[np.int64]


def degrees(x: Reals, y: Reals) -> tuple[Reals, Reals]:
    """Near enough, for points well inside the mesh."""
    return LONGITUDE + x / (111e3 * np.cos(np.radians(LATITUDE))), LATITUDE + y / 111e3


def make_nodes(bricks: tuple[int, int, int], random: np.random.Generator) -> Reals:
    """As (x, y, z, axis): layers that thicken with depth, shaken, under hills."""
    nx, ny, nz = bricks
    depths = np.cumsum([0, *(0.7 * 1.2 ** np.arange(nz))])
    axes = np.arange(nx + 1) - nx / 2, np.arange(ny + 1) - ny / 2, -depths[::-1]
    nodes = SPACING * np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1)
    inner = nodes[1:-1, 1:-1, 1:-1]
    inner += random.uniform(-0.1, 0.1, inner.shape) * SPACING
    hills = 300 + 250 * np.sin(nodes[..., 0] / 3100) * np.cos(nodes[..., 1] / 2300)
    nodes[..., 2] += hills * (1 + nodes[..., 2] / (SPACING * depths[-1]))
    return np.asarray(nodes, dtype=np.float64)


def cut_into_simplices(tags: Integers) -> Integers:
    """Each is a path along the edges of its brick or square, from one corner to the opposite."""
    simplices = []
    for path in permutations(range(tags.ndim)):
        window = [slice(0, -1)] * tags.ndim
        corners = [tags[tuple(window)].ravel()]
        for axis in path:
            window[axis] = slice(1, None)
            corners.append(tags[tuple(window)].ravel())
        simplices.append(np.stack(corners, axis=1))
    return np.concatenate(simplices)


def write_rows(file: TextIO, rows: Reals | Integers) -> None:
    file.writelines(" ".join(map(str, row)) + "\n" for row in rows.tolist())


def write_mesh(path: Path, nodes: Reals, random: np.random.Generator) -> None:
    """Gmsh 4.1 as text. As from a mesher, neighbours lie far apart in the file."""
    count = nodes.size // 3
    tags = 1 + random.permutation(count).reshape(nodes.shape[:3])
    walls = tags[0], tags[-1], tags[:, 0], tags[:, -1], tags[:, :, 0]
    blocks = {  # by dimension, entity and type of element
        "2 1 2": cut_into_simplices(tags[:, :, -1]),
        "2 2 2": np.concatenate([cut_into_simplices(wall) for wall in walls]),
        "3 1 4": random.permutation(cut_into_simplices(tags)),
    }
    total = sum(map(len, blocks.values()))
    with path.open("w") as file:
        file.write("$MeshFormat\n4.1 0 8\n$EndMeshFormat\n$Entities\n0 0 2 1\n")
        file.writelines(f"{e} 0 0 0 0 0 0 1 {g} 0\n" for e, g in ((1, 101), (2, 105), (1, 1)))
        file.write(f"$EndEntities\n$Nodes\n1 {count} 1 {count}\n3 1 0 {count}\n")
        write_rows(file, 1 + np.arange(count)[:, None])
        write_rows(file, nodes.reshape(-1, 3)[np.argsort(tags.ravel())])
        file.write(f"$EndNodes\n$Elements\n{len(blocks)} {total} 1 {total}\n")
        first = 1
        for heading, corners in blocks.items():
            file.write(f"{heading} {len(corners)}\n")
            write_rows(file, np.column_stack([first + np.arange(len(corners)), corners]))
            first += len(corners)
        file.write("$EndElements\n")


def write_model(path: Path, nodes: Reals) -> None:
    """As IRIS EMC has them, compressed, with a basin."""
    x, y = (np.arange(-1, 1, 400 / extent) * extent for extent in 1.2 * nodes[-1, -1, -1, :2])
    longitude, latitude = degrees(x, y[::-1])
    depth = np.array([-1, 0, 0.3, 0.7, 1.2, 2, 3, 4.5, 6.5, 9, 12, 16, 21, 27])
    basin = np.exp(-((x / 5e3) ** 2) - (y[::-1, None] / 3e3 - 0.4) ** 2)
    below = (depth + 1)[:, None, None]
    vs = 3.8 - 1.3 * np.exp(-below / 6) - 1.2 * basin * np.exp(-below / 3)
    axes = {
        "depth": (depth, "km"),
        "latitude": (latitude, "degrees_north"),
        "longitude": (longitude, "degrees_east"),
    }
    fields = {
        "vp": (1.75 * vs, "km.s-1"),
        "vs": (vs, "km.s-1"),
        "rho": (1.7 + 0.3 * vs, "g.cm-3"),
        "qp": (100 * vs, "1"),
        "qs": (50 * vs, "1"),
    }
    with netCDF4.Dataset(path, "w") as file:
        for name, (values, units) in (axes | fields).items():
            if name in axes:
                file.createDimension(name, len(values))
            shape = (name,) if name in axes else tuple(axes)
            variable = file.createVariable(name, "f4", shape, zlib=True)
            variable[:] = values
            variable.units = units
        file["depth"].positive = "down"


def write_fault(path: Path, size: Size, nodes: Reals, random: np.random.Generator) -> None:
    """SRF 2.0: a vertical fault that strikes east, and breaks outwards from its middle."""
    length, bottom = nodes[-1, -1, -1, 0], -0.5 * nodes[0, 0, 0, 2]
    along, down = size.subfaults
    x, depth = np.meshgrid(
        np.linspace(-length / 2, length / 2, along), np.linspace(0.3 * bottom, bottom, down)
    )
    longitude, latitude = degrees(x.ravel(), np.full(x.size, 170.0))
    onsets = np.hypot(x, depth - depth.mean()).ravel() / 2800
    area = 1e4 * length * 0.7 * bottom / x.size
    shape = np.sin(np.linspace(0, np.pi, 120)) ** 2 / 1.785  # of unit area, 0.03 s apart
    with path.open("w") as file:
        file.write(f"2.0\nPOINTS {x.size}\n")
        for i, slip in enumerate(random.uniform(20, 100, x.size)):
            file.write(
                f"{longitude[i]:.5f} {latitude[i]:.5f} {depth.flat[i] / 1000:.4f} 90 90 "
                f"{area:.5e} {onsets[i]:.4f} 0.03 -1 -1\n170 {slip:.2f} {shape.size} 0 0 0 0\n"
            )
            np.savetxt(file, slip * shape.reshape(-1, 6), fmt="%13.5e")


def write_stations(path: Path, count: int, nodes: Reals, random: np.random.Generator) -> None:
    x, y = (random.uniform(-0.9, 0.9, count) * extent for extent in nodes[-1, -1, -1, :2])
    longitude, latitude = degrees(x, y)
    rows = (f"S{i:04} IV {latitude[i]:.5f} {longitude[i]:.5f} 300.0 0.0\n" for i in range(count))
    path.write_text("".join(rows))


def write_case(size: str, folder: Path) -> None:
    random = np.random.default_rng(7)
    case = SIZES[size]
    nodes = make_nodes(case.bricks, random)
    write_mesh(folder / "mesh.msh", nodes, random)
    write_model(folder / "model.nc", nodes)
    write_fault(folder / "fault.srf", case, nodes, random)
    write_stations(folder / "STATIONS", case.stations, nodes, random)
    (folder / "run.toml").write_text(RUN_FILE.format(end_time=case.end_time))

"""Ruptures from the manual's run file, and from SeisSol's files."""

import itertools
import re
from pathlib import Path

import netCDF4
import numpy as np
import pytest

MANUAL = Path(__file__).parents[2] / "docs" / "rupture-settings.md"


def read(path):
    with netCDF4.Dataset(path) as file:
        file.set_auto_mask(False)
        return {key: variable[...] for key, variable in file.variables.items()}


def test_the_manuals_thrust_lifts_its_hanging_wall_and_is_drawn(seiche, tmp_path):
    text = re.search("as thrust -->\n```toml\n(.*?)```", MANUAL.read_text(), re.DOTALL)[1]
    text += "[receivers]\ninterval = 0.05\nquantities = 'displacement'\n"
    text += "points = { south = [0, -1000, 0], north = [0, 1000, 0] }\n"
    (tmp_path / "run.toml").write_text(text)
    coarse = ["order=3", "end_time=2.5", "fault.plane.spacing=1000", "mesh.matched_layer=false"]
    coarse += ["precision=single", "mesh.box.spacing=4000"]
    overrides = [word for setting in coarse for word in ("--set", setting)]
    seiche("wave", "run", tmp_path / "run.toml", "-o", tmp_path, *overrides)
    fault = read(tmp_path / "fault_receivers.nc")
    assert fault["slip_dip"][0, -1] > 1
    assert abs(fault["slip_strike"][0, -1]) < 0.05
    assert fault["traction_dip"][0, -1] == pytest.approx(0.4 * 60e6, rel=0.2)
    south, north = read(tmp_path / "receivers.nc")["uz"][:, -1]
    assert south > max(0.2, north + 0.2)
    pictures = {Path(line).stem for line in seiche("plot", tmp_path).stdout.splitlines()}
    assert pictures >= {
        "rupture_fronts",
        "slip",
        "moment_rate",
        "fault_receivers",
        "record_section",
    }


def write_puml(path, bits):
    """A cube of 6 km in bricks of 1 km, with a fault of 4 km in the plane y = 0.

    Its faces' codes are packed into 64 bits, with `bits` for each.
    """
    places = np.array(list(itertools.product(range(-3, 4), repeat=3)))
    steps = np.array([49, 7, 1])
    paths = [np.cumsum([0, *steps[list(order)]]) for order in itertools.permutations(range(3))]
    cells = np.array([low + way for low in np.flatnonzero(places.max(axis=1) < 3) for way in paths])
    faces = places[cells[:, [[0, 2, 1], [0, 1, 3], [1, 2, 3], [0, 3, 2]]]]
    on_wall = (abs(faces.sum(axis=2)) == 9).any(axis=2)
    on_fault = (faces[..., 1] == 0).all(axis=2) & (abs(faces).max(axis=(2, 3)) <= 2)
    tables = {
        "geometry": 1000.0 * places,
        "connect": cells,
        "group": np.ones(len(cells), int),
        "boundary": (5 * on_wall + 3 * on_fault) @ (1 << bits * np.arange(4)),
    }
    with netCDF4.Dataset(path, "w") as file:
        for name, table in tables.items():
            axes = [file.createDimension(f"{name}{i}", n) for i, n in enumerate(table.shape)]
            file.createVariable(name, table.dtype, axes)[...] = table


PARAMETERS = """&Equations
MaterialFileName = 'rock.yaml'
/
&DynamicRupture
FL = {law}
ModelFileName = 'fault.yaml'
YRef = {y}
refPointMethod = {method}
OutputPointType = 3
/
&Pickpoint
PPFileName = 'on.dat'
/
&MeshNml
MeshFile = 'cube'
/
&Output
RFileName = 'off.dat'
pickdt = 0.05
/
&AbortCriteria
EndTime = 0.3
/
"""
FAULTS = {
    16: "mu_s: 0.6, mu_d: 0.4, d_c: 0.1, cohesion: -1e6, T_n: -1e7, T_s: 8e6, T_d: 4e6",
    34: "strike_slip: 0.2, dip_slip: 0.1, rupture_onset: 0, rupture_rise_time: 0.5",
}


@pytest.mark.parametrize(
    ("law", "y", "method", "plus_side"), [(16, -1, 0, -1), (16, -1, 1, 1), (34, 1, 1, -1)]
)
def test_positive_is_right_lateral_and_lifts_the_plus_side(
    seiche, tmp_path, law, y, method, plus_side
):
    write_puml(tmp_path / "cube.puml.h5", bits=16 if method else 8)
    for name, text in {
        "parameters.par": PARAMETERS.format(law=law, y=y, method=method),
        "rock.yaml": "!ConstantMap {map: {rho: 2670, mu: 3.2e10, lambda: 3.2e10}}",
        "fault.yaml": f"!ConstantMap {{map: {{{FAULTS[law]}}}}}",
        "on.dat": "100 0 200\n",
        "off.dat": "100 300 200\n100 -300 200\n9e9 0 0\n",
    }.items():
        (tmp_path / name).write_text(text)
    seiche("wave", "run", tmp_path / "parameters.par", "-o", tmp_path, "--set", "order=3")
    ground = read(tmp_path / "receivers.nc")
    east, up = (ground[name][0, -1] - ground[name][1, -1] for name in ("vx", "vz"))
    assert east > 0.1  # of the northern side
    assert up / east == pytest.approx(plus_side / 2, abs=0.05)
    fault = read(tmp_path / "fault_receivers.nc")
    assert fault["slip_strike"][0, -1] < 0 < fault["slip_dip"][0, -1]
    if law == 16:
        traction = np.hypot(fault["traction_strike"][0, -1], fault["traction_dip"][0, -1])
        assert traction == pytest.approx(1e6 + 0.4e7, rel=0.02)

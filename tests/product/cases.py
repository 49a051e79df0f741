"""One small job for each executable, in three sizes.

"small" takes a moment; "least" has fewer than seven cells, columns or elements to share out; "vast"
is within the stated limits and needs many gigabytes.
"""

from dataclasses import dataclass, field

import numpy as np
from grids import Grid, Storage, write_grid

# Day 3 of the files' time axis. Observations a day earlier or later fall outside the window.
OBSERVATIONS = """type,lon,lat,depth,time,value,error
temp,-4,12,30,2020-03-01 01:00,15.5,0.3
temp,178,-20,10,2020-03-01 02:00,14.1,0.4
temp,183,28,70,2020-03-01 03:00,15.2,0.5
temp,100,5,20,2020-02-28 03:00,15.9,0.5
"""


@dataclass
class Case:
    name: str
    settings: str
    result: tuple  # a file and a variable in it
    grids: dict = field(default_factory=dict)
    texts: dict = field(default_factory=dict)

    def write(self, folder, storage=None):
        folder.mkdir()
        for name, text in {"run.toml": self.settings, **self.texts}.items():
            (folder / name).write_text(text)
        for name, grid in self.grids.items():
            write_grid(folder / name, grid, storage or Storage())
        return folder / "run.toml"


def noise(mean, spread, seed):
    return lambda shape: np.random.default_rng(seed).uniform(mean - spread, mean + spread, shape)


def globe(columns=24, rows=13, **axes):
    reach = 90 if rows == 13 else 60
    longitudes = np.arange(columns) * 360 / columns
    return Grid({**axes, "lat": np.linspace(-reach, reach, rows), "lon": longitudes})


def ocean(size, seed):
    def with_an_island(shape):
        values = noise(15, 1, seed)(shape)
        values[..., 3:5, 4:6] = np.nan
        return values

    columns, rows, levels = {"least": (3, 2, 3), "small": (24, 13, 3), "vast": (4000, 2000, 100)}[
        size
    ]
    grid = globe(columns, rows, time=[3], depth=np.linspace(0, 100, levels))
    values = None if size == "vast" else with_an_island
    return grid.add("temp", ("time", "depth", "lat", "lon"), values, "degC")


def wave(size):
    model = globe(depth=[0, 5000])
    for seed, (name, mean) in enumerate({"vp": 6000, "vs": 3400, "rho": 2700}.items()):
        units = "kg/m3" if name == "rho" else "m/s"
        model.add(name, ("depth", "lat", "lon"), noise(mean, 300, seed), units)
    spacing = {"least": 3000, "small": 1000, "vast": 13}[size]
    settings = f"""end_time = 1.0
order = 3
geography.origin = {{ longitude = -4, latitude = 40 }}
mesh.box = {{ x = [-1500, 1500], y = [-1500, 1500], z = [-3000, 0], spacing = {spacing} }}
material.grid = "model.nc"
receivers = {{ interval = 0.01, sac = true, points = {{ A = [900, 700, 0] }} }}
output = {{ energy_interval = 0.1, peak_velocity = true }}
[[source]]
position = [-300, 100, -1700]
moment_tensor = {{ xy = 1e15 }}
moment_rate = {{ kind = "gaussian", sigma = 0.1 }}
"""
    return Case("wave", settings, ("receivers.nc", "vx"), {"model.nc": model})


def enkf(size):
    settings = """ensemble = { files = "member_*.nc", variables = ["temp"] }
observations = { files = "floats.csv", window_hours = 12 }
localization.half_width_km = 4000
"""
    members = {f"member_{seed}.nc": ocean(size, seed) for seed in range(1, 6)}
    if size == "vast":
        settings = settings.replace('["temp"]', '["temp"], memory_gb = 100')  # or it would stream
        # One written field makes the file large enough for what it claims.
        member = globe(600, 300, time=[3], depth=np.linspace(0, 100, 100))
        member.add("temp", ("time", "depth", "lat", "lon"), None, "degC")
        members = dict.fromkeys(members, member.add("ssh", ("lat", "lon"), noise(0, 1, 1), "m"))
    return Case("enkf", settings, ("mean.nc", "temp"), members, {"floats.csv": OBSERVATIONS})


def var(size):
    settings = """background.file = "background.nc"
variables.temp.sigma = 1.0
correlation = { horizontal_length_km = 2000, vertical_length = 50 }
observations = { files = "floats.csv", window_hours = 12 }
solver.tolerance = 1e-11
"""
    grids = {"background.nc": ocean(size, 1)}
    return Case("var", settings, ("analysis.nc", "temp"), grids, {"floats.csv": OBSERVATIONS})


def lsqr(size):
    rows, columns = {"least": (5, 4), "small": (400, 300), "vast": (10**7, 10**7)}[size]
    random = np.random.default_rng(1)

    def matrix(columns):
        cells = [(i, (7 * i + k) % columns) for i in range(min(rows, 400)) for k in range(3)]
        lines = [f"{i + 1} {j + 1} {random.uniform(1, 2)}\n" for i, j in cells]
        banner = "%%MatrixMarket matrix coordinate real general"
        return f"{banner}\n{rows} {columns} {len(lines)}\n{''.join(lines)}"

    settings = 'matrix = "kernel.mtx"\ndata = "data.mtx"\nweights = [0.5, 1]\ntolerance = 1e-13\n'
    if size == "vast":
        settings = settings.replace("[0.5, 1]", '"auto"')
    texts = {"kernel.mtx": matrix(columns), "data.mtx": matrix(1)}
    return Case("lsqr", settings, ("solution.nc", "x"), texts=texts)


def stencil(size):
    shape = {"least": (2, 2, 3), "small": (5, 14, 19), "vast": (100, 2000, 4000)}[size]
    grid = Grid({axis: np.arange(length) for axis, length in zip("kji", shape, strict=True)})
    for seed, name in enumerate(["phi", "coeff"]):
        grid.add(name, ("k", "j", "i"), None if size == "vast" else noise(1, 1, seed), "1")
    settings = 'operator = "horizontal_diffusion"\ninput = "input.nc"\nboundary = "periodic"\n'
    return Case("stencil", settings, ("result.nc", "phi_out"), {"input.nc": grid})


def atmos(size):
    columns, rows = {"least": (3, 2), "small": (24, 18), "vast": (20000, 10000)}[size]
    x, y = 1000.0 * np.arange(columns), 1000.0 * np.arange(rows)
    grid = Grid({"y": y + 500, "y_face": y, "x": x + 500, "x_face": x})
    for seed, (name, axes, mean, units) in enumerate(
        [
            ("h", ("y", "x"), 100, "m"),
            ("u", ("y", "x_face"), 0, "m/s"),
            ("v", ("y_face", "x"), 0, "m/s"),
        ]
    ):
        grid.add(name, axes, None if size == "vast" else noise(mean, 1, seed), units)
    settings = f"""model = "shallow_water"
end_time = 100
time_step = 10
grid = {{ points = [{columns}, {rows}], spacing = [1000, 1000] }}
initial = {{ case = "file", file = "state.nc" }}
"""
    return Case("atmos", settings, ("history.nc", "h"), {"state.nc": grid})


def transport(size):
    grids = {}
    for seed, days in enumerate([[3], [4, 5]]):
        grid = globe(time=days, level=[300, 600, 900])
        for name, mean in ("u", 10 + seed), ("v", 0):
            grid.add(name, ("time", "level", "lat", "lon"), noise(mean, 3, seed), "m/s")
        grid.add("sp", ("time", "lat", "lon"), noise(100000, 50, seed), "Pa")
        grids[f"winds_{seed}.nc"] = grid
    grids["smoke.nc"] = globe().add("smoke", ("lat", "lon"), noise(2, 1, 0), "kg/kg")
    elements, tracers = {"least": (1, 1), "small": (3, 1), "vast": (1024, 400)}[size]
    names = ["smoke", *(f"smoke{number}" for number in range(1, tracers))]
    settings = f"""start = 2020-03-01T06:00:00
end_time = 86400
grid.ne = {elements}
winds.files = "winds_*.nc"
tracer = {{ name = {names}, initial = {{ file = "smoke.nc", variable = "smoke" }} }}
"""
    return Case("transport", settings, ("tracers.nc", "smoke"), grids)


CASES = {make.__name__: make for make in (wave, enkf, var, lsqr, stencil, atmos, transport)}

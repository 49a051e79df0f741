"""A wind over rough hills that carries smoke, started from a compressed state file."""

from pathlib import Path

import netCDF4
import numpy as np
from numpy.typing import NDArray

Values = NDArray[np.float64]

ABOUT: dict[str, str] = {
    "tiny": "19 x 13 x 11 cells, 12 steps",
    "usual": "83 x 61 x 37 cells, 72 steps",
    "large": "211 x 163 x 37 cells, 108 steps",
}
# Cells along x, y and z, and steps.
JOBS = {"tiny": (19, 13, 11, 12), "usual": (83, 61, 37, 72), "large": (211, 163, 37, 108)}
SPACING = 2000.0  # m
LID = 14800.0  # m
TIME_STEP = 15  # s

RUN_FILE = """\
time_step = {time_step}
end_time = {end_time}

[grid]
points = [{nx}, {ny}, {nz}]
spacing = [{spacing}, {spacing}, {depth}]

[initial]
case = "file"
file = "state.nc"

[air]
wind = [12, 5]
coriolis = 1e-4
viscosity = 50

[absorber]
top_depth = 5000

[[tracer]]
name = "smoke"

[output]
interval = {interval}
precision = "single"
"""


def hills(nx: int, ny: int) -> Values:
    """Periodic, up to 700 m, and smooth over a few cells."""
    noise = np.random.default_rng(7).normal(size=(ny, nx))
    wavenumbers = np.hypot(*np.meshgrid(np.fft.rfftfreq(nx, 1), np.fft.fftfreq(ny, 1)))
    ground = np.fft.irfft2(np.fft.rfft2(noise) * np.exp(-((14 * wavenumbers) ** 2)), (ny, nx))
    return np.asarray(700 * np.maximum(ground, 0) / ground.max())


def write_state(path: Path, nx: int, ny: int, nz: int) -> None:
    """The run file's default sounding, with the wind that it names."""
    terrain = hills(nx, ny)
    height = terrain + np.multiply.outer((np.arange(nz) + 0.5) / nz, LID - terrain)
    growth = 0.01**2 / 9.81
    theta = 300 * np.exp(growth * height)
    exner = 1 + 9.81 * np.expm1(-growth * height) / (growth * 1004 * 300)
    fields = {
        "terrain": ("m", ("y", "x"), terrain),
        "theta": ("K", ("z", "y", "x"), theta),
        "density": ("kg m-3", ("z", "y", "x"), 1e5 * exner ** (717 / 287) / (287 * theta)),
        "u": ("m s-1", ("z", "y", "x_face"), np.full_like(theta, 12)),
        "v": ("m s-1", ("z", "y_face", "x"), np.full_like(theta, 5)),
        "w": ("m s-1", ("z_face", "y", "x"), np.zeros_like(theta)),
        "smoke": ("kg kg-1", ("z", "y", "x"), 1e-8 * (terrain == 0) * np.exp(-height / 800)),
    }
    with netCDF4.Dataset(path, "w") as file:
        for axis, count, spacing in (("x", nx, SPACING), ("y", ny, SPACING), ("z", nz, LID / nz)):
            for name, offset in ((axis, 0.5), (f"{axis}_face", 0.0)):
                file.createDimension(name, count)
                file.createVariable(name, "f8", name).setncatts(
                    {"units": "m", "axis": axis.upper()}
                )
                file[name][:] = (np.arange(count) + offset) * spacing
        for name, (units, axes, values) in fields.items():
            file.createVariable(name, "f4", axes, zlib=True, complevel=1).units = units
            file[name][:] = values


def write_case(size: str, folder: Path) -> None:
    nx, ny, nz, steps = JOBS[size]
    write_state(folder / "state.nc", nx, ny, nz)
    text = RUN_FILE.format(
        time_step=TIME_STEP,
        end_time=steps * TIME_STEP,
        interval=steps * TIME_STEP // 4,
        nx=nx,
        ny=ny,
        nz=nz,
        spacing=SPACING,
        depth=LID / nz,
    )
    (folder / "run.toml").write_text(text)

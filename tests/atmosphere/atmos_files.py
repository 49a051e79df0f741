"""Reads seiche-atmos's results, and makes air in hydrostatic balance without it."""

import netCDF4
import numpy as np

GRAVITY, GAS, HEAT, VAPOUR_GAS = 9.81, 287.0, 1004.0, 461.5


def read(folder, name="history.nc"):
    with netCDF4.Dataset(folder / name) as file:
        return {name: np.array(variable[:]) for name, variable in file.variables.items()}


def pressure_at(z, heights, theta, vapour=0.0, surface=1e5):
    """From the pressure at heights[0], by the trapezoidal rule in steps of half a metre."""
    fine = np.arange(heights[0], heights[-1] + 0.25, 0.5)
    water = np.interp(fine, heights, np.broadcast_to(vapour, len(heights)))
    cold = (1 + water) / (1 + water * VAPOUR_GAS / GAS) / np.interp(fine, heights, theta)
    fall = GRAVITY / HEAT * np.r_[0, np.cumsum((cold[1:] + cold[:-1]) / 4)]
    return 1e5 * np.interp(z, fine, (surface / 1e5) ** (GAS / HEAT) - fall) ** (HEAT / GAS)


def write_state(path, terrain, **fields):
    """`fields` are (z, y, x); the winds that are not given are zero."""
    shape = fields["theta"].shape
    faces = {"u": "z y x_face", "v": "z y_face x", "w": "z_face y x"}
    with netCDF4.Dataset(path, "w") as file:
        for axis, size in zip("zyx", shape, strict=True):
            file.createDimension(axis, size)
            file.createDimension(f"{axis}_face", size)
        file.createVariable("terrain", "f8", ("y", "x"))[:] = terrain
        for name, values in (dict.fromkeys(faces, np.zeros(shape)) | fields).items():
            file.createVariable(name, values.dtype, faces.get(name, "z y x").split())[:] = values

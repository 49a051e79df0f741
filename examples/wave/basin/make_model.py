#!/usr/bin/python3
"""Writes terrain.nc and model.nc beside this file: a made-up basin, 40 by 26 km and 2.5 km deep."""

from pathlib import Path

import netCDF4
import numpy as np
from numpy.typing import NDArray

Reals = NDArray[np.float64]


def write(name: str, axes: dict[str, Reals], fields: dict[str, tuple[Reals, str]]) -> None:
    with netCDF4.Dataset(Path(__file__).with_name(name), "w") as file:
        for axis, values in axes.items():
            file.createDimension(axis, len(values))
            file.createVariable(axis, "f8", (axis,))[:] = values
            file[axis].units = "m"
        if "depth" in axes:
            file["depth"].positive = "down"
        for field, (values, units) in fields.items():
            file.createVariable(field, "i2", tuple(axes), zlib=True)[:] = np.round(values)
            file[field].units = units


def basin_radius(x: Reals, y: Reals) -> Reals:
    """1 on the basin's rim."""
    return np.asarray(np.hypot((0.8 * x + 0.6 * y) / 20e3, (0.8 * y - 0.6 * x) / 13e3))


def write_terrain() -> None:
    axis = np.linspace(-50e3, 50e3, 201)
    y, x = np.meshgrid(axis, axis, indexing="ij")
    rise = np.tanh(3 * np.maximum(basin_radius(x, y) - 0.85, 0)) ** 2
    hills = 900 + 450 * np.sin(x / 2900) * np.cos(y / 3700) + 200 * np.sin((x + 2 * y) / 2300)
    write("terrain.nc", {"y": axis, "x": axis}, {"height": (200 + rise * hills, "m")})


def write_model() -> None:
    axis = np.linspace(-50e3, 50e3, 101)
    depths = 1e3 * np.array([*np.arange(0, 3.1, 0.2), 4, 6, 10, 20, 31.9, 32, 44])
    depth, y, x = np.meshgrid(depths, axis, axis, indexing="ij")
    floor = 2500 * (1 - basin_radius(x, y) ** 2)
    rock = np.interp(depth, [0, 1e3, 4e3, 31.9e3, 32e3], [1800, 2600, 3300, 3800, 4400])
    sediment = 500 + 0.55 * depth
    vs = rock + (sediment - rock) * np.clip((floor - depth) / 400, 0, 1)
    fields = {
        "vp": (np.maximum(1.73 * vs, 1100 + 1.3 * vs), "m/s"),
        "vs": (vs, "m/s"),
        "rho": (1800 + 0.3 * vs, "kg/m3"),
        "qp": (0.15 * vs, "1"),
        "qs": (0.075 * vs, "1"),
    }
    write("model.nc", {"depth": depths, "y": axis, "x": axis}, fields)


if __name__ == "__main__":
    write_terrain()
    write_model()

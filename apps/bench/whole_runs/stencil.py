"""Vertical advection of a limited-area model's fields, some of them packed and deflated.

One operator is so quick that the sizes are set by the files, which dominate the time.
"""

from pathlib import Path

import netCDF4
import numpy as np
from numpy.typing import NDArray

SHAPES = {"tiny": (11, 19, 37), "usual": (61, 253, 381), "large": (61, 803, 1201)}
ABOUT: dict[str, str] = {
    size: f"vertical advection, {i} × {j} × {k} points" for size, (k, j, i) in SHAPES.items()
}
# The file's name for each input, its units and amplitude, and whether it is packed and deflated.
FIELDS = {
    "u_stage": ("U_STAGE", "m s-1", 30.0, False),
    "u_pos": ("U", "m s-1", 30.0, False),
    "wcon": ("WCON", "s-1", 0.01, True),
    "utens": ("UTENS", "m s-2", 1e-3, True),
    "utens_stage_in": ("UTENS_STAGE", "m s-2", 1e-3, False),
}


def write_case(size: str, folder: Path) -> None:
    levels, rows, columns = SHAPES[size]
    random = np.random.default_rng(11)
    axes: dict[str, tuple[NDArray[np.float64], str]] = {
        "time": (np.zeros(1), "hours since 2021-07-14"),
        "level": (np.linspace(levels, 1, levels), "1"),
        "lat": (np.linspace(55, 43, rows), "degrees_north"),
        "lon": (np.linspace(-3, 19, columns), "degrees_east"),
    }
    waves = np.sin(0.031 * np.arange(rows))[:, None] * np.cos(0.023 * np.arange(columns))
    with netCDF4.Dataset(folder / "fields.nc", "w") as file:
        for name, (values, units) in axes.items():
            file.createDimension(name, len(values))
            coordinate = file.createVariable(name, "f8", (name,))
            coordinate.units = units
            coordinate[:] = values
        for name, units, amplitude, packed in FIELDS.values():
            if packed:
                chunk = (1, 1, rows, columns)
                variable = file.createVariable(
                    name, "i2", tuple(axes), zlib=True, complevel=1, chunksizes=chunk
                )
                variable.scale_factor = amplitude / 30000
                variable.set_auto_scale(False)
            else:
                variable = file.createVariable(name, "f4", tuple(axes))
            variable.units = units
            plane = (0.9 * waves + random.uniform(-0.002, 0.002, waves.shape)).astype("f4")
            for level in range(levels):
                scale = (30000 if packed else amplitude) * np.cos(0.1 * level)
                variable[0, level] = np.roll(plane, 3 * level, axis=1) * np.float32(scale)
    names = "".join(f'{key} = "{name}"\n' for key, (name, *_) in FIELDS.items())
    (folder / "run.toml").write_text(
        'operator = "vertical_advection"\ninput = "fields.nc"\ndtr_stage = 0.05\n'
        f'boundary = "zero_gradient"\n\n[variables]\n{names}'
    )

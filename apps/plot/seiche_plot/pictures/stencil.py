"""The middle level of what seiche-stencil computed."""

from pathlib import Path

import netCDF4

from ..common import Pictures, new_figure, values


def draw(folder: Path) -> Pictures:
    path = folder / "result.nc"
    if not path.exists():
        return
    with netCDF4.Dataset(path) as file:
        for name, variable in file.variables.items():
            if variable.ndim != 3:
                continue
            level = variable.shape[0] // 2
            figure = new_figure(7, 5)
            axes = figure.subplots()
            figure.colorbar(axes.imshow(values(variable[level]), origin="lower", aspect="auto"))
            axes.set(title=f"{name} on level {level}", xlabel="i", ylabel="j")
            yield name, figure

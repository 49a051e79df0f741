"""The last state of a seiche-atmos run."""

from functools import partial

import netCDF4
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..common import Pictures, Values, new_figure, values
from ..results import Folder

NOT_TRACERS = {"u", "v", "w", "theta", "density", "pressure"}
WATER = ("vapour", "cloud", "rain")
MOST_TRACERS = 4


def shade(axes: Axes, x: Values, y: Values, field: Values, label: str, signed: bool) -> None:
    finite = field[np.isfinite(field)]
    limit = float(np.abs(finite).max(initial=0)) or 1.0
    colours = {"cmap": "RdBu_r", "vmin": -limit, "vmax": limit} if signed else {"cmap": "viridis"}
    mesh = axes.pcolormesh(x / 1e3, y / 1e3, field, shading="gouraud", **colours)
    axes.figure.colorbar(mesh, ax=axes, label=label)


def air_fields(file: netCDF4.Dataset) -> list[tuple[str, Values, bool]]:
    """Each with its label, at the cells' centres, and whether it has both signs."""
    w = values(file["w"][-1])
    fields = [
        ("θ anomaly, K", values(file["theta"][-1]) - values(file["reference_theta"]), True),
        ("w, m/s", (w + np.concatenate([w[1:], np.zeros_like(w[:1])])) / 2, True),
    ]
    tracers = [n for n, v in file.variables.items() if v.ndim == 4 and n not in NOT_TRACERS]
    if "fallen_water" in file.variables:
        tracers = [name for name in tracers if name not in WATER]
        fields += [(f"{name}, g/kg", 1e3 * values(file[name][-1]), False) for name in WATER[1:]]
    return fields + [(name, values(file[name][-1]), False) for name in tracers[:MOST_TRACERS]]


def draw_air(file: netCDF4.Dataset) -> Figure:
    """A section along the longer axis, and a map, through the strongest vertical wind."""
    fields = air_fields(file)
    x, y, height = values(file["x"]), values(file["y"]), values(file["height"])
    ground = values(file["terrain"])
    level, row, column = np.unravel_index(np.nan_to_num(abs(fields[1][1])).argmax(), height.shape)
    along_x = len(x) >= len(y)
    distance = x if along_x else y
    has_map = min(len(x), len(y)) > 1

    def cut(field: Values) -> Values:
        return field[..., row, :] if along_x else field[..., column]

    figure = new_figure(11, 3.2 * len(fields))
    panels = figure.subplots(len(fields), 2 if has_map else 1, squeeze=False)
    for (label, field, signed), axes in zip(fields, panels, strict=True):
        across = np.broadcast_to(distance, cut(height).shape)
        shade(axes[0], across, cut(height), cut(field), label, signed)
        axes[0].fill_between(distance / 1e3, cut(ground) / 1e3, min(ground.min(), 0) / 1e3, fc="k")
        axes[0].set(xlabel=f"{'x' if along_x else 'y'}, km", ylabel="height, km")
        if has_map:
            shade(axes[1], x, y, field[level], label, signed)
            axes[1].set(xlabel="x, km", ylabel="y, km", title=f"level {level}")
    return figure


def draw_rain(file: netCDF4.Dataset) -> Figure:
    """What has fallen, with the terrain's contours."""
    x, y, fallen = values(file["x"]), values(file["y"]), values(file["precipitation"][-1])
    ground = values(file["terrain"])
    label = "rain on the ground, mm"
    figure = new_figure(7.6, 5.8)
    axes = figure.subplots()
    if min(fallen.shape) == 1:
        axes.plot((x if len(x) > 1 else y) / 1e3, fallen.ravel())
        axes.set(xlabel="distance, km", ylabel=label)
    else:
        shade(axes, x, y, fallen, label, signed=False)
        if np.ptp(ground) > 0:
            axes.contour(x / 1e3, y / 1e3, ground, 5, colors="w", linewidths=0.5)
        axes.set(xlabel="x, km", ylabel="y, km", aspect="equal")
    axes.set_title(f"Rain in {float(file['time'][-1]):g} s")
    return figure


def draw_water(file: netCDF4.Dataset) -> Figure:
    x, y, h = values(file["x"]), values(file["y"]), values(file["h"][-1])
    figure = new_figure(7.6, 5.8)
    axes = figure.subplots()
    if min(h.shape) == 1:
        axes.plot((x if len(x) > 1 else y) / 1e3, h.ravel())
        axes.set(xlabel="distance, km", ylabel="depth, m")
        return figure
    u, v = values(file["u"][-1]), values(file["v"][-1])
    u, v = (u + np.roll(u, -1, axis=1)) / 2, (v + np.roll(v, -1, axis=0)) / 2
    shade(axes, x, y, h - h.mean(), "depth less its mean, m", signed=True)
    some = np.s_[:: max(1, max(h.shape) // 32)]
    if np.any(u) or np.any(v):
        axes.quiver(x[some] / 1e3, y[some] / 1e3, u[some, some], v[some, some], pivot="middle")
    axes.set(xlabel="x, km", ylabel="y, km", aspect="equal")
    return figure


def draw_state(file: netCDF4.Dataset) -> Figure:
    figure = draw_air(file) if "theta" in file.variables else draw_water(file)
    figure.suptitle(f"{file.title} after {float(file['time'][-1]):g} s")
    return figure


def find_pictures(folder: Folder) -> Pictures:
    for name, file in folder.latest_run("history.nc", "unstable.nc").items():
        suffix = "_unstable" if name == "unstable.nc" else ""
        if "theta" in file.variables:
            yield f"atmosphere{suffix}", partial(draw_state, file)
            if "fallen_water" in file.variables:
                yield f"rain{suffix}", partial(draw_rain, file)
        elif "h" in file.variables:
            yield f"shallow_water{suffix}", partial(draw_state, file)

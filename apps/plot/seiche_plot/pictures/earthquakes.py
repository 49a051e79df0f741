"""Pictures of local-earthquake tomography: maps, cross-sections and the resolution."""

from dataclasses import dataclass
from functools import partial

import netCDF4
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import QuadMesh
from matplotlib.figure import Figure

from ..common import Pictures, Values, new_figure, values
from ..results import Folder

PANELS = 4
TITLES = {"vp": "vp", "vs": "vs", "vp_vs": "vp/vs"}


@dataclass
class Layer:
    """A field as (depth, y, x), with NaN where it is masked."""

    label: str
    field: Values
    colours: str
    limits: tuple[float, float]


class Scene:
    """The grid, the events and the stations, in km."""

    def __init__(self, model: netCDF4.Dataset) -> None:
        self.axes = [values(model[name]) / 1e3 for name in ("x", "y", "depth")]
        self.events, self.stations = (
            values(model[name]) / 1e3 if name in model.variables else np.zeros((0, 3))
            for name in ("event_place", "station_place")
        )
        self.origin = f"; x and y on {model.projection}" if "projection" in model.ncattrs() else ""

    def draw(self, axes: Axes, layer: Layer, axis: int, index: int, reach: float) -> QuadMesh:
        """The plane at a node of an axis, with the events and stations within `reach` of it."""
        across, up = (a for a in range(3) if a != axis)
        level = self.axes[axis][index]
        mesh = axes.pcolormesh(
            self.axes[across],
            self.axes[up],
            layer.field.take(index, 2 - axis),
            cmap=layer.colours,
            vmin=layer.limits[0],
            vmax=layer.limits[1],
        )
        events = self.events[np.abs(self.events[:, axis] - level) <= reach]
        stations = self.stations[(np.abs(self.stations[:, axis] - level) <= reach) | (axis == 2)]
        axes.plot(events[:, across], events[:, up], "k.", markersize=2)
        axes.plot(stations[:, across], stations[:, up], "^", c="w", mec="k", markersize=5)
        names = "x", "y", "depth"
        axes.set(title=f"{names[axis]} = {level:.4g} km", facecolor="0.8")
        axes.set(xlabel=f"{names[across]} (km)", ylabel=f"{names[up]} (km)")
        if axis == 2:
            axes.set_aspect("equal")
        return mesh


def find_pictures(folder: Folder) -> Pictures:
    model = folder.latest_run("solution.nc", "model.nc").get("model.nc")
    if model is None or "earthquake_result_version" not in model.ncattrs():
        return
    tested = [name for name in TITLES if f"{name}_resolved" in model.variables]
    for name in tested or ["vp"]:
        yield f"{name}_maps", partial(planes, model, name, [2])
        yield f"{name}_sections", partial(planes, model, name, [1, 0])
    for name in tested:
        yield f"{name}_resolution", partial(resolution, model, name)


def resolved(model: netCDF4.Dataset, name: str) -> Values:
    """1 where the field is resolved, and NaN elsewhere."""
    if f"{name}_resolved" not in model.variables:
        return np.ones(model["vp"].shape)
    return np.where(values(model[f"{name}_resolved"]) > 0, 1, np.nan)


def spread(field: Values) -> tuple[float, float]:
    known = field[np.isfinite(field)]
    low, high = np.percentile(known, [0.5, 99.5]) if known.size else (0, 1)
    return float(low), float(max(high, low + 1e-6))


def panels(scene: Scene, shown: Values, rows: list[tuple[Layer, int]], title: str) -> Figure:
    """A row of planes for each layer and axis, spread over where `shown` is finite."""
    seen = np.isfinite(shown) if np.isfinite(shown).any() else np.ones(shown.shape, bool)
    nodes = np.nonzero(seen)[::-1]
    figure = new_figure(3.4 * PANELS + 1, sum(3.2 if axis == 2 else 2.3 for _, axis in rows) + 0.4)
    figure.suptitle(title + scene.origin)
    all_axes = figure.subplots(len(rows), PANELS, squeeze=False)
    for row, (layer, axis) in zip(all_axes, rows, strict=True):
        shares = (np.arange(PANELS) + 0.5) / PANELS
        indices = np.quantile(nodes[axis], shares, method="nearest")
        coordinate = scene.axes[axis]
        reach = max(np.ptp(coordinate[indices]) / (2 * PANELS - 2), coordinate[1] - coordinate[0])
        for axes, index in zip(row, indices, strict=True):
            mesh = scene.draw(axes, layer, axis, int(index), reach)
            across, up = (a for a in range(3) if a != axis)
            limits = [scene.axes[a][[nodes[a].min(), nodes[a].max()]] for a in (across, up)]
            limits = [pair + np.array([-1, 1]) * (0.1 * np.ptp(pair) or 1) for pair in limits]
            axes.set(xlim=limits[0], ylim=limits[1] if axis == 2 else limits[1][::-1])
        figure.colorbar(mesh, ax=row, label=layer.label)
    return figure


def planes(model: netCDF4.Dataset, name: str, axes: list[int]) -> Figure:
    mask = resolved(model, name)
    if name == "vp_vs":
        ratio = mask * values(model[name])
        layers = [Layer("vp/vs", ratio, "RdBu_r", spread(ratio))]
    else:
        speed, anomaly = (mask * values(model[key]) for key in (name, f"{name}_anomaly"))
        limit = spread(np.abs(anomaly))[1]
        layers = [
            Layer(f"{name} (km/s)", speed / 1e3, "Spectral", spread(speed / 1e3)),
            Layer("change from the start (%)", anomaly, "RdBu", (-limit, limit)),
        ]
    rows = [(layer, axis) for layer in layers for axis in axes]
    return panels(Scene(model), mask, rows, f"{TITLES[name]}; grey is not resolved")


def resolution(model: netCDF4.Dataset, name: str) -> Figure:
    crossed = np.where(values(model[f"{name}_ray_time"]) > 0, 1, np.nan)
    board = values(model[f"{name}_checkerboard"])
    limits = float(board.min()), float(board.max())
    layers = [
        Layer("checkerboard (%)", board, "RdBu", limits),
        Layer("recovered (%)", crossed * values(model[f"{name}_recovered"]), "RdBu", limits),
    ]
    if f"{name}_resolution" in model.variables:
        diagonal = crossed * values(model[f"{name}_resolution"])
        layers.append(Layer("resolution's diagonal", diagonal, "viridis", (0, spread(diagonal)[1])))
    title = f"Resolution of {TITLES[name]}; no ray crosses the grey"
    within_blocks = np.where(np.abs(board) > 0.99 * limits[1], crossed, np.nan)
    return panels(Scene(model), within_blocks, [(layer, 2) for layer in layers], title)

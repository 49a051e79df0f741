"""The fronts, the slip and the moment rate of a rupture, and the series at its fault receivers."""

from functools import partial

import netCDF4
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from matplotlib.tri import Triangulation

from ..common import Pictures, Values, new_figure, values
from ..results import Folder
from .wave import MOST_SEISMOGRAMS, spread


class FaultView:
    """The faults as seen across the plane that fits them best, in km."""

    def __init__(self, file: netCDF4.Dataset) -> None:
        self.file = file
        points = values(file["points"]) / 1000
        self.cells = np.asarray(file["cells"][:])
        corners = points[self.cells]
        areas = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        weighted = areas / np.sqrt(np.linalg.norm(areas, axis=1, keepdims=True))
        normal = np.linalg.eigh(weighted.T @ weighted)[1][:, -1]
        along = np.array([-normal[1], normal[0], 0])
        if np.linalg.norm(along) < 1e-3:
            self.x, self.y = points[:, 0], points[:, 1]
            self.labels, self.downward = ("x (km)", "y (km)"), False
            return
        along *= np.sign(along[np.argmax(abs(along))]) / np.linalg.norm(along)
        down = np.cross(normal, along)
        down *= -np.sign(down[2])
        self.x, self.y = points @ along, points @ down - np.min(points @ down)
        azimuth = round(np.degrees(np.arctan2(along[0], along[1]))) % 360
        self.labels = f"along strike, towards {azimuth}° (km)", "down dip from the top (km)"
        self.downward = True

    def joined(self, shown: Values) -> tuple[Triangulation, Values]:
        """Each face has points of its own. Takes the mean where they meet, for unbroken lines."""
        places = values(self.file["points"]).round(2)
        _, first, same = np.unique(places, axis=0, return_index=True, return_inverse=True)
        same = same.ravel()
        means = np.bincount(same, shown) / np.bincount(same)
        cells = same[self.cells]
        unknown = np.isnan(means[cells]).any(axis=1)
        return Triangulation(self.x[first], self.y[first], cells, unknown), means

    def shaded(self, name: str, title: str, units: str, colours: str) -> tuple[Figure, Axes]:
        """Where segments hide each other, the one that slipped most is in front."""
        aspect = float(np.clip(np.ptp(self.y) / np.ptp(self.x), 0.15, 1))
        figure = new_figure(10, 1.3 + 8 * aspect)
        axes = figure.subplots()
        shown = values(self.file[name])
        cells = self.cells[np.argsort(values(self.file["slip"])[self.cells].sum(axis=1))]
        cells = cells[~np.isnan(shown[cells]).any(axis=1)]
        axes.tripcolor(
            self.x, self.y, self.cells, np.zeros(len(self.cells)), cmap="Greys", clim=(-1, 9)
        )
        if len(cells):
            shading = axes.tripcolor(
                self.x, self.y, cells, np.nan_to_num(shown), shading="gouraud", cmap=colours, vmin=0
            )
            figure.colorbar(shading, label=units, shrink=0.8)
        axes.set(title=title, xlabel=self.labels[0], ylabel=self.labels[1], aspect="equal")
        axes.margins(0)
        axes.yaxis.set_inverted(self.downward)
        return figure, axes


def fronts(file: netCDF4.Dataset) -> Figure:
    view = FaultView(file)
    figure, axes = view.shaded("rupture_time", "Rupture time; grey has not slipped", "s", "YlGnBu")
    triangles, times = view.joined(values(file["rupture_time"]))
    if len(triangles.get_masked_triangles()) and np.nanmax(times) > np.nanmin(times):
        levels = np.asarray(MaxNLocator(12, steps=[1, 2, 5]).tick_values(0, np.nanmax(times)))[1:]
        filled = np.where(np.isnan(times), np.nanmax(times), times)
        axes.tricontour(triangles, filled, levels=levels, colors="black", linewidths=0.7)
        axes.set_title(f"Rupture fronts every {levels[0]:g} s; grey has not slipped")
    return figure


def slip_map(file: netCDF4.Dataset) -> Figure:
    title = f"Final slip, up to {values(file['slip']).max():.3g} m"
    return FaultView(file).shaded("slip", title, "m", "magma_r")[0]


def moment_rate(file: netCDF4.Dataset) -> Figure:
    figure = new_figure(7, 4)
    axes = figure.subplots()
    time, rate = values(file["time"]), values(file["moment_rate"])
    axes.plot(time, rate)
    axes.fill_between(time, rate, alpha=0.2)
    moment = values(file["moment"])[-1]
    title = f"Mw {values(file['magnitude']):.2f}, {moment:.3g} N m" if moment > 0 else "No slip"
    axes.set(title=title, xlabel="time (s)", ylabel="moment rate (N m/s)")
    axes.margins(x=0)
    return figure


def fault_series(file: netCDF4.Dataset) -> Figure:
    names = [str(name) for name in file["name"][:]]
    shown = spread(len(names), MOST_SEISMOGRAMS)
    time = values(file["time"])
    figure = new_figure(11.4, 0.8 + 1.2 * len(shown))
    grid = figure.subplots(len(shown), 3, sharex=True, sharey="col", squeeze=False)
    columns = (
        ("slip", "slip (m)", 1.0),
        ("slip_rate", "slip rate (m/s)", 1.0),
        ("traction", "traction (MPa)", 1e-6),
    )
    for column, (name, title, scale) in zip(grid.T, columns, strict=True):
        for axes, receiver in zip(column, shown, strict=True):
            for way in "strike", "dip":
                axes.plot(
                    time, scale * values(file[f"{name}_{way}"][receiver]), linewidth=1, label=way
                )
        column[0].set_title(title)
        column[-1].set_xlabel("time (s)")
    for axes, receiver in zip(grid[:, 0], shown, strict=True):
        axes.set_ylabel(names[receiver], fontsize=8)
    grid[0, 0].legend(fontsize=8)
    return figure


def find_pictures(folder: Folder) -> Pictures:
    run = folder.latest_run("fault.nc", "rupture.nc", "fault_receivers.nc")
    if "fault.nc" in run:
        yield "rupture_fronts", partial(fronts, run["fault.nc"])
        yield "slip", partial(slip_map, run["fault.nc"])
    if "rupture.nc" in run:
        yield "moment_rate", partial(moment_rate, run["rupture.nc"])
    if "fault_receivers.nc" in run:
        yield "fault_receivers", partial(fault_series, run["fault_receivers.nc"])

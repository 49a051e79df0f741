"""Seismograms, a record section, the maps of shaking and the energy of seiche-wave."""

from functools import partial

import netCDF4
import numpy as np
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from ..common import Pictures, Values, new_figure, values
from ..results import Folder

MOST_SEISMOGRAMS = 12
MOST_IN_SECTION = 150
MOST_NAMES = 30


def spread(count: int, most: int) -> list[int]:
    """At most `most` indices, evenly through `count`."""
    return [int(i) for i in np.linspace(0, count - 1, min(count, most)).round()]


class Recordings:
    """The components of receivers.nc that are worth a picture."""

    def __init__(self, file: netCDF4.Dataset) -> None:
        self.names = [str(name) for name in file["name"][:]]
        self.time = values(file["time"])
        self.x, self.y = values(file["x"]), values(file["y"])
        # A rupture has no point source.
        self.has_source = "first_source_position" in file.ncattrs()
        self.source = np.array(file.first_source_position) if self.has_source else np.zeros(3)
        channels = ["ve", "vn", "vz"] if "ve" in file.variables else ["vx", "vy", "vz"]
        channels += ["pressure"] if "pressure" in file.variables else []
        self.traces = {name: values(file[name]) for name in channels}
        self.units = {name: file[name].units.replace(" s-1", "/s") for name in channels}

    def distances_km(self) -> Values:
        return np.asarray(np.hypot(self.x - self.source[0], self.y - self.source[1]) / 1000)


def seismograms(file: netCDF4.Dataset) -> Figure:
    recordings = Recordings(file)
    shown = spread(len(recordings.names), MOST_SEISMOGRAMS)
    figure = new_figure(3.8 * len(recordings.traces), 0.8 + 1.2 * len(shown))
    grid = figure.subplots(len(shown), len(recordings.traces), sharex=True, squeeze=False)
    for row, receiver in zip(grid, shown, strict=True):
        row[0].set_ylabel(recordings.names[receiver])
        for axes in row[1:3]:
            axes.sharey(row[0])
        for axes, traces in zip(row, recordings.traces.values(), strict=True):
            axes.plot(recordings.time, traces[receiver], linewidth=1)
    for column, name in zip(grid.T, recordings.traces, strict=True):
        column[0].set_title(f"{name} ({recordings.units[name]})")
        column[-1].set_xlabel("time (s)")
    return figure


def record_section(file: netCDF4.Dataset) -> Figure:
    recordings = Recordings(file)
    distances = recordings.distances_km()
    shown = np.argsort(distances)[spread(len(distances), MOST_IN_SECTION)]
    height = 0.7 * max(float(np.ptp(distances)), 1e-3) / min(len(shown), 30)
    figure = new_figure(3.8 * len(recordings.traces), 6)
    panels = figure.subplots(1, len(recordings.traces), sharey=True)
    # The velocities of a receiver share one scale, so that a quiet component looks quiet.
    speeds = np.max([abs(traces) for traces in list(recordings.traces.values())[:3]], axis=(0, 2))
    for axes, (name, traces) in zip(panels, recordings.traces.items(), strict=True):
        scales = abs(traces).max(axis=1) if name == "pressure" else speeds
        for i in shown:
            wiggle = height * traces[i] / (scales[i] or 1)
            axes.plot(recordings.time, distances[i] + wiggle, color="black", linewidth=0.7)
        axes.set(title=name, xlabel="time (s)")
    origin = "the epicentre" if recordings.has_source else "x = y = 0"
    panels[0].set_ylabel(f"distance from {origin} (km)")
    figure.suptitle("Record section, each receiver scaled to its own peak")
    return figure


def peak_map(file: netCDF4.Dataset, variable: str, receivers: netCDF4.Dataset | None) -> Figure:
    x, y, _ = values(file["points"]).T / 1000
    triangles = np.asarray(file["cells"][:])
    peaks = values(file[variable])
    top = float(peaks.max()) or 1.0
    figure = new_figure(7.5, 6.2)
    axes = figure.subplots()
    shading = axes.tripcolor(
        x,
        y,
        triangles,
        np.maximum(peaks, top / 300),
        shading="gouraud",
        norm=LogNorm(top / 300, top),
        cmap="YlOrRd",
    )
    units = "m/s" if variable == "peak_velocity" else "m/s²"
    bar = figure.colorbar(shading, label=units, format="%.2g", ticks=LogLocator(subs=(1, 3)))
    bar.ax.yaxis.set_minor_formatter(NullFormatter())
    if receivers is not None:
        recordings = Recordings(receivers)
        axes.plot(recordings.x / 1000, recordings.y / 1000, "kv", markersize=4)
        if recordings.has_source:
            axes.plot(*recordings.source[:2] / 1000, "*", color="white", mec="black", markersize=12)
        for i, name in enumerate(recordings.names if len(recordings.names) <= MOST_NAMES else []):
            axes.annotate(f" {name}", (recordings.x[i] / 1000, recordings.y[i] / 1000), fontsize=8)
    axes.set(title=file[variable].long_name.capitalize(), xlabel="x (km)", ylabel="y (km)")
    axes.set_aspect("equal")
    axes.margins(0)
    return figure


def energy_history(file: netCDF4.Dataset) -> Figure:
    figure = new_figure(7, 4)
    axes = figure.subplots()
    for name in ("kinetic", "strain"):
        axes.semilogy(values(file["time"]), values(file[name]), label=name)
    axes.yaxis.set_major_formatter("{x:.0e}")
    axes.yaxis.set_minor_formatter(NullFormatter())
    top = axes.dataLim.ymax
    axes.set(
        xlabel="time (s)", ylabel="energy (J)", ylim=(top * 1e-8, 3 * top) if top > 0 else None
    )
    axes.legend()
    return figure


def find_pictures(folder: Folder) -> Pictures:
    maps = ("peak_velocity.nc", "peak_acceleration.nc", "response.nc")
    run = folder.latest_run("receivers.nc", *maps, "energy.nc")
    receivers = run.get("receivers.nc")
    if receivers is not None:
        yield "seismograms", partial(seismograms, receivers)
        if "x" in receivers.variables and receivers["x"].size > 1:
            yield "record_section", partial(record_section, receivers)
    for file in (run[name] for name in maps if name in run):
        for variable in file.variables:
            if variable.startswith(("peak_", "sa_")):
                yield variable, partial(peak_map, file, variable, receivers)
    if "energy.nc" in run:
        yield "energy", partial(energy_history, run["energy.nc"])

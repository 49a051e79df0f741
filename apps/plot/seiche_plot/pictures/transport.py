"""Maps of burdens with their budgets, of deposits and of footprints; series at stations."""

from functools import partial

import netCDF4
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm, Normalize
from matplotlib.figure import Figure

from ..common import Pictures, Values, new_figure, values
from ..results import Folder

MOST_MAPS = 4
MOST_STATIONS = 10
PLUME_DECADES = 3
SECONDS_PER_DAY = 86400
BUDGET = {
    "mass": "in the air",
    "emitted": "emitted",
    "decayed": "decayed",
    "dry_deposited": "deposited dry",
    "wet_deposited": "deposited wet",
    "outflow": "left the region",
}


def is_plume(burdens: Values) -> bool:
    """Whether much of the map is nearly empty, so that a logarithmic scale shows more."""
    peak = burdens.max()
    return bool(peak > 0 and burdens.min() > -1e-9 * peak and np.median(burdens) < 1e-3 * peak)


def span(coordinates: Values, occupied: Values) -> tuple[float, float]:
    """The range of the occupied coordinates with a margin, within the whole range."""
    inside = coordinates[occupied > 0]
    return max(inside[0] - 12, coordinates[0]), min(inside[-1] + 12, coordinates[-1])


def draw_maps(axes: list[Axes], file: netCDF4.Dataset, maps: dict[str, Values], label: str) -> None:
    """Under their titles, on one scale."""
    burdens = np.stack(list(maps.values()))
    lon, lat = values(file["lon"]), values(file["lat"])
    norm = Normalize(burdens.min(), burdens.max())
    plume = is_plume(burdens)
    if plume:
        norm = LogNorm(burdens.max() / 10**PLUME_DECADES, burdens.max())
        burdens = np.where(burdens > norm.vmin, burdens, np.nan)
    if plume and np.ptp(values(file["lon_bounds"])) > 359:
        # Longitudes start on the far side of the plume, so that no edge cuts it.
        weights = np.nansum(burdens, axis=(0, 1))
        centre = np.degrees(np.angle(np.sum(weights * np.exp(1j * np.radians(lon)))))
        lon = (lon - centre + 180) % 360 + centre - 180
        lon, burdens = np.sort(lon), burdens[..., np.argsort(lon)]
    for ax, title, burden in zip(axes, maps, burdens, strict=False):
        mesh = ax.pcolormesh(lon, lat, burden, norm=norm, cmap="YlOrRd" if plume else "viridis")
        ax.set_title(title)
        ax.set(xlabel="longitude", ylabel="latitude")
        if plume:
            ax.set_xlim(span(lon, np.nansum(burdens, axis=(0, 1))))
            ax.set_ylim(span(lat, np.nansum(burdens, axis=(0, 2))))
            ax.grid(alpha=0.3)
    axes[0].figure.colorbar(mesh, ax=axes, format="%.2g", label=label)
    for ax in axes[len(maps) :]:
        ax.set_axis_off()


def draw_budget(ax: Axes, file: netCDF4.Dataset, name: str) -> None:
    days = values(file["time"]) / SECONDS_PER_DAY
    for part, label in BUDGET.items():
        if f"{name}_{part}" in file.variables:
            ax.plot(days, values(file[f"{name}_{part}"]), marker=".", label=label)
    ax.set(xlabel="day", ylabel="mass (kg)")
    ax.legend()


def start_date(file: netCDF4.Dataset) -> str:
    return str(file["time"].units).removeprefix("seconds since ")


def draw_tracer(file: netCDF4.Dataset, name: str) -> Figure:
    figure = new_figure(11, 8)
    grid = figure.add_gridspec(3, 2, height_ratios=[3, 3, 2])
    maps = [figure.add_subplot(grid[i // 2, i % 2]) for i in range(MOST_MAPS)]
    days, burden = values(file["time"]) / SECONDS_PER_DAY, file[f"{name}_burden"]
    first = int(len(days) > 1 and not values(burden[0]).any())
    records = np.unique(np.linspace(first, len(days) - 1, MOST_MAPS).round().astype(int))
    burdens = {f"day {days[record]:g}": values(burden[record]) for record in records}
    draw_maps(maps, file, burdens, "column burden (kg/m²)")
    draw_budget(figure.add_subplot(grid[2, :]), file, name)
    figure.suptitle(f"{name}, from {start_date(file)}")
    return figure


def draw_deposition(file: netCDF4.Dataset, name: str) -> Figure:
    figure = new_figure(11, 4.5)
    maps = {kind: values(file[f"{name}_{kind}_deposition"][-1]) for kind in ("dry", "wet")}
    draw_maps(list(figure.subplots(1, 2)), file, maps, "deposition (kg/m²)")
    figure.suptitle(f"{name}, deposited since {start_date(file)}")
    return figure


def draw_footprint(file: netCDF4.Dataset, name: str) -> Figure:
    figure = new_figure(9, 6)
    total = sum(values(record) for record in file[f"{name}_footprint"])
    # A logarithmic scale cannot show the ripples below zero.
    maps = {f"{name}: sources at the ground since {start_date(file)}": np.maximum(total, 0)}
    draw_maps([figure.add_subplot()], file, maps, "footprint (s/m³)")
    return figure


def draw_stations(file: netCDF4.Dataset, name: str) -> Figure:
    figure = new_figure(9, 5)
    ax = figure.add_subplot()
    days = values(file["time"]) / SECONDS_PER_DAY
    means = values(file[f"{name}_mean_concentration"]).T
    for station in np.argsort(-means.max(axis=1))[:MOST_STATIONS]:
        ax.step(days, means[station], label=file["station_name"][:][station])
    ax.set(xlabel=f"days from {start_date(file)}", ylabel=f"{name} (kg/m³)")
    ax.legend()
    return figure


def names_before(file: netCDF4.Dataset, suffix: str) -> list[str]:
    return [name.removesuffix(suffix) for name in file.variables if name.endswith(suffix)]


def find_pictures(folder: Folder) -> Pictures:
    files = folder.latest_run("tracers.nc", "stations.nc")
    if (file := files.get("tracers.nc")) is not None:
        for name in names_before(file, "_burden"):
            if f"{name}_emitted" in file.variables:
                yield f"tracer_{name}", partial(draw_tracer, file, name)
        for name in names_before(file, "_dry_deposition"):
            yield f"deposition_{name}", partial(draw_deposition, file, name)
        for name in names_before(file, "_footprint"):
            if file[f"{name}_footprint"].units == "s m-3" and file[f"{name}_footprint"].ndim == 3:
                yield f"footprint_{name}", partial(draw_footprint, file, name)
    if (file := files.get("stations.nc")) is not None:
        for name in names_before(file, "_mean_concentration"):
            yield f"stations_{name}", partial(draw_stations, file, name)

"""Waveform tomography: kernels, fits with their windows, the model and the misfit's descent."""

from functools import partial

import netCDF4
import numpy as np
from matplotlib.figure import Figure

from ..common import Pictures, Values, new_figure, values
from ..results import Folder
from .tomography import label_plainly
from .wave import spread

MOST_FITS = 10  # pairs of an event and a station
MAPS = 3


def find_pictures(folder: Folder) -> Pictures:
    run = folder.latest_run("gradient.nc", "fits.nc", "kernels.nc", shared="model.nc")
    if "fits.nc" in run and len(run["fits.nc"].dimensions["trace"]):
        yield "fits", partial(fits, run["fits.nc"])
    if "gradient.nc" in run and "illumination" in run["gradient.nc"].variables:
        file = run["gradient.nc"]
        fields = {name: values(file[name]) for name in ("dlnvp", "dlnvs", "dlnrho")}
        yield "kernels", partial(slices, file, fields, "Derivatives of the misfit", alike=False)
    if (model := run.get("model.nc")) is None:
        return
    if "kernels.nc" in run:
        yield "kernels", partial(one_kernel, run["kernels.nc"], model)
    yield "model", partial(changes, model)
    if "iterate" in model.dimensions:
        yield "descent", partial(descent, model)


def coordinates(file: netCDF4.Dataset, name: str) -> tuple[Values, str]:
    axis = values(file[name])
    return (axis / 1000, f"{name} (km)") if file[name].units == "m" else (axis, name)


def slices(file: netCDF4.Dataset, fields: dict[str, Values], title: str, *, alike: bool) -> Figure:
    """Maps through the depths where the first field is strong, and a section."""
    (z, z_label), (y, y_label), (x, x_label) = (
        coordinates(file, name) for name in file["illumination"].dimensions
    )
    size = np.nan_to_num(np.abs(next(iter(fields.values()))))
    above = np.cumsum(size.sum(axis=(1, 2)) + 1e-300)
    levels = np.unique(np.searchsorted(above / above[-1], (np.arange(MAPS) + 0.5) / MAPS))
    depths = z_label.startswith("depth")
    line = int(np.argmax(size.sum(axis=(0, 2))))
    limits = [float(np.nanpercentile(np.abs(field), 99.5)) or 1.0 for field in fields.values()]

    figure = new_figure(3.2 * (len(levels) + 1) + 1, 2.8 * len(fields) + 0.4)
    figure.suptitle(title)
    rows = figure.subplots(len(fields), len(levels) + 1, squeeze=False)
    for row, (label, field), own in zip(rows, fields.items(), limits, strict=True):
        limit = max(limits) if alike else own
        style = {"cmap": "RdBu", "vmin": -limit, "vmax": limit, "shading": "nearest"}
        for axes, k in zip(row, levels if depths else levels[::-1], strict=False):
            axes.pcolormesh(x, y, field[k], **style)
            axes.set(title=f"{z_label} = {z[k]:.4g}", xlabel=x_label, ylabel=y_label)
        mesh = row[-1].pcolormesh(x, z, field[:, line], **style)
        row[-1].set(title=f"{y_label} = {y[line]:.4g}", xlabel=x_label, ylabel=z_label)
        if depths:
            row[-1].invert_yaxis()
        figure.colorbar(mesh, ax=row, label=label)
    return figure


def changes(model: netCDF4.Dataset) -> Figure:
    names = {"checkerboard": "checkerboard (%)", "vs_change": "vs (%)", "vp_change": "vp (%)"}
    fields = {label: values(model[n]) for n, label in names.items() if n in model.variables}
    return slices(model, fields, "Changes from the starting model", alike=True)


def one_kernel(matrix: netCDF4.Dataset, model: netCDF4.Dataset) -> Figure:
    """The middle row of the matrix."""
    row = int(matrix.rows) // 2
    entries = np.flatnonzero(matrix["row"][:] == row)
    dense = np.zeros((2, *model["vp"].shape))
    columns = np.searchsorted(matrix["column_start"][:], entries, side="right") - 1
    dense.flat[columns] = matrix["value"][:][entries]
    fields = {"for ln vs (s)": dense[1], "for ln vp (s)": dense[0]}
    return slices(model, fields, f"The kernel of measurement {row + 1}", alike=True)


def fits(file: netCDF4.Dataset) -> Figure:
    def keys(prefix: str) -> list[tuple[str, ...]]:
        names = (file[prefix + name][:] for name in ("event", "station", "component"))
        return list(zip(*names, strict=True))

    traces = keys("trace_")
    pairs = list(dict.fromkeys(trace[:2] for trace in traces))
    pairs = [pairs[i] for i in spread(len(pairs), MOST_FITS)]
    components = [c for c in "ZRTEN" if any(trace[2] == c for trace in traces)]
    figure = new_figure(4.2 * len(components), 1 + 1.2 * len(pairs))
    grid = figure.subplots(len(pairs), len(components), sharex=True, sharey="row", squeeze=False)
    places = {
        (*pair, component): grid[i, j]
        for i, pair in enumerate(pairs)
        for j, component in enumerate(components)
    }
    lines = [("observed", "data", "black"), ("predicted", "prediction", "tab:red")]
    if "initial" in file.variables:
        lines = [("initial", "before", "tab:blue"), lines[0], ("predicted", "after", "tab:red")]
    handles = {}
    for t, trace in enumerate(traces):
        for name, label, colour in lines if trace in places else []:
            series = values(file[name][t])
            time = file["start"][t] + file["interval"][t] * np.arange(len(series))
            (handles[label],) = places[trace].plot(time, series, color=colour, linewidth=0.9)
    for key, begin, end in zip(keys(""), values(file["begin"]), values(file["end"]), strict=True):
        if key in places:
            handles["window"] = places[key].axvspan(begin, end, color="gold", alpha=0.2)
    for (event, station), row in zip(pairs, grid, strict=True):
        row[0].set_ylabel(f"{event}\n{station}")
        row[0].set_yticks([])
    for component, column in zip(components, grid.T, strict=True):
        column[0].set_title(component)
        column[-1].set_xlabel("time (s)")
    grid[0, -1].legend(handles.values(), handles.keys(), fontsize="x-small", ncol=2)
    return figure


def descent(model: netCDF4.Dataset) -> Figure:
    figure = new_figure(7, 4)
    axes = figure.subplots()
    bands = values(model["band"])
    steps = np.cumsum(values(model["iteration"]) > 0)
    for name, label, style in ("misfit", "fitted", "o-"), ("withheld_misfit", "withheld", "s--"):
        for band in np.unique(bands):
            misfits = values(model[name])[bands == band]
            if misfits[0] > 0:
                text = f"band {band:g}, {label} events"
                colour = f"C{int(band - 1) % 10}"
                axes.semilogy(
                    steps[bands == band], misfits / misfits[0], style, color=colour, label=text
                )
    axes.set(xlabel="iteration", ylabel="misfit over the band's first")
    label_plainly(axes.yaxis)
    axes.legend()
    return figure

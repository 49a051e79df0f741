"""Pictures of seiche-lsqr: convergence, the L-curve, and slices through the model."""

from functools import partial

import matplotlib
import netCDF4
import numpy as np
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import LogFormatter

from ..common import Pictures, Values, new_figure, values
from ..results import Folder

MOST_DEPTHS = 4


def find_pictures(folder: Folder) -> Pictures:
    run = folder.latest_run("solution.nc", "model.nc")
    if (solution := run.get("solution.nc")) is not None:
        yield "convergence", partial(convergence, solution)
        if np.count_nonzero(values(solution["misfit"]) * values(solution["roughness"])) > 1:
            yield "l_curve", partial(l_curve, solution)
    others = {"earthquake_result_version", "waveform_result_version"}
    if "model.nc" in run and not others & set(run["model.nc"].ncattrs()):
        yield "slices", partial(slices, run["model.nc"])


def label_plainly(*axes: Axis) -> None:
    """The usual labels of a logarithmic axis are typeset mathematics, which is switched off."""
    for axis in axes:
        axis.set_major_formatter("{x:g}")
        chooser = LogFormatter(minor_thresholds=(2, 0.4))
        chooser.set_axis(axis)
        chooser.set_locs()
        axis.set_minor_formatter(lambda x, _, chooser=chooser: f"{x:g}" if chooser(x) else "")


def convergence(solution: netCDF4.Dataset) -> Figure:
    figure = new_figure(10, 4)
    residual, gradient = figure.subplots(1, 2)
    weights = values(solution["weight"])
    colours = matplotlib.colormaps["viridis"](np.linspace(0, 0.9, len(weights)))
    for colour, k in zip(colours, np.argsort(weights), strict=True):
        label = f"{weights[k]:g}" + ("" if solution["converged"][k] else " (not converged)")
        for axes, name in (residual, "residual_history"), (gradient, "gradient_history"):
            history = values(solution[name][k])
            axes.semilogy(np.where(history > 0, history, np.nan), color=colour, label=label)
    residual.set(xlabel="iteration", ylabel="square root of the objective")
    gradient.set(xlabel="iteration", ylabel="relative gradient")
    label_plainly(residual.yaxis, gradient.yaxis)
    if len(weights) <= 12:
        gradient.legend(title="weight")
    return figure


def l_curve(solution: netCDF4.Dataset) -> Figure:
    figure = new_figure(6, 5)
    axes = figure.subplots()
    order = np.argsort(values(solution["weight"]))
    weights, misfit, roughness, corner = (
        values(solution[name])[order] for name in ("weight", "misfit", "roughness", "corner")
    )
    axes.loglog(misfit, roughness, "o-")
    for k in range(0, len(weights), len(weights) // 16 + 1):
        place = misfit[k], roughness[k]
        axes.annotate(f"{weights[k]:g}", place, xytext=(8, 6), textcoords="offset points")
    for k in np.flatnonzero(corner):
        label = f"corner, at weight {weights[k]:g}"
        axes.plot(misfit[k], roughness[k], "ro", markersize=14, fillstyle="none", label=label)
        axes.legend()
    axes.margins(0.1)
    label_plainly(axes.xaxis, axes.yaxis)
    axes.set(xlabel="misfit |Kx - d|", ylabel="roughness |Dx|", title="L-curve")
    return figure


def faces(model: netCDF4.Dataset, name: str) -> tuple[Values, str]:
    """The edges of the cells along an axis, and its label."""
    bounds = values(model[f"{name}_bounds"])
    edges = np.append(bounds[:, 0], bounds[-1, 1])
    return (edges / 1000, f"{name} (km)") if model[name].units == "m" else (edges, name)


def slices(model: netCDF4.Dataset) -> Figure:
    """Maps at several depths and a section, for the weight at the corner or else the middle one."""
    weights = values(model["weight"])
    corners = np.flatnonzero(values(model["corner"]))
    chosen = corners[0] if len(corners) else np.argsort(weights)[len(weights) // 2]
    hits = values(model["hits"])
    anomaly = np.where(hits > 0, values(model["velocity_anomaly"][chosen]), np.nan)
    (z, z_label), (y, y_label), (x, x_label) = (faces(model, d) for d in model["hits"].dimensions)

    fields = [("velocity anomaly (%)", anomaly, "RdBu")]
    limit = float(np.nanpercentile(np.abs(anomaly), 99.5)) or 1.0
    if "checkerboard" in model.variables:
        fields.append(("checkerboard (%)", values(model["checkerboard"]), "RdBu"))
        limit = float(np.max(fields[-1][1]))
    fields.append(("rays in a cell", np.where(hits > 0, hits, np.nan), "viridis"))
    crossed = np.flatnonzero(hits.any(axis=(1, 2)))
    shares = (np.arange(MOST_DEPTHS) + 0.5) / MOST_DEPTHS
    layers = np.unique(crossed[(shares * len(crossed)).astype(int)])
    line = int(np.argmax(np.nansum(anomaly**2, axis=(0, 2))))

    figure = new_figure(3.1 * (len(layers) + 1) + 1, 2.9 * len(fields))
    figure.suptitle(f"Weight {weights[chosen]:g}; no ray enters the grey cells")
    rows = figure.subplots(len(fields), len(layers) + 1, squeeze=False)
    for row, (label, field, colours) in zip(rows, fields, strict=True):
        low, high = (-limit, limit) if colours == "RdBu" else (0, hits.max())
        style = {"cmap": colours, "vmin": low, "vmax": high}
        for axes, k in zip(row, layers, strict=False):
            axes.pcolormesh(x, y, field[k], **style)
            axes.set(title=f"{z[k]:.4g} to {z[k + 1]:.4g} km deep", ylabel=y_label)
        mesh = row[-1].pcolormesh(x, z, field[:, line], **style)
        row[-1].set(title=f"{y_label} = {(y[line] + y[line + 1]) / 2:g}", ylabel=z_label)
        row[-1].invert_yaxis()
        for axes in row:
            axes.set(xlabel=x_label, facecolor="0.8")
        figure.colorbar(mesh, ax=row, label=label)
    return figure

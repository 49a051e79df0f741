"""The scores of a twin experiment of seiche-enkf or seiche-var."""

from pathlib import Path

import netCDF4
import numpy as np

from ..common import Pictures, new_figure, values

MOST_MARKERS = 100


def draw(folder: Path) -> Pictures:
    if not (folder / "twin.nc").exists():
        return
    figure = new_figure(8, 4)
    panel = figure.subplots()
    with netCDF4.Dataset(folder / "twin.nc") as scores:
        for name in ("free_run_rmse", "prior_rmse", "posterior_rmse", "posterior_spread"):
            if name not in scores.variables:
                continue
            series = values(scores[name])
            panel.plot(
                np.arange(len(series)) + 1,
                series,
                ".-" if len(series) <= MOST_MARKERS else "-",
                linewidth=0.7,
                label=f"{scores[name].long_name}: {series.mean():.3f}",
            )
    panel.set(xlabel="cycle after the spin-up", ylim=(0, None))
    panel.legend()
    yield "twin", figure

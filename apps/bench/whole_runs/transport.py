"""A plume and a surface pollutant on winds stored as ERA5's are."""

import multiprocessing
from dataclasses import dataclass
from pathlib import Path

import netCDF4
import numpy as np
from numpy.typing import NDArray

Values = NDArray[np.float64]

ABOUT: dict[str, str] = {
    "tiny": "2 tracers, ne 3, 5 levels, 1 day",
    "usual": "2 tracers, ne 13, 19 levels, 2 days",
    "large": "2 tracers, ne 21, 37 levels, 2.5 days",
    "reanalysis": "2 tracers, ne 60, 37 levels, 3 days of hourly quarter-degree winds (8 GB)",
}


@dataclass(frozen=True)
class Job:
    ne: int
    levels: int
    hours: int
    wind_degrees: float
    flux_degrees: float
    hours_apart: int = 6
    hours_in_a_file: int = 24
    method: str = "eulerian"


JOBS = {
    "tiny": Job(3, 5, 24, 10, 2),
    "usual": Job(13, 19, 48, 2.5, 0.25),
    "large": Job(21, 37, 60, 1.25, 0.1),
    "reanalysis": Job(60, 37, 72, 0.25, 0.1, 1, 1, "semi_lagrangian"),
}

RUN_FILE = """\
start = 2019-06-21T00:00:00
end_time_hours = {job.hours}
method = "{job.method}"

[grid]
ne = {job.ne}

[winds]
files = "winds_*.nc"

[[tracer]]
name = "so2"
lifetime_days = 14

[[tracer]]
name = "co"
initial = 1e-7
lifetime_days = 60

[[emission]]
tracer = "so2"
longitude = 153.25
latitude = 48.29
height = [8000, 14000]
rate = 2e4
start_hours = 3

[[emission]]
tracer = "co"
file = "inventory.nc"
variable = "co"

[output]
interval_hours = 12
precision = "single"
"""


def add_axis(file: netCDF4.Dataset, name: str, units: str, values: Values) -> None:
    file.createDimension(name, len(values))
    file.createVariable(name, "f8", name).units = units
    file[name][:] = values


def weather(lon: Values, lat: Values, levels: Values, hour: float) -> dict[str, Values]:
    """Jets with travelling waves and some divergence, over two mountain ranges."""
    lon, lat = np.meshgrid(np.radians(lon), np.radians(lat), sparse=True)
    phase = 5 * lon - hour / 15
    storms = np.cos(lat) ** 2 * np.sin(2 * lat) ** 2
    strength = (0.2 + 0.8 * np.exp(-(np.log(levels / 250) ** 2)))[:, None, None]
    overturning = np.multiply.outer(levels / 500 - 1, np.sin(4 * lat) * np.cos(lat))
    height = np.zeros_like(storms * phase)
    for x, y, peak in ((1.5, 0.57, 4500), (5.1, -0.35, 3000)):
        inland = np.sin(lat) * np.sin(y) + np.cos(lat) * np.cos(y) * np.cos(lon - x)
        height += peak * np.exp(60 * (inland - 1))
    return {
        "u": strength * (45 * np.sin(2 * lat) ** 2 + 25 * storms * np.sin(4 * lat) * np.sin(phase)),
        "v": strength * (35 * storms * np.cos(phase)) - 2 * overturning,
        "sp": (101300 + 2500 * storms * np.sin(phase)) * np.exp(-height / 8000),
    }


def write_winds(job: Job, folder: Path, hours: Values) -> None:
    """One packed, compressed file, from north to south."""
    random = np.random.default_rng(int(hours[0]))
    lon = np.arange(0, 360, job.wind_degrees, dtype=float)
    lat = np.arange(90, -90.1, -job.wind_degrees, dtype=float)
    levels = np.round(10 + 990 * np.linspace(0, 1, job.levels) ** 1.3)
    with netCDF4.Dataset(folder / f"winds_{hours[0]:03.0f}.nc", "w") as file:
        add_axis(file, "time", "hours since 2019-06-21", hours)
        add_axis(file, "level", "millibars", levels)
        add_axis(file, "latitude", "degrees_north", lat)
        add_axis(file, "longitude", "degrees_east", lon)
        records = [weather(lon, lat, levels, hour) for hour in hours]
        for name in ("u", "v", "sp"):
            field = np.array([record[name] for record in records], dtype=np.float32)
            field += random.random(field.shape, np.float32) - 0.5
            vertical = () if name == "sp" else ("level",)
            axes = ("time", *vertical, "latitude", "longitude")
            variable = file.createVariable(name, "i2", axes, zlib=True, complevel=1)
            variable.units = "Pa" if name == "sp" else "m s**-1"
            variable.scale_factor = scale = float(np.ptp(field)) / 65000
            variable.add_offset = offset = float(field.max() + field.min()) / 2
            variable.set_auto_maskandscale(False)
            field -= offset
            field /= scale
            variable[:] = np.rint(field, out=field).astype(np.int16)


def write_inventory(job: Job, folder: Path, random: np.random.Generator) -> None:
    """Daily fluxes over Europe, nothing over its seas."""
    lon = np.arange(-30, 60, job.flux_degrees, dtype=float)
    lat = np.arange(30, 72, job.flux_degrees, dtype=float)
    days = np.arange(job.hours // 24 + 1, dtype=float)
    land = np.add.outer(np.sin(lat / 3), np.cos(lon / 5)) > -0.5
    with netCDF4.Dataset(folder / "inventory.nc", "w") as file:
        add_axis(file, "time", "days since 2019-06-21", days)
        add_axis(file, "lat", "degrees_north", lat)
        add_axis(file, "lon", "degrees_east", lon)
        variable = file.createVariable("co", "f4", ("time", "lat", "lon"), zlib=True, complevel=1)
        variable.units = "kg m-2 s-1"
        variable[:] = 1e-11 * land * random.lognormal(0, 1.5, variable.shape)


def write_case(size: str, folder: Path) -> None:
    job = JOBS[size]
    hours = np.arange(0, job.hours + 1, job.hours_apart, dtype=float)
    files = hours // job.hours_in_a_file
    with multiprocessing.get_context("fork").Pool() as pool:
        pool.starmap(write_winds, [(job, folder, hours[files == i]) for i in np.unique(files)], 1)
    write_inventory(job, folder, np.random.default_rng(2019))
    (folder / "run.toml").write_text(RUN_FILE.format(job=job))

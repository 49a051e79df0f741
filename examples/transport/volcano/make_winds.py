"""Writes this example's winds: two jets with travelling waves, over a mountain in Greenland.

The files are laid out as ERA5's are: packed, north to south, on pressure levels, several in a row.
A further one has the temperature, a boundary layer that follows the sun, and rain in the troughs.
"""

from pathlib import Path

import netCDF4
import numpy as np
from numpy.typing import NDArray

Values = NDArray[np.float64]

LONGITUDES = np.arange(0.0, 360, 6)
LATITUDES = np.arange(90.0, -91, -6)
LEVELS = np.array([100.0, 200, 300, 400, 550, 700, 850, 1000])  # hPa


def weather(day: float) -> tuple[Values, Values, Values]:
    """Eastward and northward wind in m/s, and surface pressure in Pa."""
    lon, lat = np.meshgrid(np.radians(LONGITUDES), np.radians(LATITUDES))
    phase = 4 * (lon - 0.17 * day) + 2.6
    envelope = np.cos(lat) ** 3 * np.sin(lat) ** 6
    envelope_slope = np.sin(lat) ** 5 * np.cos(lat) ** 2 * (6 - 9 * np.sin(lat) ** 2)
    # The waves come from the stream function 90 a envelope sin(phase).
    u = 38 * np.sin(2 * lat) ** 2 * np.abs(np.sin(lat)) - 90 * envelope_slope * np.sin(phase)
    v = 90 * 4 * np.cos(lat) ** 2 * np.sin(lat) ** 6 * np.cos(phase)
    strength = (0.2 + 0.8 * np.exp(-(np.log(LEVELS / 250) ** 2)))[:, None, None]
    inland = np.sin(lat) * np.sin(1.27) + np.cos(lat) * np.cos(1.27) * np.cos(lon + 0.7)
    height = 2500 * np.exp(150 * (inland - 1))
    pressure = (101300 + 15000 * envelope * np.sin(phase)) * np.exp(-height / 8000)
    return strength * u, strength * v, pressure


def column_weather(day: float) -> tuple[Values, Values, Values]:
    """Temperature in K; the boundary layer's height and the last hour's precipitation in m."""
    lon, lat = np.meshgrid(np.radians(LONGITUDES), np.radians(LATITUDES))
    ground = 258 + 42 * np.cos(lat) ** 2
    temperature = np.maximum(ground * (LEVELS[:, None, None] / 1000) ** 0.19, 215)
    sun = np.maximum(-np.cos(lon + 2 * np.pi * day), 0)
    front = np.maximum(np.cos(4 * (lon - 0.17 * day) + 2.6) - 0.6, 0) * np.sin(2 * lat) ** 2
    return temperature, 900 + 1200 * np.cos(lat) * sun, 2e-3 * front


# Each variable's units, and the step in which it is packed.
WINDS = {"u": ("m s**-1", 0.1), "v": ("m s**-1", 0.1), "sp": ("Pa", 2.0)}
COLUMNS = {"t": ("K", 0.25), "blh": ("m", 25.0), "tp": ("m", 2e-5)}


def write(path: Path, days: list[float], variables: dict[str, tuple[str, float]]) -> None:
    with netCDF4.Dataset(path, "w") as file:
        for name, units, values in (
            ("time", "hours since 2010-04-14", 24.0 * np.array(days)),
            ("level", "millibars", LEVELS),
            ("latitude", "degrees_north", LATITUDES),
            ("longitude", "degrees_east", LONGITUDES),
        ):
            file.createDimension(name, len(values))
            file.createVariable(name, "f4", name).units = units
            file[name][:] = values
        compute = weather if variables is WINDS else column_weather
        fields = zip(*(compute(day) for day in days), strict=True)
        for (name, (units, step)), records in zip(variables.items(), fields, strict=True):
            field = np.array(records)
            levels = ("level",) if field.ndim == 4 else ()
            dimensions = ("time", *levels, "latitude", "longitude")
            variable = file.createVariable(name, "i2", dimensions, zlib=True)
            variable.units = units
            variable.scale_factor = step
            variable.add_offset = float(np.round(field.mean()))
            variable[:] = field
        if variables is COLUMNS:
            file.history = "made up, in the form of grib_to_netcdf's files"


if __name__ == "__main__":
    write(Path(__file__).with_name("winds_20100414.nc"), [0, 1, 2], WINDS)
    write(Path(__file__).with_name("winds_20100417.nc"), [3, 4], WINDS)
    write(Path(__file__).with_name("weather.nc"), [hour / 24 for hour in range(0, 97, 6)], COLUMNS)

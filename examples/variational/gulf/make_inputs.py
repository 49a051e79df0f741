#!/usr/bin/python3
"""Writes background.nc and profiles.csv: an invented gulf whose model misses two eddies."""

import csv
from pathlib import Path

import netCDF4
import numpy as np

FOLDER = Path(__file__).parent
LON = np.arange(-10, 8, 0.5)
LAT = np.arange(36, 48, 0.5)
DEPTH = np.array([5.0, 25, 60, 120, 250, 500])
FLOATS = 40


def main() -> None:
    depth, lat, lon = np.meshgrid(DEPTH, LAT, LON, indexing="ij")

    def bump(east: float, north: float, width: float, height: float) -> np.ndarray:
        return np.asarray(np.exp(-(((lon - east) / width) ** 2) - ((lat - north) / height) ** 2))

    # The floor rises to a coast in the east, and to a peninsula that reaches in from the north.
    floor = 900 * np.tanh((6.5 + np.sin(lat) - lon) / 3) - 1500 * bump(-1, 48, 1.2, 7)
    land = depth > floor
    warmth = (11 - 0.4 * (lat - 36)) * np.exp(-depth / 200)
    background = {"temp": 7 + warmth, "salt": 35.2 + 0.08 * warmth}
    eddies = (1.5 * bump(-5, 43, 2.5, 2) - bump(2, 39.5, 2.5, 2)) * np.exp(-depth / 300)
    truth = {"temp": background["temp"] + eddies, "salt": background["salt"] + 0.12 * eddies}

    with netCDF4.Dataset(FOLDER / "background.nc", "w", format="NETCDF3_CLASSIC") as file:
        for name, values, units in [
            ("time", np.zeros(1), "days since 2020-06-01"),
            ("depth", DEPTH, "m"),
            ("lat", LAT, "degrees_north"),
            ("lon", LON, "degrees_east"),
        ]:
            file.createDimension(name, len(values))
            file.createVariable(name, "f8", name)[:] = values
            file[name].units = units
        file["depth"].positive = "down"
        for name, meaning, units in [("temp", "temperature", "degC"), ("salt", "salinity", "psu")]:
            variable = file.createVariable(name, "f4", tuple(file.dimensions), fill_value=-999)
            variable.setncatts({"standard_name": f"sea_water_{meaning}", "units": units})
            variable[0] = np.ma.masked_where(land, background[name])

    random = np.random.default_rng(1)
    with (FOLDER / "profiles.csv").open("w", newline="") as output:
        table = csv.writer(output, lineterminator="\n")
        table.writerow(["type", "lon", "lat", "depth", "value", "error"])
        for j, i in random.choice(np.argwhere(~land[2]), FLOATS, replace=False):
            for k in np.flatnonzero(~land[:, j, i]):
                for name, error in [("temp", 0.2), ("salt", 0.03)]:
                    value = f"{truth[name][k, j, i] + random.normal(0, error):.3f}"
                    table.writerow([name, LON[i], LAT[j], DEPTH[k], value, error])


if __name__ == "__main__":
    main()

#!/usr/bin/python3
"""Writes the NetCDF files and profiles.csv: an invented gulf whose model misses two eddies."""

import csv
from pathlib import Path
from typing import Any

import netCDF4
import numpy as np
from numpy.typing import NDArray

FOLDER = Path(__file__).parent
LON = np.arange(-10, 8, 0.5)
LAT = np.arange(36, 48, 0.5)
DEPTH = np.array([5.0, 25, 60, 120, 250, 500])
FLOATS = 40


def write_states(file_name: str, states: list[dict[str, NDArray[Any]]], land: NDArray[Any]) -> None:
    with netCDF4.Dataset(FOLDER / file_name, "w", format="NETCDF3_CLASSIC") as file:
        for name, values, units in [
            ("time", np.arange(len(states)), "days since 2020-06-01"),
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
            for record, state in enumerate(states):
                variable[record] = np.where(land, -999, state[name])


def main() -> None:
    depth, lat, lon = np.meshgrid(DEPTH, LAT, LON, indexing="ij")

    def bump(east: float, north: float, width: float, height: float) -> NDArray[Any]:
        return np.asarray(np.exp(-(((lon - east) / width) ** 2) - ((lat - north) / height) ** 2))

    # The floor rises to a coast in the east, and to a peninsula that reaches in from the north.
    floor = 900 * np.tanh((6.5 + np.sin(lat) - lon) / 3) - 1500 * bump(-1, 48, 1.2, 7)
    land = depth > floor
    warmth = (11 - 0.4 * (lat - 36)) * np.exp(-depth / 200)
    background = {"temp": 7 + warmth, "salt": 35.2 + 0.08 * warmth}
    eddies = (1.5 * bump(-5, 43, 2.5, 2) - bump(2, 39.5, 2.5, 2)) * np.exp(-depth / 300)
    truth = {"temp": background["temp"] + eddies, "salt": background["salt"] + 0.12 * eddies}

    write_states("background.nc", [background], land)

    # A history in which eddies of several depths come and go, for eofs.toml.
    history = []
    for day in range(3):
        warming = 0.8 * np.sin(lon + 2 * day) * np.exp(-depth / 300)
        warming += 0.4 * np.cos(lat + 4 * day) * np.exp(-depth / 50)
        saltier = 0.1 * warming + 0.03 * np.sin(lon - lat + day)
        history.append({"temp": background["temp"] + warming, "salt": background["salt"] + saltier})
    write_states("history.nc", history, land)

    random = np.random.default_rng(1)
    with (FOLDER / "profiles.csv").open("w", newline="") as output:
        table = csv.writer(output, lineterminator="\n")
        table.writerow(["type", "lon", "lat", "depth", "value", "error"])
        for j, i in random.choice(np.argwhere(~land[2]), FLOATS, replace=False):
            for k in np.flatnonzero(~land[:, j, i]):
                for name, error in [("temp", 0.1), ("salt", 0.02)]:
                    value = f"{truth[name][k, j, i] + random.normal(0, error):.3f}"
                    table.writerow([name, LON[i], LAT[j], DEPTH[k], value, error])


if __name__ == "__main__":
    main()

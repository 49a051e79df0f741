"""seiche-var: a regional ocean with coasts, profiles in a table, and a gridded SST product."""

from pathlib import Path

import netCDF4
import numpy as np
from numpy.typing import NDArray

Values = NDArray[np.float64]

# Longitudes, latitudes, levels and profiles.
SIZES = {"tiny": (37, 29, 7, 12), "usual": (331, 223, 31, 400), "large": (1051, 703, 31, 4000)}
ABOUT = {
    size: f"{x} x {y} x {z} with land, T and S; {profiles} profiles and SST"
    for size, (x, y, z, profiles) in SIZES.items()
}
SPACING = 1 / 12  # degrees
SST_STRIDE = 4  # cells

RUN = """\
[background]
file = "background.nc"

[variables]
thetao.sigma = { levels = [0, 300, 2000], values = [0.8, 0.5, 0.1] }
so.sigma = { levels = [0, 300, 2000], values = [0.15, 0.08, 0.02] }

[correlation]
horizontal_length_km = 35
vertical_length = { levels = [0, 2000], values = [40, 400] }

[observations]
files = ["profiles.csv", "sst.nc"]
"""


def floor_depth(lon: Values, lat: Values) -> Values:
    """Negative on land, which covers about a fifth."""
    waves = np.sin(0.9 * lon + np.cos(0.7 * lat)) + np.cos(1.1 * lat) + 0.3 * np.sin(3 * lon + lat)
    return np.asarray(2600 * np.tanh(waves + 0.95))


def temperature(lat: Values, depth: Values) -> Values:
    return np.asarray(4 + (24 - 0.3 * lat) * np.exp(-depth / 500))


def eddies(lon: Values, lat: Values, depth: Values) -> Values:
    """What the background misses."""
    return np.asarray(np.sin(4 * lon) * np.cos(5 * lat) * np.exp(-depth / 600))


def add_axes(file: netCDF4.Dataset, **axes: Values) -> None:
    units = {
        "time": "days since 2021-03-01",
        "depth": "m",
        "latitude": "degrees_north",
        "longitude": "degrees_east",
    }
    for name, values in axes.items():
        file.createDimension(name, len(values))
        file.createVariable(name, "f8", name)[:] = values
        file[name].units = units[name]


def write_background(path: Path, lon: Values, lat: Values, depth: Values) -> None:
    x, y = np.meshgrid(lon, lat)
    land = depth[:, None, None] > floor_depth(x, y)
    heat = temperature(y, depth[:, None, None]) + 0.1 * np.sin(2 * x + y)
    with netCDF4.Dataset(path, "w") as file:
        add_axes(file, time=np.zeros(1), depth=depth, latitude=lat, longitude=lon)
        file["depth"].positive = "down"
        for name, meaning, units, field in [
            ("thetao", "potential_temperature", "degrees_C", heat),
            ("so", "salinity", "1e-3", 34.5 + 0.08 * heat),
        ]:
            variable = file.createVariable(
                name, "f4", tuple(file.dimensions), zlib=True, complevel=1, fill_value=1e20
            )
            variable.setncatts({"standard_name": f"sea_water_{meaning}", "units": units})
            variable[0] = np.where(land, 1e20, field)


def write_profiles(path: Path, lon: Values, lat: Values, count: int) -> None:
    random = np.random.default_rng(1)
    with path.open("w") as table:
        table.write("type,lon,lat,depth,value,error\n")
        for x, y in random.uniform([lon[0], lat[0]], [lon[-1], lat[-1]], (count, 2)):
            depth = np.sort(2000 * random.uniform(size=40) ** 2)
            warming = eddies(x, y, depth)
            heat = temperature(y, depth) + warming
            for name, values, error in [("TEMP", heat, 0.2), ("PSAL", 34.5 + 0.08 * heat, 0.03)]:
                noisy = values + random.normal(0, error, len(depth))
                table.writelines(
                    f"{name},{x:.4f},{y:.4f},{z:.1f},{value:.3f},{error}\n"
                    for z, value in zip(depth, noisy, strict=True)
                )


def write_sst(path: Path, lon: Values, lat: Values) -> None:
    x, y = np.meshgrid(lon, lat)
    surface = np.zeros_like(x)
    noise = np.random.default_rng(2).normal(0, 0.3, x.shape)
    hidden = (floor_depth(x, y) < 0) | (np.sin(1.3 * x - y) > 0.6)  # land and cloud
    with netCDF4.Dataset(path, "w") as file:
        add_axes(file, time=np.zeros(1), latitude=lat, longitude=lon)
        sst = file.createVariable("sst", "i2", tuple(file.dimensions), zlib=True, fill_value=-32768)
        sst.setncatts({"standard_name": "sea_surface_temperature", "units": "kelvin"})
        sst.setncatts({"scale_factor": 0.01, "add_offset": 273.15})
        celsius = temperature(y, surface) + eddies(x, y, surface) + noise
        sst.set_auto_maskandscale(False)
        sst[0] = np.where(hidden, -32768, np.round(100 * celsius))


def write_case(size: str, folder: Path) -> None:
    columns, rows, levels, profiles = SIZES[size]
    lon, lat = -40 + SPACING * np.arange(columns), 15 + SPACING * np.arange(rows)
    write_background(
        folder / "background.nc", lon, lat, 1 + 2400 * np.linspace(0, 1, levels) ** 2.5
    )
    write_profiles(folder / "profiles.csv", lon, lat, profiles)
    write_sst(folder / "sst.nc", lon[::SST_STRIDE] + 0.02, lat[::SST_STRIDE] + 0.02)
    (folder / "run.toml").write_text(RUN)

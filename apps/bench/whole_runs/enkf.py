"""seiche-enkf: a regional ocean on a curvilinear grid, with land, in compressed single precision.

Floats' profiles come as a DART sequence, and satellite tracks as a table. The half-width shrinks
with the cells, so that the work grows as the files do.
"""

from dataclasses import dataclass
from pathlib import Path

import netCDF4
import numpy as np
from numpy.typing import NDArray

Values = NDArray[np.float64]


@dataclass(frozen=True)
class Size:
    members: int
    levels: int
    rows: int
    width: int
    profiles: int
    track_points: int
    half_width_km: float


SIZES = {
    "tiny": Size(9, 5, 13, 19, 6, 60, 900),
    "usual": Size(31, 19, 83, 121, 500, 20_000, 250),
    "large": Size(31, 19, 263, 383, 5_000, 200_000, 79),
}
ABOUT: dict[str, str] = {
    name: f"{s.members} compressed members of {s.levels} x {s.rows} x {s.width}, "
    f"{2 * s.profiles * s.levels + s.track_points:,} observations"
    for name, s in SIZES.items()
}
FILL = np.float32(1e20)
DAY = 153_127  # 1 April 2020, counted from 1601

RUN_FILE = """method = "eakf"

[ensemble]
files = "prior/member_*.nc"
variables = ["temp", "salt", "ssh"]

[observations]
files = ["obs_seq.out", "tracks.csv"]
assimilate = {{ FLOAT_TEMPERATURE = "temp", FLOAT_SALINITY = "salt", SST = "temp", SSH = "ssh" }}
window_hours = 24

[localization]
half_width_km = {half_width_km}
vertical_half_width = 300

[inflation]
kind = "adaptive"
"""


def place(u: Values, v: Values) -> tuple[Values, Values]:
    """Longitude and latitude of a point of the unit square."""
    return -70 + 55 * u + 6 * v + 2 * np.sin(3 * v), 15 + 35 * v + 4 * np.sin(3 * u)


def temperature(v: Values, depth: Values) -> Values:
    return np.asarray(3 + (24 - 15 * v) * np.exp(-depth / 700))


def salinity(v: Values, depth: Values) -> Values:
    return np.asarray(34.8 + (1.5 - v) * np.exp(-depth / 500))


def eddies(random: np.random.Generator, size: Size) -> Values:
    """A field of unit variance whose features are some cells across."""

    def waves(count: int) -> Values:
        phase = random.uniform(0.05, 0.4, (6, 1)) * np.arange(count) + random.uniform(0, 7, (6, 1))
        return np.asarray(np.cos(phase))

    return np.asarray(waves(size.rows).T @ waves(size.width) / 1.5**0.5)


def write_members(size: Size, depths: Values, folder: Path) -> None:
    random = np.random.default_rng(1)
    u, v = np.meshgrid(np.linspace(0, 1, size.width), np.linspace(0, 1, size.rows))
    z = depths[:, None, None]
    land = z > 9000 * (u - 0.45 * v**2 - 0.05 * np.sin(17 * v)) * (1.05 - u) * 4
    decay = np.exp(-z / 600)
    climate = {"temp": temperature(v, z), "salt": salinity(v, z)}
    (folder / "prior").mkdir(exist_ok=True)
    for member in range(size.members):
        surface, deep = eddies(random, size), eddies(random, size)
        anomaly = decay * surface + 0.3 * (1 - decay) * deep
        fields = {
            "temp": ("degC", np.where(land, FILL, climate["temp"] + 0.8 * anomaly)),
            "salt": ("psu", np.where(land, FILL, climate["salt"] + 0.1 * (anomaly + decay * deep))),
            "ssh": ("m", np.where(land[0], FILL, 0.08 * surface)),
        }
        with netCDF4.Dataset(folder / f"prior/member_{member + 1:03}.nc", "w") as file:
            for name, length in (
                ("time", None),
                ("depth", size.levels),
                *zip("yx", u.shape, strict=True),
            ):
                file.createDimension(name, length)
            file.createVariable("time", "f8", ["time"]).units = "days since 2020-04-01"
            file["time"][0] = 0
            file.createVariable("depth", "f8", ["depth"]).units = "m"
            file["depth"][:] = depths
            for name, units, values in zip(
                ("lon", "lat"), ("east", "north"), place(u, v), strict=True
            ):
                file.createVariable(name, "f4", ["y", "x"]).units = f"degrees_{units}"
                file[name][:] = values
            for name, (units, values) in fields.items():
                axes = ["time", *["depth", "y", "x"][-values.ndim :]]
                variable = file.createVariable(
                    name, "f4", axes, zlib=True, complevel=1, fill_value=FILL
                )
                variable.setncatts({"units": units, "coordinates": "lon lat"})
                variable[0] = values


def write_profiles(size: Size, depths: Values, path: Path) -> None:
    random = np.random.default_rng(2)
    shape = (size.profiles, size.levels, 2)
    u, v = (np.broadcast_to(random.random((size.profiles, 1, 1)), shape) for _ in "uv")
    z = np.broadcast_to(
        np.sort(random.uniform(2, depths[-1] ** 0.5, (*shape[:2], 1)), 1) ** 2, shape
    )
    salt = np.broadcast_to([False, True], shape)
    error = np.where(salt, 0.05, 0.4)
    value = np.where(salt, salinity(v, z), temperature(v, z)) + error * random.normal(size=shape)
    columns = (value, *np.radians(place(u, v)) % (2 * np.pi), z, 1 + salt, error**2)
    count = value.size
    with path.open("w") as file:
        file.write(
            " obs_sequence\nobs_type_definitions\n 2\n 1 FLOAT_TEMPERATURE\n 2 FLOAT_SALINITY\n"
            f" num_copies: 1 num_qc: 1\n num_obs: {count} max_num_obs: {count}\n"
            f"observation\nData QC\n first: 1 last: {count}\n"
        )
        rows = zip(*(column.ravel().tolist() for column in columns), strict=True)
        for key, (observed, lon, lat, depth, kind, variance) in enumerate(rows, start=1):
            file.write(
                f" OBS {key:12}\n {observed:24.16f}\n   0.0000000000000000\n"
                f" {key - 1 or -1:11} {key + 1 if key < count else -1:11}          -1\n"
                f"obdef\nloc3d\n {lon:24.16f} {lat:24.16f} {depth:24.16f}     3\n"
                f"kind\n {kind:11}\n     0 {DAY:10}\n {variance:24.16E}\n"
            )


def write_tracks(size: Size, path: Path) -> None:
    random = np.random.default_rng(3)
    along = np.linspace(0, size.track_points**0.5 / 3, size.track_points)
    u, v = (along * 0.618 + 0.1 * random.random(along.size)) % 1, along % 1
    sst = np.arange(along.size) % 2 == 0
    error = np.where(sst, 0.5, 0.04)
    value = sst * temperature(v, 0 * v) + error * random.normal(size=along.size)
    rows = zip(*(column.tolist() for column in (sst, *place(u, v), value, error)), strict=True)
    with path.open("w") as file:
        file.write("type,time,lon,lat,surface,value,error\n")
        for n, (is_sst, lon, lat, observed, sd) in enumerate(rows):
            file.write(
                f"{'SST' if is_sst else 'SSH'},2020-04-01 {n % 12:02}:{n % 60:02},"
                f"{lon:.4f},{lat:.4f},1,{observed:.4f},{sd}\n"
            )


def write_case(size: str, folder: Path) -> None:
    chosen = SIZES[size]
    depths = 2 + 2000 * np.linspace(0, 1, chosen.levels) ** 2
    folder.mkdir(parents=True, exist_ok=True)
    write_members(chosen, depths, folder)
    write_profiles(chosen, depths, folder / "obs_seq.out")
    write_tracks(chosen, folder / "tracks.csv")
    (folder / "run.toml").write_text(RUN_FILE.format(half_width_km=chosen.half_width_km))

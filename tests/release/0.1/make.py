"""Made the stored files in this folder: make.py BIN, where BIN holds release 0.1's executables."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import netCDF4
import numpy as np

BIN = Path(sys.argv[1]).resolve()
os.chdir(Path(__file__).parent)
random = np.random.default_rng(1)
UNITS = {
    "time": "days since 2010-01-01",
    "level": "hPa",
    "lat": "degrees_north",
    "lon": "degrees_east",
}
GLOBE = {"lat": np.arange(-75, 90, 30), "lon": np.arange(0, 360, 45)}


def write(path, axes, **variables):
    """Each variable is noise: its dimensions, units, mean and spread."""
    with netCDF4.Dataset(path, "w", format="NETCDF3_CLASSIC") as file:
        for name, values in axes.items():
            file.createDimension(name, len(values))
            file.createVariable(name, "f8", name).units = UNITS.get(name, "m")
            file[name][:] = values
        for name, (dimensions, units, mean, spread) in variables.items():
            variable = file.createVariable(name, "f4", dimensions.split())
            variable.units = units
            variable[:] = mean + spread * random.uniform(-1, 1, variable.shape)


def seiche(folder, name, *arguments, status=0):
    done = subprocess.run([BIN / f"seiche-{name}", *arguments], cwd=folder)
    assert done.returncode == status


x, y = 1000 * np.arange(9), 1000 * np.arange(6)
write(
    "water/state.nc",
    {"y": y + 500, "y_face": y, "x": x + 500, "x_face": x},
    h=("y x", "m", 100, 1),
    u=("y x_face", "m/s", 0, 0.1),
    v=("y_face x", "m/s", 0, 0.1),
)
for number, days in enumerate([[0, 0.5, 1], [1.5, 2]], 1):
    write(
        f"transport/winds_{number}.nc",
        {"time": days, "level": [400, 800], **GLOBE},
        u=("time level lat lon", "m/s", 20, 5),
        v=("time level lat lon", "m/s", 0, 5),
        sp=("time lat lon", "Pa", 1e5, 100),
    )
flux = ("time lat lon", "kg m-2 s-1", 2e-11, 1e-11)
write("transport/flux.nc", {"time": [0, 0.5, 1, 1.5], **GLOBE}, flux=flux)
for member in range(1, 6):
    temp = ("depth lat lon", "degC", 15, 1)
    write(f"enkf/member_{member}.nc", {"depth": [0, 50, 100], **GLOBE}, temp=temp)
write(
    "atmos_file/state.nc",
    {"z": y + 500, "z_face": y, "y": [500], "y_face": [0], "x": x + 500, "x_face": x},
    terrain=("y x", "m", 0, 0),
    density=("z y x", "kg m-3", 1.14 * 0.9 ** np.arange(6)[:, None, None], 0),
    theta=("z y x", "K", 300 + 0.004 * y[:, None, None], 0),
    u=("z y x_face", "m/s", 0.003 * y[:, None, None], 0),
    v=("z y_face x", "m/s", 0, 0),
    w=("z_face y x", "m/s", 0, 0),
)

for folder in ("wave", "atmos", "atmos_file", "water", "transport"):
    name = "atmos" if folder in ("water", "atmos_file") else folder
    seiche(folder, name, "run", "run.toml", "--output", "result")
    shutil.rmtree(f"{folder}/result/checkpoints")
    # A folder in the way of the second checkpoint stops the run there.
    obstacle = Path(folder, "stopped/checkpoints/checkpoint_000002.nc.partial")
    obstacle.mkdir(parents=True)
    seiche(folder, name, "run", "run.toml", "--output", "stopped", status=2)
    obstacle.rmdir()
shutil.rmtree("wave/result/snapshots")
os.remove("wave/result/surface.xdmf")

seiche("enkf", "enkf", "run", "run.toml", "--output", "result")
for member in Path("enkf/result").glob("member_*.nc"):
    member.unlink()
seiche("var", "var", "eofs", "eofs.toml", "--output", "result")
seiche("var", "var", "run", "run.toml", "--output", "result")
seiche("lsqr", "lsqr", "convert", "kernel.mtx", "kernel.nc")
seiche("lsqr", "lsqr", "run", "run.toml", "--output", "result")

"""Writes small run files, runs them and reads their seismograms."""

import itertools
from types import SimpleNamespace

import netCDF4
import pytest

BOX = """
[mesh.box]
x = [-2000, 2000]
y = [-2000, 2000]
z = [-3000, 0]
interfaces = [-300]
spacing = 900
"""
ROCK = "[[material]]\nvp = 6000\nvs = 3464\ndensity = 2700\n"
SOURCE = """
[[source]]
position = [130, 70, -1500]
moment_tensor = { xy = 1e15, zz = 3e14 }
moment_rate = { kind = "gaussian", sigma = 0.2, t0 = 0.8 }
"""
RECEIVERS = "[receivers]\ninterval = 0.02\npoints = { A = [900, 600, 0], B = [-800, 0, -700] }\n"


@pytest.fixture
def wave(seiche, tmp_path):
    """Runs a run file whose sections default to a small box. Returns its text, folder and data."""
    numbers = itertools.count()

    def run(*settings, command="run", output=None, top="", extra="", order=3, **options):
        parts = {"mesh": BOX, "material": ROCK, "source": SOURCE, "receivers": RECEIVERS}
        text = "".join(options.pop(name, default) for name, default in parts.items())
        first = f"order = {order}" if order else ""
        (tmp_path / "run.toml").write_text(f"{first}\nend_time = 1.5\n{top}\n{text}{extra}")
        folder = tmp_path / (output or f"output{next(numbers)}")
        overrides = [word for setting in settings for word in ("--set", setting)]
        done = seiche("wave", command, tmp_path / "run.toml", "-o", folder, *overrides, **options)

        def read(name="receivers.nc"):
            with netCDF4.Dataset(folder / name) as file:
                file.set_auto_mask(False)
                return {key: variable[...] for key, variable in file.variables.items()}

        return SimpleNamespace(text=done.stdout + done.stderr, folder=folder, read=read)

    return run

"""Small wind archives whose trajectories are known, stored in the ways that centres store them."""

import netCDF4
import numpy as np
import pytest

RADIUS = 6371220.0
PRESSURES = np.array([5e3, 2e4, 5e4, 8e4, 1e5])
TILT = 0.8
SPEED = 2 * np.pi * RADIUS / (8 * 86400)


class Archive:
    """Solid-body rotation about a tilted axis, once in eight days, with optional weather on top."""

    tilt, speed, radius = TILT, SPEED, RADIUS

    def __init__(self, folder):
        self.folder = folder

    @staticmethod
    def surface_pressure(lon, lat, hour, weather):
        mountain = 3e4 * np.exp(-8 * (1 - np.cos(lat) * np.cos(lon - 2)))
        wave = 1500 * np.cos(lat) ** 3 * np.sin(3 * lon - hour / 12)
        return 1e5 + weather * (wave - mountain)

    def fields(self, lon, lat, hour, weather):
        lon, lat = np.meshgrid(np.radians(lon), np.radians(lat))
        u = SPEED * (np.cos(lat) * np.cos(TILT) + np.sin(lat) * np.cos(lon) * np.sin(TILT))
        v = -SPEED * np.sin(lon) * np.sin(TILT)
        gust = np.multiply.outer(PRESSURES / 1e4, np.cos(lat) ** 2 * np.sin(2 * lon + hour / 9))
        pressure = self.surface_pressure(lon, lat, hour, weather)
        return {"u": u + weather * gust, "v": v - weather * gust, "ps": pressure}

    def write(self, name="winds.nc", hours=(0, 12, 24, 36, 48), weather=0, **style):
        lon = style.get("lon", np.arange(0.0, 360, 5))
        lat = style.get("lat", np.arange(-90.0, 91, 5))
        order = slice(None, None, -1 if style.get("upside_down") else 1)
        records = [self.fields(lon, lat, hour, weather) for hour in hours]
        with netCDF4.Dataset(self.folder / name, "w") as file:
            for axis, units, values in (
                ("time", "hours since 2001-02-28", hours),
                ("lev", "hPa", PRESSURES[order] / 100),
                ("lat", "degrees_north", lat),
                ("lon", "degrees_east", lon),
            ):
                file.createDimension(axis, len(values))
                file.createVariable(axis, "f8", axis).units = units
                file[axis][:] = values
            file["time"].calendar = style.get("calendar", "standard")
            for key, stored in style.get("names", {"u": "u", "v": "v", "ps": "ps"}).items():
                field = np.array([record[key] for record in records])
                axes = ("time", "lat", "lon") if key == "ps" else ("time", "lev", "lat", "lon")
                variable = file.createVariable(stored, "i2" if style.get("packed") else "f8", axes)
                variable.units = "Pa" if key == "ps" else "m s**-1"
                if style.get("packed"):
                    variable.scale_factor = np.ptp(field) / 60000
                    variable.add_offset = (field.max() + field.min()) / 2
                variable[:] = field if key == "ps" else field[:, order]
        return self.folder / name

    def write_surface(self, name, units, values, lon, lat, hours=None):
        """A file with the one variable `field`."""
        with netCDF4.Dataset(self.folder / name, "w") as file:
            axes = [("lat", "degrees_north", lat), ("lon", "degrees_east", lon)]
            if hours is not None:
                axes.insert(0, ("time", "hours since 2001-02-28", hours))
            for axis, axis_units, coordinates in axes:
                file.createDimension(axis, len(coordinates))
                file.createVariable(axis, "f8", axis).units = axis_units
                file[axis][:] = coordinates
            file.createVariable("field", "f8", [axis[0] for axis in axes]).units = units
            file["field"][:] = values

    def run_file(self, text="", tracers='[[tracer]]\nname = "q"\ninitial = "gaussian_hills"'):
        path = self.folder / "run.toml"
        path.write_text(
            "end_time_days = 2\n[grid]\nne = 4\nrefine_levels = false\n"
            f'[winds]\nfiles = "winds*.nc"\n{tracers}\n{text}\n'
        )
        return path


@pytest.fixture
def archive(tmp_path):
    return Archive(tmp_path)


@pytest.fixture
def transport(seiche, tmp_path):
    """Runs a run file with some settings changed, and returns the variables of tracers.nc."""

    def run(run_file, *settings, output="out", **options):
        changes = [word for setting in settings for word in ("--set", setting)]
        seiche("transport", "run", run_file, "--output", tmp_path / output, *changes, **options)
        with netCDF4.Dataset(tmp_path / output / "tracers.nc") as file:
            return {name: variable[:].filled(np.nan) for name, variable in file.variables.items()}

    return run

"""Gridded fields, and the many ways in which other people's tools store them."""

from dataclasses import dataclass, field

import netCDF4
import numpy as np

AXIS_ATTRIBUTES = {
    "lon": {"units": "degrees_east"},
    "lat": {"units": "degrees_north"},
    "depth": {"units": "m", "positive": "down"},
    "level": {"units": "hPa"},
    "time": {"units": "days since 2020-02-27"},
}
NORTHWARD = ("lat", "y", "y_face")
QUANTUM = 2.0**-4


@dataclass
class Grid:
    axes: dict  # name: values
    fields: dict = field(
        default_factory=dict
    )  # name: (axes, values or None for a hole of zeros, units)

    def add(self, name, axes, values, units):
        """Values are rounded so that 16 bits hold them exactly. NaN is missing."""
        shape = [len(self.axes[axis]) for axis in axes]
        rounded = None if values is None else np.round(values(shape) / QUANTUM) * QUANTUM
        self.fields[name] = (axes, rounded, units)
        return self


@dataclass(frozen=True)
class Storage:
    """None of these changes what a file means."""

    packed: bool = False
    fill: float = -9999.0
    north_to_south: bool = False
    first_longitude: float = 0
    x_before_y: bool = False
    ensemble_axis: int = 0  # its length; only 0 and 1 are harmless
    no_leap: bool = False
    beyond_2_gib: bool = False


def write_grid(path, grid, storage):
    flat = storage.beyond_2_gib or any(values is None for _, values, _ in grid.fields.values())
    with netCDF4.Dataset(path, "w", format="NETCDF3_64BIT_DATA" if flat else "NETCDF4") as file:
        if flat:
            file.set_fill_off()
        orders = {name: add_axis(file, name, values, storage) for name, values in grid.axes.items()}
        if storage.ensemble_axis:
            file.createDimension("realization", storage.ensemble_axis)
        contents = [
            add_field(file, name, *grid.fields[name], orders, storage) for name in grid.fields
        ]
        for variable, values in contents:
            if values is not None:
                variable[:] = values
    if storage.beyond_2_gib:
        move_beyond_2_gib(path)


def add_axis(file, name, values, storage):
    """Returns the order in which the axis is stored."""
    values = np.array(values, dtype=float)
    attributes = dict(AXIS_ATTRIBUTES.get(name, {}))
    order = np.arange(len(values))
    if name == "lon":
        values = (values - storage.first_longitude) % 360 + storage.first_longitude
        order = np.argsort(values)
    if name in NORTHWARD and storage.north_to_south:
        order = order[::-1]
    if name == "time" and storage.no_leap:
        # The same dates from March on, as the file's calendar has no 29 February.
        attributes["calendar"] = "noleap"
        values -= 1
    file.createDimension(name, len(values))
    file.createVariable(name, "f8", name).setncatts(attributes)
    file[name][:] = values[order]
    return order


def add_field(file, name, axes, values, units, orders, storage):
    """Returns the variable, and what to store in it."""
    if values is None:
        return file.createVariable(name, "f4", axes), None
    values = values[np.ix_(*(orders[axis] for axis in axes))]
    if storage.x_before_y:
        axes, values = (*axes[:-2], axes[-1], axes[-2]), values.swapaxes(-1, -2)
    if storage.ensemble_axis:
        axes, values = ("realization", *axes), np.stack([values] * storage.ensemble_axis)
    kind, fill = ("i2", -32768) if storage.packed else ("f8", storage.fill)
    variable = file.createVariable(name, kind, axes, fill_value=fill)
    variable.units = units
    variable.set_auto_maskandscale(False)
    if storage.packed:
        variable.scale_factor = QUANTUM
        variable.add_offset = np.round(np.nanmean(values) / QUANTUM) * QUANTUM  # each file's own
        values = (values - variable.add_offset) / QUANTUM
    return variable, np.where(np.isnan(values), fill, values).astype(kind)


def move_beyond_2_gib(path):
    """Leaves a hole before the data of a CDF-5 file, which takes no room on the disk."""
    gap = 2**32 + 4096
    with netCDF4.Dataset(path) as file:
        sizes = [-(-v.size * v.dtype.itemsize // 4) * 4 for v in file.variables.values()]
    content = path.read_bytes()
    begin = len(content) - sum(sizes)
    header, data = content[:begin], content[begin:]
    for size in sizes:  # a variable's entry ends with its size and its offset
        entry = size.to_bytes(8, "big") + begin.to_bytes(8, "big")
        assert header.count(entry) == 1
        header = header.replace(entry, entry[:8] + (begin + gap).to_bytes(8, "big"))
        begin += size
    with path.open("wb") as file:
        file.write(header)
        file.seek(len(header) + gap)
        file.write(data)


def read_in_plain_order(path, name):
    """A variable with NaN where it is missing, its axes sorted by name and by value."""
    with netCDF4.Dataset(path) as file:
        axes = file[name].dimensions
        values = np.ma.filled(file[name][:].astype(float), np.nan)
        for place, axis in enumerate(axes):
            if axis == "lon" or axis in NORTHWARD:
                nodes = file[axis][:] % 360 if axis == "lon" else file[axis][:]
                values = values.take(np.argsort(nodes), place)
        return values.transpose(np.argsort(axes)).squeeze()

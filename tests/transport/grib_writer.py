"""Writes GRIB 1 and 2 with simple packing, from the WMO's tables and without ecCodes."""

import struct
from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np

# The parameter in ECMWF's table for GRIB 1, and its category and number in GRIB 2.
PARAMETERS = {"u": (131, 2, 2), "v": (132, 2, 3), "sp": (134, 3, 0), "lnsp": (152, 3, 25)}
PARAMETERS["tp"] = (228, 1, 8)
LEVEL_TYPES = {"surface": (1, 1), "pressure": (100, 100), "hybrid": (109, 105), "aloft": (6, 6)}


@dataclass
class Field:
    name: str
    rows: list  # from north to south, each from longitude 0 round the globe; NaN where missing
    level_type: str = "surface"
    level: float = 0  # Pa, or a number
    start: int = 0  # hours after 2001-02-28
    step: int = 0
    hours_summed: int = 0  # from the step on
    member: int | None = None
    coefficients: tuple = ()
    gaussian: bool = False
    grid_template: int | None = None


def signed(value, size):
    value = round(value)
    return (abs(value) | (value < 0) << (8 * size - 1)).to_bytes(size, "big")


def packed(field):
    """The values as (reference + 2^exponent × 24-bit integers), and the bitmap."""
    values = np.concatenate(field.rows)
    present = ~np.isnan(values)
    reference = np.floor(values[present].min())
    exponent = int(np.ceil(np.log2(values[present].max() - reference + 1))) - 24
    integers = np.round((values[present] - reference) / 2.0**exponent).astype(">u4")
    data = integers.view("u1").reshape(-1, 4)[:, 1:].tobytes()
    return reference, exponent, data, None if present.all() else np.packbits(present).tobytes()


def date_of(field, later=0):
    date = datetime(2001, 2, 28) + timedelta(hours=field.start + later)
    return date.month, date.day, date.hour


def grib1(field):
    def section(body):
        return (len(body) + 3).to_bytes(3, "big") + body

    reference, exponent, data, _ = packed(field)
    height, width = np.shape(field.rows)
    kind = LEVEL_TYPES[field.level_type][0]
    level = round(field.level / 100)
    product = struct.pack(">7BH", 128, 98, 1, 255, 128, PARAMETERS[field.name][0], kind, level)
    product += bytes([1, *date_of(field), 0, 1, field.step, 0, 0, 0, 0, 0, 21, 0, 0, 0])
    grid = struct.pack(">3B2H", 0, 255, 0, width, height) + signed(90e3, 3) + signed(0, 3) + b"\x80"
    grid += signed(-90e3, 3) + signed(360e3 - 360e3 / width, 3)
    grid += struct.pack(">2H", 360000 // width, 180000 // (height - 1)) + bytes(5)
    ibm_reference = bytes([70 | (reference < 0) << 7]) + signed(abs(reference), 3)
    values = b"\0" + signed(exponent, 2) + ibm_reference + b"\x18" + data
    body = section(product) + section(grid) + section(values) + b"7777"
    return b"GRIB" + (len(body) + 8).to_bytes(3, "big") + b"\1" + body


def gaussian_latitudes(count):
    return np.degrees(np.arcsin(np.polynomial.legendre.leggauss(count)[0]))[::-1]


def grib2(*fields):
    """One message, whose fields share the first one's start and grid."""

    def section(number, body):
        return struct.pack(">IB", len(body) + 5, number) + body

    first = fields[0]
    widths = [len(row) for row in first.rows]
    reduced = len(set(widths)) > 1
    height, spacing = len(widths), 360e6 / max(widths)
    north = 1e6 * gaussian_latitudes(height)[0] if first.gaussian else 90e6
    template = first.grid_template or 40 * first.gaussian
    grid = struct.pack(">BIBBHB", 0, sum(widths), 2 * reduced, reduced, template, 6) + bytes(15)
    grid += struct.pack(">2I2i", 2**32 - 1 if reduced else widths[0], height, 0, -1)
    grid += signed(north, 4) + signed(0, 4) + bytes([0 if reduced else 48])
    grid += signed(-north, 4) + signed(360e6 - spacing, 4)
    grid += b"\xff" * 4 if reduced else signed(spacing, 4)
    grid += signed(height // 2 if first.gaussian else 180e6 / (height - 1), 4) + b"\0"
    grid += struct.pack(f">{height}H", *widths) if reduced else bytes(12 * (template == 1))
    identity = struct.pack(">HH3BH7B", 7, 0, 4, 0, 1, 2001, *date_of(first), 0, 0, 0, 1)
    body = section(1, identity) + section(3, grid)
    for field in fields:
        reference, exponent, data, bitmap = packed(field)
        template = 8 if field.hours_summed else field.member is not None
        product = struct.pack(">2H", len(field.coefficients), template)
        product += struct.pack(">5BH2BI", *PARAMETERS[field.name][1:], 2, 0, 0, 0, 0, 1, field.step)
        product += struct.pack(">2BI", LEVEL_TYPES[field.level_type][1], 0, round(field.level))
        product += b"\xff" * 6 + (b"" if field.member is None else bytes([3, field.member, 9]))
        if field.hours_summed:
            end = date_of(field, field.step + field.hours_summed)
            product += struct.pack(
                ">H6BI3BIBI", 2001, *end, 0, 0, 1, 0, 1, 2, 1, field.hours_summed, 1, 0
            )
        product += np.array(field.coefficients, ">f4").tobytes()
        packing = struct.pack(">IHf", len(data) // 3, 0, reference) + signed(exponent, 2)
        body += section(4, product) + section(5, packing + bytes([0, 0, 24, 0]))
        body += section(6, b"\0" + bitmap if bitmap else b"\xff") + section(7, data)
    return b"GRIB\0\0\0\2" + struct.pack(">Q", len(body) + 20) + body + b"7777"

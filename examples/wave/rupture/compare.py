#!/usr/bin/python3
"""Judges a rupture against a case's expected.nc, by the worst receiver for each measure.

arrival   the error in the time at which the slip reaches 2 cm, in seconds
slip      the relative L2 misfit in percent, as are the rest
rate      of the slip rate, less the arrival's error, and smoothed by a Gaussian of 0.05 s
stress    likewise of the change in the three tractions, at receivers below the surface
ground    of the velocity off the fault, smoothed by a Gaussian of 0.1 s
potency   of the slip times the area, at the end
"""

import argparse
import sys
from pathlib import Path

import netCDF4
import numpy as np
import numpy.typing as npt

Array = npt.NDArray[np.float64]
Series = dict[str, Array]

STEP = 0.0025
SLIP = ["slip_strike", "slip_dip"]
RATE = ["slip_rate_strike", "slip_rate_dip"]
STRESS = ["traction_strike", "traction_dip", "normal_stress"]


def read(group: netCDF4.Dataset) -> dict[str, Series]:
    """Each receiver's series, with their times."""
    group.set_auto_mask(False)
    series = {key: value[:] for key, value in group.variables.items() if value.ndim == 2}
    return {
        name: {"time": group["time"][:], **{key: rows[i] for key, rows in series.items()}}
        for i, name in enumerate(group["name"][:])
    }


def arrival(series: Series) -> float:
    slip = np.hypot(*(series[key] for key in SLIP))
    first = int(np.argmax(slip > 0.02))
    around = slice(first - 1, first + 1)
    return float(np.interp(0.02, slip[around], series["time"][around])) if first else np.nan


def misfit(
    found: Series, expected: Series, keys: list[str], width: float = 0, late: float = 0
) -> float:
    times = np.arange(0, min(found["time"][-1], expected["time"][-1]), STEP)
    half = round(4 * width / STEP)
    window = np.exp(-0.5 * np.linspace(-4, 4, 2 * half + 1) ** 2)

    def prepared(series: Series, shift: float) -> Array:
        rows = [np.interp(times + shift, series["time"], series[key]) for key in keys]
        if keys is STRESS:
            rows = [row - series[key][0] for row, key in zip(rows, keys, strict=True)]
        return np.array([np.convolve(np.pad(row, half, "edge"), window, "valid") for row in rows])

    reference = prepared(expected, 0)
    return float(
        100 * np.linalg.norm(prepared(found, late) - reference) / np.linalg.norm(reference)
    )


def measures(
    output: Path, on_fault: dict[str, Series], on_ground: dict[str, Series]
) -> dict[str, float]:
    """Receivers that the expected front reaches in the last half second, or never, are left out."""
    rows: dict[str, list[float]] = {"arrival": [], "slip": [], "rate": [], "stress": []}
    with netCDF4.Dataset(output / "fault_receivers.nc") as file:
        found, end = read(file), file["time"][-1]
    for name, expected in on_fault.items():
        if not arrival(expected) < end - 0.5:
            continue
        late = arrival(found[name]) - arrival(expected)
        rows["arrival"].append(abs(late))
        rows["slip"].append(misfit(found[name], expected, SLIP))
        rows["rate"].append(misfit(found[name], expected, RATE, 0.05, late))
        if expected["normal_stress"][0] > 1e6:
            rows["stress"].append(misfit(found[name], expected, STRESS, 0.05, late))
    if on_ground:
        with netCDF4.Dataset(output / "receivers.nc") as file:
            found = read(file)
        rows["ground"] = [
            misfit(found[name], expected, ["vx", "vy", "vz"], 0.1)
            for name, expected in on_ground.items()
        ]
    return {key: float(np.max(values)) for key, values in rows.items()}


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("output", type=Path, help="the folder of a run")
    parser.add_argument("expected", type=Path, help="the case's expected.nc")
    options = parser.parse_args()

    with netCDF4.Dataset(options.expected) as file:
        on_ground = read(file["ground"]) if "ground" in file.groups else {}
        found = measures(options.output, read(file["fault"]), on_ground)
        with netCDF4.Dataset(options.output / "rupture.nc") as history:
            potency = np.interp(file["fault/time"][-1], history["time"][:], history["potency"][:])
        found["potency"] = 100 * abs(potency / file.potency - 1)
        limits = {key: file.getncattr(f"limit_{key}") for key in found}
    for key, value in found.items():
        print(f"{key:8} {value:7.3f}   limit {limits[key]:g}")
    return 0 if all(value <= limits[key] for key, value in found.items()) else 1


if __name__ == "__main__":
    sys.exit(main())

"""Regional earthquake tomography: a bulletin of P picks on a geographic grid, to eight models."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

ABOUT: dict[str, str] = {
    "tiny": "600 picks, 11 × 9 × 5 cells, 8 weights",
    "usual": "40,000 picks, 47 × 37 × 13 cells, 8 weights",
    "large": "400,000 picks, 149 × 117 × 13 cells, 8 weights",
}
# Events, picks of each, stations, cells. A larger survey covers more ground with the same cells.
SURVEYS = {
    "tiny": (50, 12, 20, (11, 9, 5)),
    "usual": (1600, 25, 90, (47, 37, 13)),
    "large": (16000, 25, 900, (149, 117, 13)),
}
CELL_DEGREES = np.array([0.13, 0.1])
CORNER = np.array([8.0, 36.0])
KM_PER_DEGREE = 111.195
MOHO_KM, CRUST, MANTLE = 33.0, 6.1, 8.0
MODEL = "Depth (km),Vp (km/s)\n0,5.8\n12,6.0\n12,6.1\n33,6.4\n33,8.0\n120,8.1\n210,8.3\n"

Values = NDArray[np.float64]


def travel_times(events: Values, stations: Values) -> Values:
    """Pg or Pn in a uniform crust, delayed by smooth anomalies along the way."""
    change = (stations - events)[:, :2] * KM_PER_DEGREE
    distance = np.hypot(change[:, 0] * np.cos(np.radians(events[:, 1])), change[:, 1])
    direct = np.hypot(distance, events[:, 2] + stations[:, 2] / 1000) / CRUST
    head = distance / MANTLE + (2 * MOHO_KM - events[:, 2]) * np.sqrt(CRUST**-2 - MANTLE**-2)
    anomaly = np.zeros(len(events))
    for share in 0.1, 0.3, 0.5, 0.7, 0.9:
        longitude, latitude, _ = (events + share * (stations - events)).T
        anomaly += 0.01 * np.sin(4 * longitude) * np.cos(5 * latitude)
    times: Values = np.where(distance > 80, np.minimum(direct, head), direct) * (1 - anomaly)
    return times


def write_case(size: str, folder: Path) -> None:
    event_count, picks_each, station_count, cells = SURVEYS[size]
    random = np.random.default_rng(7)
    span = CELL_DEGREES * cells[:2]
    stations = random.uniform([*CORNER, 0], [*(CORNER + span), 1800], (station_count, 3))
    # Earthquakes cluster on faults, so the coverage is uneven, and some lie outside the grid.
    faults = random.uniform(CORNER, CORNER + span, (event_count // 40 + 2, 2))
    places = random.normal(faults[random.integers(len(faults), size=event_count)], 0.15)
    events = np.c_[places, random.uniform(2, 28, event_count)]

    distances = np.hypot(*(events[:, None, axis] - stations[:, axis] for axis in (0, 1)))
    distances *= random.uniform(1, 3, distances.shape)  # not every near station has a pick
    station = np.argpartition(distances, picks_each)[:, :picks_each].ravel()
    event = np.repeat(np.arange(event_count), picks_each)
    sigma = random.choice([0.05, 0.1, 0.2, 0.4], len(event))
    times = np.abs(random.normal(travel_times(events[event], stations[station]), sigma))
    np.savetxt(
        folder / "picks.csv",
        np.c_[event, events[event], station, stations[station], times, sigma],
        fmt="ev%06d,%.4f,%.4f,%.2f,ST%03d,%.4f,%.4f,%.0f,P,%.3f,%.2f",
        header="event,event_lon,event_lat,event_depth_km,station,station_lon,station_lat,"
        "station_elevation_m,phase,travel_time,uncertainty",
        comments="",
    )
    (folder / "velocity.csv").write_text(MODEL)
    (west, south), (east, north) = CORNER, CORNER + span
    (folder / "run.toml").write_text(
        'travel_times = "picks.csv"\nvelocity_model = "velocity.csv"\n\n[grid]\n'
        f"longitude = [{west:g}, {east:g}]\nlatitude = [{south:g}, {north:g}]\n"
        f"depth_km = [-2, 50]\ncells = {list(cells)}\n"
    )

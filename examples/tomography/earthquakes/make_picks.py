"""Makes this example's picks. The place is not a real one.

Times come from bending rays in a smooth model, so they owe nothing to Seiche's eikonal solver.
"""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Values = NDArray[np.float64]

LONGITUDE, LATITUDE = 10.0, 45.0  # of x = y = 0
KM_PER_DEGREE = np.array([78.847, 111.132])
VP_VS = 1.73


def anomaly(place: Values) -> Values:
    """One body 20% slow and one 20% fast. The last axis is x, y and depth, in km."""
    bodies = [((place - [x, 0, 5]) / [6, 8, 4]) ** 2 for x in (-7, 7)]
    slow, fast = (np.exp(-body.sum(-1)) for body in bodies)
    return np.asarray(0.2 * (fast - slow))


def vp(place: Values) -> Values:
    return (4.8 + 0.1 * place[..., 2]) * (1 + anomaly(place))


def p_times(sources: Values, receivers: Values) -> Values:
    """The least time over paths that are a straight line plus sines, from several first guesses."""
    along = np.linspace(0, 1, 41)
    waves = np.arange(1, 8)
    sines = np.sin(np.pi * np.outer(along, waves))
    chord = receivers - sources
    length = np.linalg.norm(chord, axis=1)[:, None, None]
    unit = chord[:, None] / length
    best = np.full(len(sources), np.inf)
    for guess in (0, 0, 0.1), (0, 0.15, 0), (0, -0.15, 0), (0, 0, -0.1):
        bends = np.zeros((len(sources), len(waves), 3))
        bends[:, :1] = length * guess
        for _ in range(25):
            bends -= unit * (bends * unit).sum(-1, keepdims=True)
            path = sources[:, None] + along[:, None] * chord[:, None] + sines @ bends
            steps, middles = np.diff(path, axis=1), (path[:, 1:] + path[:, :-1]) / 2
            sizes = np.linalg.norm(steps, axis=-1, keepdims=True)
            slowness = 1 / vp(middles)[..., None]
            times = (sizes * slowness).sum(axis=(1, 2))
            best = np.minimum(best, times)
            slope = np.stack([1 / vp(middles + 1e-4 * e) for e in np.eye(3)], -1) - slowness
            gradient = np.diff(sines, axis=0).T @ (slowness * steps / sizes)
            gradient += (sines[1:] + sines[:-1]).T / 2 @ (sizes * slope / 1e-4)
            stiffness = times[:, None, None] * (np.pi * waves[:, None] / length) ** 2 / 2
            bends -= 0.6 * gradient / stiffness
    return best


def degrees(place: Values) -> tuple[float, float]:
    """Latitude and longitude."""
    latitude = LATITUDE + place[1] / KM_PER_DEGREE[1]
    shrink = np.cos(np.radians(latitude)) / np.cos(np.radians(LATITUDE))
    east = place[0] / (KM_PER_DEGREE[0] * shrink)
    return latitude - np.radians(east**2) / 4, LONGITUDE + east


def main() -> None:
    random = np.random.default_rng(1)
    lattice = np.mgrid[-16:17:8, -16:17:8].reshape(2, -1).T + random.uniform(-3, 3, (25, 2))
    stations = np.c_[lattice, -random.uniform(0, 0.6, 25)].round(3)
    events = random.uniform([-15, -15, 2], [15, 15, 13], (120, 3))
    times = p_times(np.repeat(events, 25, axis=0), np.tile(stations, (120, 1))).reshape(120, 25)

    places = [
        "S{:02} {:.5f} {:.5f} {:.0f}".format(s, *degrees(place), -1e3 * place[2])
        for s, place in enumerate(stations)
    ]
    truth = ["id,latitude,longitude,depth_km,time_shift"]
    picks = []
    for e, event in enumerate(events):
        given, late = event + random.normal(0, [1, 1, 1.5]), round(random.normal(0, 0.2), 3)
        truth.append("{},{:.5f},{:.5f},{:.3f},{}".format(e + 1, *degrees(event), event[2], -late))
        where = "{:.4f} {:.4f} {:.2f}".format(*degrees(given), given[2])
        picks.append(f"# 2020 {e // 28 + 1} {e % 28 + 1} 12 0 30.00 {where} 1.5 0 0 0 {e + 1}")
        for phase, ratio, weight, share in ("P", 1, 1, 0.9), ("S", VP_VS, 0.5, 0.4):
            for s in np.flatnonzero(random.random(25) < share):
                time = ratio * times[e, s] - late + random.normal(0, 0.01 / weight)
                time += random.uniform(0.5, 3) if random.random() < 0.01 else 0  # a mispick
                picks.append(f"S{s:02} {time:.3f} {weight} {phase}")
    for name, lines in ("stations.dat", places), ("true_events.csv", truth), ("network.pha", picks):
        Path(__file__).with_name(name).write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()

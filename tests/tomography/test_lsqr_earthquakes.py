"""seiche-lsqr from a network's picks to a model and relocated events."""

import csv
import runpy
import shutil
from datetime import datetime, timedelta

import netCDF4
import numpy as np
import pytest

KM_PER_DEGREE = np.array([78.847, 111.132])  # at 45 N
QUICK = ["fixed_model=true", "rounds=1", "grid.spacing_km=[8, 4]"]


def rows(path):
    with path.open() as file:
        return list(csv.DictReader(file))


def column(table, name):
    return np.array([float(row[name] or "nan") for row in table])


def places(events):
    """In km, near enough for differences."""
    depth = column(events, "depth") / 1e3 if "depth" in events[0] else column(events, "depth_km")
    degrees = np.c_[column(events, "longitude"), column(events, "latitude")]
    return np.c_[degrees * KM_PER_DEGREE, depth]


def run(seiche, folder, *settings, command="run", **options):
    changes = [word for setting in settings for word in ("--set", setting)]
    return seiche("lsqr", command, "run.toml", "-o", "out", *changes, cwd=folder, **options)


@pytest.fixture(scope="module")
def source(examples):
    return examples / "tomography/earthquakes"


@pytest.fixture
def example(source, tmp_path):
    return shutil.copytree(source, tmp_path / "example")


@pytest.fixture(scope="module")
def inverted(seiche, source, tmp_path_factory):
    folder = shutil.copytree(source, tmp_path_factory.mktemp("inverted") / "example")
    run(seiche, folder)
    return folder / "out"


def test_anomalies_of_twenty_percent_are_recovered(source, inverted):
    truth = runpy.run_path(source / "make_picks.py")
    with netCDF4.Dataset(inverted / "model.nc") as file:
        model = {name: np.asarray(variable[:]) for name, variable in file.variables.items()}
        assert file.rms < 0.014 < 0.2 < file.rms_before  # the noise is 0.0139 s
    x = (model["longitude"] - 10) * KM_PER_DEGREE[0]
    y = (model["latitude"] - 45) * KM_PER_DEGREE[1]
    nodes = np.stack(np.broadcast_arrays(x, y, model["depth"][:, None, None] / 1e3), -1)
    good = model["vp_resolved"] == 1
    bodies = np.abs(truth["anomaly"](nodes)) > 0.1
    assert good[bodies].mean() > 0.95
    assert not good[-1].any()
    error = model["vp"] / 1e3 / truth["vp"](nodes) - 1
    assert np.sqrt(np.mean(error[good] ** 2)) < 0.012
    assert np.abs(error[bodies]).max() < 0.04
    assert np.abs(model["vp_vs"][good] - 1.73).max() < 0.05
    assert np.corrcoef(model["vp_checkerboard"][good], model["vp_recovered"][good])[0, 1] > 0.7
    assert model["vp_resolution"][bodies].mean() > 10 * model["vp_resolution"][-1].mean()


def test_displaced_events_come_back_within_their_errors(source, inverted):
    found, truth = rows(inverted / "events.csv"), rows(source / "true_events.csv")
    off = places(found) - places(truth)
    assert np.median(np.linalg.norm(off, axis=1)) < 0.12
    errors = np.stack([column(found, f"{name}_error") for name in ("east", "north", "depth")], 1)
    assert 0.7 < np.sqrt(np.mean((1e3 * off / errors) ** 2)) < 3
    shifts = column(found, "time_shift")
    assert np.std(shifts - column(truth, "time_shift")) < 0.02
    late = datetime.fromisoformat(found[0]["time"][:-1]) - datetime(2020, 1, 1, 12, 0, 30)
    assert late.total_seconds() == pytest.approx(shifts[0], abs=1e-4)


def test_each_pick_has_its_residual_and_the_mispicks_are_found(source, inverted):
    picks = [line.split() for line in (source / "network.pha").open() if line[0] != "#"]
    found = rows(inverted / "residuals.csv")
    assert [(r["station"], float(r["time"])) for r in found] == [(p[0], float(p[1])) for p in picks]
    wrong = np.array([row["use"] == "mispick" for row in found])
    assert 0.005 < wrong.mean() < 0.02
    assert (wrong == (np.abs(column(found, "residual")) > 0.3)).mean() > 0.998


def test_pictures(seiche, inverted):
    seiche("plot", inverted)
    kinds = "maps", "sections", "resolution"
    expected = {f"{name}_{kind}" for name in ("vp", "vp_vs") for kind in kinds}
    assert {path.stem for path in inverted.glob("*.png")} == expected


def test_seiche_wave_reads_the_model_as_it_is(seiche, bin_dir, source, inverted, tmp_path):
    """On another map, P rises through the slow body as in the true rock."""
    if not (bin_dir / "seiche-wave").exists():
        pytest.skip("seiche-wave is switched off")
    depths = np.linspace(0, 20, 41)
    speeds = runpy.run_path(source / "make_picks.py")["vp"](np.outer(depths, [0, 0, 1]) - [7, 0, 0])
    table = np.c_[depths, speeds, speeds / 1.73, np.full(41, 2.5)]
    header = "depth_km vp_km_s vs_km_s density_g_cm3"
    np.savetxt(tmp_path / "true.txt", table, header=header, comments="")
    peaks = []
    for material in f'grid = "{inverted / "model.nc"}"', 'table = "true.txt"':
        (tmp_path / "wave.toml").write_text(
            "end_time = 1.3\n[geography]\norigin = { longitude = 9.911, latitude = 45 }\n"
            "[mesh.box]\nx = [-1000, 1000]\ny = [-1000, 1000]\nz = [-8000, -3000]\nspacing = 1000\n"
            f"[[material]]\n{material}\n[[source]]\nposition = [0, 0, -7000]\n"
            "moment_tensor = { xx = 1e12, yy = 1e12, zz = 1e12 }\n"
            'moment_rate = { kind = "gaussian", sigma = 0.1 }\n'
            "[receivers]\ninterval = 0.005\npoints = { above = [0, 0, -4000] }\n"
        )
        seiche("wave", "run", tmp_path / "wave.toml", "-o", tmp_path)
        with netCDF4.Dataset(tmp_path / "receivers.nc") as file:
            peaks.append(file["time"][np.argmax(file["vz"][0])])
    assert peaks[0] == pytest.approx(peaks[1], abs=0.02)  # the starting model is 0.12 s quicker


def test_a_run_goes_on_from_its_own_model_and_events(seiche, example, inverted):
    start = f'velocity_model="{inverted / "model.nc"}"', f'events="{inverted / "events.csv"}"'
    run(seiche, example, *start, "rounds=0")
    off = places(rows(example / "out/events.csv")) - places(rows(example / "true_events.csv"))
    assert np.median(np.linalg.norm(off, axis=1)) < 0.12
    before = column(rows(example / "out/residuals.csv"), "residual_before")
    assert np.median(np.abs(before)) < 0.015


def read_phases(path):
    """Each event's id, origin time, latitude, longitude and depth in km, with its picks."""
    events = []
    for words in map(str.split, path.read_text().splitlines()):
        if words[0] == "#":
            origin = datetime(*map(int, words[1:6])) + timedelta(seconds=float(words[6]))
            events.append(((words[14], origin, *map(float, words[7:10])), []))
        else:
            (_, origin, *_), picks = events[-1]
            arrival = origin + timedelta(seconds=float(words[1]))
            picks.append((words[0], words[3], arrival, 0.05 / float(words[2])))
    return events


def as_quakeml(events):
    text = '<?xml version="1.0"?>\n<q:quakeml xmlns:q="urn:q"><eventParameters>\n'
    for (name, origin, latitude, longitude, depth), picks in events:
        text += f'<event publicID="smi:local/event/{name}"><origin publicID="o{name}">\n'
        facts = f"{origin.isoformat()}Z", latitude, longitude, 1e3 * depth
        for tag, value in zip(("time", "latitude", "longitude", "depth"), facts, strict=True):
            text += f"<{tag}><value>{value}</value></{tag}>"
        for k, (_, phase, *_) in enumerate(picks):
            text += f"<arrival><pickID>p{k}</pickID><phase>{phase}g</phase></arrival>\n"
        text += "</origin>\n"
        for k, (station, _, time, error) in enumerate(picks):
            text += (
                f'<pick publicID="p{k}"><time><value>{time.isoformat()}Z</value><uncertainty>'
                f'{error}</uncertainty></time><waveformID networkCode="XX" stationCode="{station}"'
                ' locationCode="00"/></pick>\n'
            )
        text += "</event>\n"
    return text + "</eventParameters></q:quakeml>\n"


def observations(picks):
    return "".join(
        f"XX_{station}_-- ? Z ? {phase} ? {time:%Y%m%d %H%M %S.%f} GAU {error} -1 -1 -1 1\n"
        for station, phase, time, error in picks
    )


def as_hyp(events):
    return "".join(
        f'NLLOC "a" "LOCATED" "Location completed."\nPUBLIC_ID {name}\n'
        f"GEOGRAPHIC OT {origin:%Y %m %d %H %M %S.%f} Lat {latitude} Long {longitude} Depth {depth}"
        f"\nPHASE ID Ins\n{observations(picks)}END_PHASE\nEND_NLLOC\n\n"
        for (name, origin, latitude, longitude, depth), picks in events
    )


def as_table(events):
    header = "event_id,origin_time,event_lat,event_lon,event_depth_km,sta,phase,arrival_time,sigma"
    lines = [",".join(map(str, event + pick)) for event, picks in events for pick in picks]
    return "\n".join([header, *lines])


@pytest.mark.parametrize(("write", "ranks"), [(as_quakeml, 2), (as_hyp, 1), (as_table, 3)])
def test_every_format_gives_the_same_events(seiche, example, write, ranks):
    run(seiche, example, *QUICK, "tolerance=1e-9")
    expected = rows(example / "out/events.csv")
    (example / "picks.txt").write_text(write(read_phases(example / "network.pha")))
    run(seiche, example, *QUICK, "tolerance=1e-9", 'travel_times="picks.txt"', ranks=ranks)
    found = rows(example / "out/events.csv")
    assert [row["id"] for row in found] == [row["id"] for row in expected]
    np.testing.assert_allclose(places(found), places(expected), atol=2e-3, rtol=0)
    for name in "time_shift", "picks":
        np.testing.assert_allclose(column(found, name), column(expected, name), atol=1e-3)


def test_events_without_a_place_are_located(seiche, example, inverted):
    events = read_phases(example / "network.pha")
    events[5][1][3:] = []
    (example / "picks.obs").write_text("\n".join(observations(picks) for _, picks in events))
    start = f'velocity_model="{inverted / "model.nc"}"'
    said = run(seiche, example, start, "rounds=0", 'travel_times="picks.obs"').stdout
    assert "3: too few picks to locate" in said
    off = places(rows(example / "out/events.csv")) - places(rows(example / "true_events.csv"))
    distances = np.linalg.norm(off, axis=1)
    assert np.isnan(distances[5])
    assert np.nanmedian(distances) < 0.15
    assert np.nanmax(distances) < 1


@pytest.mark.parametrize("correlated", [False, True])
def test_differential_times_sharpen_a_cluster(seiche, tmp_path, correlated):
    """In uniform rock, with a delay at each station that differences do not see."""
    random = np.random.default_rng(6)
    stations = np.c_[random.uniform(-15e3, 15e3, (12, 2)), np.zeros(12)]
    events = random.uniform(-400, 400, (15, 3)) + np.array([0, 0, 6e3])
    given = events + random.normal(0, 150, events.shape)
    times = np.linalg.norm(events[:, None] - stations, axis=2) / 5e3 + random.normal(0, 0.1, 12)
    for name, table, key in ("events", given, "id"), ("stations", stations, "station"):
        lines = [f"{k},{x},{y},{z}\n" for k, (x, y, z) in enumerate(table)]
        (tmp_path / f"{name}.csv").write_text(f"{key},x,y,depth\n{''.join(lines)}")
    pairs = "# 1 99\n0 1 1 1 P\n"
    for a, b in zip(*np.triu_indices(15, 1), strict=True):
        pairs += f"# {a} {b} {0.01 * a if correlated else ''}\n"
        for s, (one, other) in enumerate(times[[a, b]].T):
            pairs += f"{s} {one - other + 0.01 * a if correlated else f'{one} {other}'} 1 P\n"
    (tmp_path / "dt.txt").write_text(pairs)
    (tmp_path / "model.csv").write_text("depth_km,vp_km_s\n0,5\n")
    (tmp_path / "run.toml").write_text(
        'differential_times = "dt.txt"\nevents = "events.csv"\nstations = "stations.csv"\n'
        'velocity_model = "model.csv"\nfixed_model = true\nrounds = 4\n'
    )
    assert "1: event not listed" in run(seiche, tmp_path, ranks=2).stdout
    found = rows(tmp_path / "out/events.csv")
    off = np.stack([column(found, name) for name in ("x", "y", "depth")], 1) - events
    assert np.abs(off - off.mean(0)).max() < 10


def test_a_table_without_names_keeps_its_sources_fixed(seiche, examples, tmp_path):
    shutil.copytree(examples / "tomography", tmp_path, dirs_exist_ok=True)
    settings = (tmp_path / "run.toml").read_text().replace('weights = "auto"', "rounds = 3")
    (tmp_path / "run.toml").write_text(settings)
    assert "0 of 60 relocated" in run(seiche, tmp_path, "resolution_probes=0").stdout
    with netCDF4.Dataset(tmp_path / "out/model.nc") as file:
        z, y, x = np.meshgrid(file["depth"][:], file["y"][:], file["x"][:], indexing="ij")
        truth = -6 * np.exp(-((x - 35e3) ** 2 + (y - 45e3) ** 2 + (z - 8e3) ** 2) / 12e3**2)
        assert np.abs(file["vp_anomaly"][:] - truth)[file["vp_resolved"][:] == 1].max() < 1.5


def test_a_name_with_two_places_is_refused(seiche, example):
    table = as_table(read_phases(example / "network.pha")).replace("\n120,", "\n1.0,")
    (example / "picks.csv").write_text(table)
    done = run(seiche, example, 'travel_times="picks.csv"', command="check", status=2)
    assert "1 is given two places" in done.stderr


def test_check_says_what_is_left_out(seiche, example):
    with (example / "stations.dat").open("a") as file:
        file.write("FAR 49 10 0\n")
    with (example / "network.pha").open("a") as file:
        file.write("FAR 70 1 P\nNONE 3 1 P\nS01 3 0 S\nS01 9 1 PmP\n")
    done = run(seiche, example, command="check")
    for words in "station outside the grid", "station not listed", "weight of zero":
        assert f" 1: {words}" in done.stdout
    assert "1 picks are left out" in done.stdout
    assert "lacks NONE" in done.stderr


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("network.pha", " 0.5 S\n", " S\n", "expected a station, a travel time, a weight and a"),
        ("network.pha", " 0 0 0 2\n", " 0 0 0 1\n", "an earlier event has the id 1 too"),
        ("network.pha", "# 2020 1 2 ", "# 2020 13 2 ", "expected a date"),
        ("stations.dat", "S", "T", "but none that the picks name"),
        ("stations.dat", " 44.", " 144.", "a latitude exceeds 90"),
        ("crust.csv", "4.6\n30,7.8", "1.6\n30,2.8", "times that in the starting model"),
        ("run.toml", "stations =", "#", "give a file of them as `stations`"),
        ("run.toml", "rounds", "weights", "belongs to the linear step"),
        ("run.toml", "spacing_km", "spacing", "which is in metres unless"),
        ("run.toml", "[grid]", "[grid]\nlongitude = [0, 1]\nlatitude = [0, 1]", "no pick is left"),
    ],
)
def test_mistakes(seiche, example, name, old, new, message):
    (example / name).write_text((example / name).read_text().replace(old, new))
    assert message in run(seiche, example, status=2).stderr

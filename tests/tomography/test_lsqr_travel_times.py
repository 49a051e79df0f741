"""seiche-lsqr from tables of travel times."""

import re
import shutil

import netCDF4
import numpy as np
import pytest


def read_model(folder):
    with netCDF4.Dataset(folder / "model.nc") as file:
        return {name: np.asarray(variable[:]) for name, variable in file.variables.items()}


@pytest.fixture
def example(examples, tmp_path):
    return shutil.copytree(examples / "tomography", tmp_path / "example")


def test_the_example_finds_its_slow_body_at_the_corner(seiche, example, tmp_path):
    seiche("lsqr", "run", example / "run.toml", "-o", tmp_path)
    model = read_model(tmp_path)
    z, y, x = np.meshgrid(model["depth"], model["y"], model["x"], indexing="ij")
    truth = -6 * np.exp(-((x - 35e3) ** 2 + (y - 45e3) ** 2 + (z - 8e3) ** 2) / 12e3**2)
    (found,) = model["velocity_anomaly"][model["corner"] == 1]
    unknowns = found / (1 + found / 100)
    assert np.abs(unknowns - truth)[model["hits"] >= 10].max() < 1
    assert np.abs(found - truth)[model["hits"] >= 10].max() < 1.1  # smoothing lowers the peak
    assert model["ray_time"].sum() == pytest.approx(model["reference_time"].sum(), rel=1e-6)

    seiche("plot", tmp_path)
    assert {p.stem for p in tmp_path.glob("*.png")} == {"convergence", "l_curve", "slices"}


def test_a_checkerboard_is_recovered_where_rays_cross(seiche, example, tmp_path):
    settings = "--set", "checkerboard=4", "--set", "weights=0.01", "--set", "tolerance=1e-6"
    models = []
    for ranks in 1, 3:
        seiche("lsqr", "run", example / "run.toml", "-o", tmp_path, *settings, ranks=ranks)
        models.append(read_model(tmp_path))
    crossed = models[0]["hits"] >= 10
    found, truth = models[0]["velocity_anomaly"][0][crossed], models[0]["checkerboard"][crossed]
    assert crossed.mean() > 0.3
    assert np.corrcoef(found, truth)[0, 1] > 0.95
    assert (models[0]["hits"] == models[1]["hits"]).all()
    np.testing.assert_allclose(models[1]["velocity_anomaly"][0][crossed], found, atol=0.02)


def test_a_geographic_survey_across_the_date_line_with_an_outlier(seiche, tmp_path):
    """A uniform sphere, 1% faster than the model; one wrong pick is marked as uncertain."""
    random = np.random.default_rng(2)
    ends = random.uniform([178, 50, 0], [182, 53, 60], (2, 300, 3))
    ends[1, :, 2] /= 100
    longitude, latitude = np.radians(ends[..., 0]), np.radians(ends[..., 1])
    across = np.cos(latitude)
    points = np.stack([across * np.cos(longitude), across * np.sin(longitude), np.sin(latitude)])
    points *= 6371 - ends[..., 2]
    chords = np.linalg.norm(points[:, 0] - points[:, 1], axis=0)
    ends[1, :, 0] -= 360
    ends[1, :, 2] *= -1000
    table = np.c_[ends[0], ends[1], chords / 8.08, np.full(300, 0.1)]
    table[0, 6:] = 99, 1e5
    header = "Event Lon;Event Lat;Event Depth (km);station_lon;station_lat;station_elevation;"
    np.savetxt(tmp_path / "picks.csv", table, delimiter=";", header=header + "time;sigma")
    (tmp_path / "model.csv").write_text("depth,Vp (km/s)\n0,8\n")
    (tmp_path / "run.toml").write_text(
        'travel_times = "picks.csv"\nvelocity_model = "model.csv"\nweights = 10\n[grid]\n'
        "longitude = [177, 183]\nlatitude = [49, 54]\ndepth_km = [0, 70]\ncells = [6, 5, 4]\n"
    )
    seiche("lsqr", "run", tmp_path / "run.toml", "-o", tmp_path)
    model = read_model(tmp_path)
    np.testing.assert_allclose(model["reference_time"], chords / 8, rtol=1e-5)
    np.testing.assert_allclose(model["velocity_anomaly"], 1, atol=0.002)


@pytest.mark.parametrize(("cells", "ranks"), [((5, 11, 3), 1), ((5, 11, 3), 3), ((5, 3, 4), 2)])
def test_files_keep_their_order_of_picks_and_cells(seiche, tmp_path, cells, ranks):
    """Vertical rays at 1 km/s through cells of 1 km, whose kernel is known without tracing."""
    random = np.random.default_rng(3)
    picks, unknowns = 203, int(np.prod(cells))
    sources = random.uniform(0.1, cells, (picks, 3))
    kernel = np.zeros((picks, *cells[::-1]))
    for row, (x, y, depth) in zip(kernel, sources, strict=True):
        row[:, int(y), int(x)] = -np.clip(depth - np.arange(cells[2]), 0, 1)
    kernel = kernel.reshape(picks, unknowns)
    delays = sources[:, 2] * random.uniform(-0.1, 0.1, picks)
    sigma, factors = random.uniform(0.5, 2, (2, picks))
    damping = np.diag(random.uniform(1, 2, unknowns)) + 0.3 * np.eye(unknowns, k=7)
    system = np.r_[(factors / sigma)[:, None] * kernel, damping]
    exact = np.linalg.lstsq(system, np.r_[factors / sigma * delays, np.zeros(unknowns)], None)[0]

    header = "source_x_km source_y_km source_depth_km receiver_x_km receiver_y_km time sigma"
    table = np.c_[sources, sources[:, :2], sources[:, 2] + delays, sigma]
    np.savetxt(tmp_path / "picks.txt", table, header=header, comments="")
    np.savetxt(tmp_path / "factors.txt", factors)
    np.savetxt(tmp_path / "exact.txt", exact)
    header = f"%%MatrixMarket matrix array real general\n{unknowns} {unknowns}"
    np.savetxt(tmp_path / "damping.mtx", damping.T.ravel(), header=header, comments="")
    (tmp_path / "model.csv").write_text("depth_km,velocity_km_s\n0,1\n")
    (tmp_path / "run.toml").write_text(
        'travel_times = "picks.txt"\nvelocity_model = "model.csv"\nweights = [1, 2, 3]\n'
        'data_weights = "factors.txt"\ndamping_matrix = "damping.mtx"\ntolerance = 1e-12\n'
        'outlier_threshold = "none"\n[grid]\n'
        f"x_km = [0, {cells[0]}]\ny_km = [0, {cells[1]}]\ndepth_km = [0, {cells[2]}]\n"
        f"cells = {list(cells)}\n"
    )

    def run(*settings):
        changes = [word for setting in settings for word in ("--set", setting)]
        seiche("lsqr", "run", tmp_path / "run.toml", "-o", tmp_path, *changes, ranks=ranks)
        with netCDF4.Dataset(tmp_path / "solution.nc") as file:
            return read_model(tmp_path), np.asarray(file["x"][0]), file["residual_history"][0]

    model, x, history = run()
    np.testing.assert_allclose(x, exact, atol=1e-9)
    np.testing.assert_allclose(
        model["velocity_anomaly"][0].ravel(), 100 * exact / (1 - exact), atol=1e-7
    )
    np.testing.assert_allclose(model["reference_time"], sources[:, 2], atol=1e-9)
    np.testing.assert_allclose(model["delay"], delays, atol=1e-9)
    np.testing.assert_allclose(model["ray_time"].ravel(), -kernel.sum(0), atol=1e-9)
    assert (model["hits"].ravel() == (kernel != 0).sum(0)).all()
    *_, resumed = run(f'starting_model="{tmp_path / "exact.txt"}"')
    assert resumed[0] == pytest.approx(history.min(), rel=1e-9)
    model, *_ = run("checkerboard=[1, 2, 3]")
    k, j, i = np.indices(cells[::-1])
    np.testing.assert_allclose(model["checkerboard"], 5 * (-1) ** (i + j // 2 + k // 3))
    expected = kernel @ (1 - 1 / (1 + model["checkerboard"].ravel() / 100))
    np.testing.assert_allclose(model["delay"], expected, atol=1e-9)


def test_names_of_one_wave_may_be_mixed_but_not_two_waves(seiche, example, tmp_path):
    header, *rows = (example / "picks.csv").read_text().splitlines()

    def run(phases, status):
        lines = [f"{row},{phase}\n" for row, phase in zip(rows, phases, strict=False)]
        (example / "picks.csv").write_text(f"{header},Phase\n{''.join(lines)}")
        return seiche("lsqr", "check", example / "run.toml", status=status)

    assert "4 by 3200" in run(["P", "Pg", "pn", "Pdiff"], 0).stdout
    assert "picks.csv:4: the phase is 'Sg'" in run(["P", "Pg", "Sg"], 2).stderr
    assert "picks.csv:3: the phase is 'PmP'" in run(["P", "PmP"], 2).stderr


LAYERS = [
    "top_depth_km,vp_km_s,vs_km_s,density_g_cm3\n0,5,2.5,2.6\n10,8,5,3.3\n900,8,0,9\n",
    "H(KM) VP(KM/S) Vp/Vs\n10 5 2\n0 8 1.6\n",
    "depth (km),velocity,vs\n0,5,2.5\n10,5,2.5\n10,12,7\n10,8,5\n",
]


@pytest.mark.parametrize("model", LAYERS)
@pytest.mark.parametrize(("phase", "slow", "fast"), [("P", 5, 8), ("Sn", 2.5, 5)])
def test_a_layer_over_a_half_space_in_every_form(seiche, example, model, phase, slow, fast):
    """The direct and the head wave, of the speed that the phase names."""
    offsets = np.array([5, 20, 50, 75])
    exact = np.minimum(offsets / slow, offsets / fast + 20 * np.sqrt(slow**-2 - fast**-2))
    rows = [f"0,1,0,{x},1,{time},{phase}\n" for x, time in zip(offsets, exact, strict=True)]
    header = "src_x_km,src_y_km,src_depth_km,rec_x_km,rec_y_km,time,phase\n"
    (example / "picks.csv").write_text(header + "".join(rows))
    (example / "velocity.csv").write_text(model)
    seiche("lsqr", "run", example / "run.toml", "-o", example / "out", "--set", "weights=1")
    np.testing.assert_allclose(read_model(example / "out")["reference_time"], exact, atol=1e-7)


def test_an_s_wave_cannot_end_in_water(seiche, example):
    (example / "velocity.csv").write_text("top_km,vs_km_s\n0,0\n1,3\n")
    assert "has a fluid" in seiche("lsqr", "check", example / "run.toml", status=2).stderr


def invert_straight_rays(seiche, folder, ends, times, *settings, ranks=1):
    """From 6 km/s, in a grid of 40 km; `ends` is (pick, end, axis), in km."""
    header = "src_x_km,src_y_km,src_depth_km,rec_x_km,rec_y_km,rec_depth_km,time"
    table = np.c_[ends.reshape(-1, 6), times]
    np.savetxt(folder / "picks.csv", table, delimiter=",", header=header, comments="")
    (folder / "model.csv").write_text("depth_km,vp_km_s\n0,6\n")
    (folder / "run.toml").write_text(
        'travel_times = "picks.csv"\nvelocity_model = "model.csv"\nweights = 3\n[grid]\n'
        "x_km = [0, 40]\ny_km = [0, 40]\ndepth_km = [0, 16]\ncells = [4, 4, 2]\n"
    )
    changes = [word for setting in settings for word in ("--set", setting)]
    done = seiche("lsqr", "run", folder / "run.toml", "-o", folder, *changes, ranks=ranks)
    return read_model(folder), done.stdout


def random_ends(count):
    ends = np.random.default_rng(4).uniform(0, [40, 40, 16], (count, 2, 3))
    return ends, np.linalg.norm(ends[:, 1] - ends[:, 0], axis=1)


@pytest.mark.parametrize("ranks", [1, 3])
def test_mispicks_lose_their_weight(seiche, tmp_path, ranks):
    ends, lengths = random_ends(600)
    times = lengths / 4.5 + np.random.default_rng(5).normal(0, 0.02, 600)
    times[::30] += 10
    model, said = invert_straight_rays(seiche, tmp_path, ends, times, ranks=ranks)
    np.testing.assert_allclose(model["velocity_anomaly"], -25, atol=0.3)
    assert list(np.flatnonzero(model["pick_weight"] < 1)) == list(range(0, 600, 30))
    np.testing.assert_allclose(model["residual"], times - lengths / 4.5, atol=0.03)
    before, after = map(float, re.search(r"(\S+) s before and (\S+) s after", said).groups())
    good = model["pick_weight"] == 1
    assert before == pytest.approx(np.sqrt(np.mean(model["delay"][good] ** 2)), rel=0.01)
    assert after == pytest.approx(0.02, rel=0.1)


@pytest.mark.parametrize(("inside", "outside"), [(6, 5), (5, 5), (5, 6)])
def test_the_rock_outside_the_grid_is_not_put_into_it(seiche, tmp_path, inside, outside):
    """Half of the rays go on beyond x = 40 km."""
    ends, _ = random_ends(600)
    ends[::2, 1, 0] += 100
    lengths = np.linalg.norm(ends[:, 1] - ends[:, 0], axis=1)
    beyond = np.maximum(ends[:, 1, 0] - 40, 0) / np.abs(ends[:, 1, 0] - ends[:, 0, 0])
    times = lengths * ((1 - beyond) / inside + beyond / outside)
    model, said = invert_straight_rays(seiche, tmp_path, ends, times)
    assert "300, with their share" in said
    np.testing.assert_allclose(model["velocity_anomaly"], 100 * (inside / 6 - 1), atol=1)
    if outside == 6:
        model, _ = invert_straight_rays(seiche, tmp_path, ends, times, "exact_outside=true")
        np.testing.assert_allclose(model["velocity_anomaly"], 100 * (inside / 6 - 1), atol=1e-3)


def test_a_grid_too_large_for_the_memory_is_refused_before_tracing(seiche, example, tmp_path):
    large = "--set", "grid.cells=[1400, 1400, 1000]", "--set", f"weights={list(range(256))}"
    done = seiche("lsqr", "run", example / "run.toml", "-o", tmp_path, *large, status=1)
    assert "2160 rows and 1960000000 columns" in done.stderr


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("velocity.csv", "_km,velocity_km_s", ",velocity", "velocity looks like km/s"),
        ("velocity.csv", "60,", "-1,", "velocity.csv:3: the depth is less"),
        ("velocity.csv", "depth_km", "depth", "could be in metres or kilometres"),
        ("picks.csv", "depth_km", "depth", "source_depth_m or source_depth_km"),
        ("picks.csv", "time\n", "time\n#REF!,1,1,2,2,1\n", "picks.csv:2: source_x"),
        ("picks.csv", "_km", "", "source_depth_m or source_depth_km"),
        ("picks.csv", "_km", "_m", "the median travel time"),
        ("picks.csv", "receiver_y_km", "receiver_y", "receiver_y_m or receiver_y_km"),
        ("picks.csv", "receiver_y_km", "receiver_y_km (m)", "names two units"),
        ("picks.csv", "time\n", "time,phase\n1,1,1,2,2,1,S\n", "picks.csv:3: the phase is ''"),
        ("velocity.csv", "_km,velocity_km_s\n0,5.0\n60,8.0", ",vp\n0,5e3\n60,8e3", "or kilometres"),
        ("velocity.csv", "5.0\n60,8.0", "2.9\n60,4.6", "of the wave that the model is for"),
        ("run.toml", "x_km = [0, 80]", "x = [0, 1e-300]", "thinner than a micrometre"),
        ("run.toml", "x_km = [0, 80]", "x_km = [0, 1e306]", "must be two numbers from"),
        ("picks.csv", "source_depth_km", "magnitude", "add a column source_depth"),
        ("picks.csv", "time\n", "time\n1,1,1,2,2,\n", "picks.csv:2: travel_time ''"),
        ("run.toml", "x_km = [0, 80]", "x_km = [500, 580]", "no ray enters the grid"),
        ("run.toml", "[20, 20, 8]", "[90000, 90000, 8]", "the limit is"),
    ],
)
def test_mistakes_in_the_tables(seiche, example, tmp_path, name, old, new, message):
    (example / name).write_text((example / name).read_text().replace(old, new))
    assert message in seiche("lsqr", "run", example / "run.toml", "-o", tmp_path, status=2).stderr

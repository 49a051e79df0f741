"""Sampling-error correction, posterior inflation and optimal interpolation, against NumPy."""

import netCDF4
import numpy as np
import pytest

LON, LAT = np.arange(9.0), 40 + np.arange(5.0)
SHAPE = (len(LAT), len(LON))
AXES = {
    "lon": ("lon", LON, {"units": "degrees_east"}),
    "lat": ("lat", LAT, {"units": "degrees_north"}),
}
ENSEMBLE = 'ensemble.files = "m?.nc"\nensemble.variables = ["dye"]\n'
LOCAL = "localization.half_width_km = 250\n"
ENOI = 'method = "enoi"\nbackground.file = "state.nc"\n'
OBSERVED = np.array([10, 12, 21, 22, 30, 34, 11])  # places in the flattened grid
VALUES = np.array([1.5, -2, 0.3, 2.5, -1, 1.8, 0.2])
VARIANCE = 0.49
MANY = {"ranks": 3}
SLABS = ("--set", "ensemble.memory_gb=1e-6")


def table(kind="dye", values=VALUES):
    rows = zip(LON[OBSERVED % len(LON)], LAT[OBSERVED // len(LON)], values, strict=True)
    return "type,lon,lat,value,error\n" + "".join(f"{kind},{x},{y},{v},0.7\n" for x, y, v in rows)


def write_members(case):
    """Returns (member, place)."""
    random = np.random.default_rng(1)
    members = random.normal(size=(case.members, 1)) + random.normal(size=(case.members, 45))
    case.write_members(lambda n: {**AXES, "dye": ("lat lon", members[n].reshape(SHAPE), {})})
    return members


def result(case, name):
    return case.stored(f"output/{name}.nc", "dye").ravel()


def posterior(case):
    return np.array([result(case, f"m{n}") for n in range(case.members)])


def taper(place):
    """Gaspari and Cohn's, from one place to all."""
    lon, lat = (np.radians(a).ravel() for a in np.meshgrid(LON, LAT))
    points = np.array([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)]).T
    z = 2 * np.arcsin(np.linalg.norm(points - points[place], axis=1) / 2) * 6371 / 250
    near = np.polyval([-1 / 4, 1 / 2, 5 / 8, -5 / 3, 0, 1], z)
    far = np.polyval([1 / 12, -1 / 2, 5 / 8, 5 / 3, -5, 4], z) - 2 / (3 * np.maximum(z, 1))
    return np.where(z < 1, near, np.where(z < 2, far, 0))


def serial_eakf(members, correction=lambda r: 1):
    x = members.copy()
    for place, value in zip(OBSERVED, VALUES, strict=True):
        y = x[:, place]
        gain = y.var(ddof=1) / (y.var(ddof=1) + VARIANCE)
        change = gain * (value - y.mean()) + (np.sqrt(1 - gain) - 1) * (y - y.mean())
        r = np.corrcoef(x.T)[place]
        x += np.outer(change, taper(place) * correction(r) * r * x.std(axis=0) / y.std())
    return x


def anderson_factor(r, members):
    """From Wishart's density of the true correlation and the ratio of the sample deviations."""
    if abs(r) > 1 - 1e-9:
        return 1
    rho, ratio = np.linspace(-1, 1, 401)[:, None], np.exp(np.linspace(-8, 8, 161))
    density = (np.sqrt(1 - rho**2) * ratio / (1 - 2 * rho * r * ratio + ratio**2)) ** (members - 1)
    density /= density.sum()
    mean = (density * rho * ratio).sum()
    q = mean**2 / (density * (rho * ratio - mean) ** 2).sum() / (1 + 1 / members)
    return (density * rho).sum() / r * q / (1 + q)


@pytest.mark.parametrize("inflation", ["", 'inflation.kind = "adaptive"'])
def test_the_correction_scales_each_regression_by_andersons_factor(new_case, inflation):
    case = new_case()
    members = write_members(case)
    case.run(f"{ENSEMBLE}{LOCAL}sampling_error_correction = true\n{inflation}", table(), **MANY)
    expected = serial_eakf(members, lambda rs: [anderson_factor(r, case.members) for r in rs])
    np.testing.assert_allclose(posterior(case), expected, atol=3e-4)
    assert np.abs(expected - serial_eakf(members)).max() > 0.3


def test_the_correction_lowers_the_error_at_too_wide_a_localization(seiche, examples, tmp_path):
    def error(corrected):
        settings = [
            "twin={members=20, cycles=300, spin_up=500}",
            "model.size=80",
            "inflation.factor=1.1",
        ]
        settings += ["localization.half_width=1", f"sampling_error_correction={corrected}"]
        words = [word for setting in settings for word in ("--set", setting)]
        seiche("enkf", "twin", examples / "ensemble/lorenz96.toml", "--output", tmp_path, *words)
        with netCDF4.Dataset(tmp_path / "twin.nc") as file:
            return file["posterior_rmse"][:].mean()

    assert error("true") < min(0.3, 0.8 * error("false"))


def adapted(factor, sd, applied, gamma, mean, variance, value, members):
    """One step of El Gharamti (2018), with the observation taken out of the posterior."""
    variance /= (1 + gamma * (np.sqrt(applied) - 1)) ** 2
    if variance < VARIANCE:
        without = 1 / (1 / variance - 1 / VARIANCE)
        mean, variance = without * (mean / variance - value / VARIANCE), without

    def log_likelihood(f):
        total = ((1 + gamma * (np.sqrt(f) - 1)) ** 2 - 1 / members) * variance + VARIANCE
        return -0.5 * (np.log(total) + (value - mean) ** 2 / total)

    # The inverse gamma of this mode and deviation has the rate t × mode.
    t = np.roots([1, -7 - (factor / sd) ** 2, 16, -12]).real.max()
    length = 1e-20 / log_likelihood(factor + 1e-20j).imag
    roots = np.roots([1 - 1 / t, length - 2 * factor, factor * (factor - length)])
    new = roots[np.abs(roots - factor).argmin()]
    above = new + sd
    fall = log_likelihood(above) - log_likelihood(new)
    fall += t * (np.log(new / above) + factor * (1 / new - 1 / above))
    shape = fall / (np.log(new / above) + 1 - new / above) - 1
    fitted = (shape + 1) * new / (shape - 1) / np.sqrt(shape - 2) if shape > 2 else sd
    return np.clip(new, 1, 50), max(fitted if fitted <= 1.05 * sd else sd, 0.1)


def test_posterior_inflation_adapts_and_carries_over(new_case):
    case = new_case()
    updated = serial_eakf(write_members(case))
    settings = f'{ENSEMBLE}{LOCAL}[inflation.posterior]\nkind = "adaptive"\n'
    settings += "initial = 1.2\nsd_floor = 0.1\n"
    factors, sds = np.full(45, 1.2), np.full(45, 0.6)
    for arguments, options in [((), {}), (SLABS, MANY)]:
        case.run(settings, table(), *arguments, **options)
        applied = 1 + 0.9 * (factors - 1)
        x = updated.mean(axis=0) + np.sqrt(applied) * (updated - updated.mean(axis=0))
        np.testing.assert_allclose(posterior(case), x, atol=1e-10)
        factors = applied.copy()
        for place, value in zip(OBSERVED, VALUES, strict=True):
            y, gammas = x[:, place], taper(place) * np.abs(np.corrcoef(x.T)[place])
            observed = (y.mean(), y.var(ddof=1), value, case.members)
            for i in np.flatnonzero(gammas > 0):
                factors[i], sds[i] = adapted(factors[i], sds[i], applied[i], gammas[i], *observed)
        assert np.abs(factors - applied).max() > 0.1
        for name, expected in [("mean", factors), ("sd", sds)]:
            stem = f"posterior_inflation_{name}"
            np.testing.assert_allclose(result(case, stem), expected, atol=1e-7)
            (case.output / f"{stem}.nc").replace(case.folder / f"{name}.nc")
        settings += 'mean_file = "mean.nc"\nsd_file = "sd.nc"\n'


def test_a_fixed_posterior_factor_scales_the_letkfs_variance(new_case):
    case = new_case()
    write_members(case)
    spreads = []
    for factor in (1, 1.44):
        case.run(f'{ENSEMBLE}method = "letkf"\ninflation.posterior.factor = {factor}', table())
        spreads.append(result(case, "sd"))
    np.testing.assert_allclose(spreads[1], 1.2 * spreads[0])


def write_background(case, field, **others):
    case.write("state.nc", {**AXES, "dye": ("lat lon", field.reshape(SHAPE), {}), **others})


def kalman_increment(members, factor, innovations):
    b = factor * np.cov(members.T)[:, OBSERVED]
    return b @ np.linalg.solve(b[OBSERVED] + VARIANCE * np.eye(len(OBSERVED)), innovations)


@pytest.mark.parametrize(("arguments", "options"), [((), {}), (SLABS, MANY)])
def test_optimal_interpolation_gives_the_kalman_update(new_case, arguments, options):
    case = new_case()
    members, background = write_members(case), 3 + np.sin(np.arange(45.0))
    write_background(case, background, other=("lat", LAT, {}))
    case.run(f"{ENSEMBLE}{ENOI}inflation.factor = 0.4", table(), *arguments, **options)
    expected = background + kalman_increment(members, 0.4, VALUES - background[OBSERVED])
    np.testing.assert_allclose(result(case, "state"), expected, atol=1e-9)
    np.testing.assert_array_equal(case.stored("output/state.nc", "other"), LAT)
    assert not list(case.output.glob("m?.nc"))
    for name, values in [
        ("prior_mean", background),
        ("posterior_mean", expected),
        ("prior_spread", np.sqrt(0.4) * members.std(axis=0, ddof=1)),
    ]:
        stored = case.stored("output/observations.nc", name)
        np.testing.assert_allclose(stored, values[OBSERVED], atol=1e-9)


def test_optimal_interpolation_strides_as_the_letkf_does(new_case):
    case = new_case()
    write_background(case, write_members(case).mean(axis=0))
    local = f"{ENSEMBLE}localization.half_width_km = 500\n"
    case.run(f'{local}stride = 2\nmethod = "letkf"', table())
    filtered = result(case, "mean")
    case.run(f"{local}stride = 2\n{ENOI}", table())
    np.testing.assert_allclose(result(case, "state"), filtered, atol=1e-9)
    case.run(local + ENOI, table())
    assert 1e-6 < np.abs(result(case, "state") - filtered).max() < 0.1


def test_optimal_interpolation_keeps_bounds_and_what_is_out_of_reach(new_case):
    case = new_case()
    write_members(case)
    background = 1 + np.sin(np.arange(45.0))
    write_background(case, background)
    settings = "localization.half_width_km = 30\ndistributions.dye.lower_bound = 0"
    case.run(ENSEMBLE + ENOI + settings, table())
    np.testing.assert_array_equal(
        np.flatnonzero(result(case, "state") != background), np.sort(OBSERVED)
    )
    assert result(case, "state").min() == 0


def test_optimal_interpolation_linearises_about_the_background(new_case):
    case = new_case()
    random = np.random.default_rng(2)
    u, v = 10 * random.normal(size=(2, case.members, 45))

    def wind(east, north):
        return AXES | {
            name: ("lat lon", field.reshape(SHAPE), {"standard_name": name, "units": "m s-1"})
            for name, field in [("eastward_wind", east), ("northward_wind", north)]
        }

    case.write_members(lambda n: wind(u[n], v[n]))
    case.write("state.nc", wind(np.full(45, 3.0), np.full(45, 4.0)))
    settings = 'ensemble = { files = "m?.nc", variables = ["eastward_wind", "northward_wind"] }\n'
    case.run(settings + ENOI, table("wind_speed", 5 + VALUES))
    east, north = (case.stored("output/state.nc", f"{n}ward_wind") for n in ("east", "north"))
    expected = 5 + kalman_increment(0.6 * u + 0.8 * v, 1, VALUES)
    np.testing.assert_allclose((0.6 * east + 0.8 * north).ravel(), expected, atol=5e-3)


def test_each_observation_meets_the_background_at_its_time(new_case):
    case = new_case()
    members = write_members(case)
    time = ("time", [0.0, 1, 2], {"units": "days since 2020-01-01"})
    dye = ("time lat lon", np.arange(3.0)[:, None, None] * np.ones(SHAPE), {})
    case.write("state.nc", {**AXES, "time": time, "dye": dye})
    rows = table().replace("error\n", "error,time\n").replace(",0.7\n", ",0.7,2020-01-01T12:00\n")
    case.run(f"{ENSEMBLE}{ENOI}background.record = 2", rows)
    expected = [np.zeros(45), 1 + kalman_increment(members, 1, VALUES - 0.5), np.full(45, 2)]
    np.testing.assert_allclose(result(case, "state"), np.ravel(expected), atol=1e-9)


@pytest.mark.parametrize("broken", ["state.nc", "m3.nc"])
def test_a_hole_in_the_background_or_a_static_member_is_named(new_case, broken):
    case = new_case()
    write_members(case)
    write_background(case, np.ones(45))
    with netCDF4.Dataset(case.folder / broken, "a") as file:
        file["dye"][2, 3] = np.nan
    done = case.run(ENSEMBLE + ENOI, table(), status=2)
    assert f"{broken}: 'dye' is missing or infinite at x = 3, y = 42" in done.stderr


@pytest.mark.parametrize(
    ("settings", "members", "message"),
    [
        ("sampling_error_correction = true", 3, "needs 4 members"),
        ('sampling_error_correction = true\nmethod = "letkf"', 6, "need a serial method"),
        ('inflation.posterior.kind = "adaptive"\nmethod = "letkf"', 6, "need a serial method"),
        (ENOI + "inflation.relaxation = 0.5", 6, "no inflation but a fixed factor"),
    ],
)
def test_what_a_method_cannot_do_is_refused(new_case, settings, members, message):
    case = new_case()
    case.members = members
    write_background(case, write_members(case)[0])
    assert message in case.run(ENSEMBLE + settings, table(), status=2).stderr

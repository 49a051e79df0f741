"""The base state, from a sounding's file or a state file."""

import numpy as np
import pytest
from atmos_files import GAS, HEAT, VAPOUR_GAS, pressure_at, read, write_state

Z = np.array([0, 700, 800, 3000, 7000, 10000.0])
THETA = np.array([296, 296.5, 302, 309, 322, 370])
VAPOUR = np.array([9, 8, 4, 2, 0.1, 0.01]) / 1000
U, V = np.array([2, 2, 6, 12, 30, 21.0]), np.array([-3, -3, -1, 2, 8, 0.0])
P = pressure_at(Z, Z, THETA, VAPOUR, 98000)
T = THETA * (P / 1e5) ** (GAS / HEAT)
PARTIAL = P * VAPOUR / (GAS / VAPOUR_GAS + VAPOUR)
DEW = 243.5 / (17.67 / np.log(PARTIAL / 611.2) - 1)
HUMIDITY = PARTIAL / 611.2 / np.exp(17.67 * (T - 273.15) / (T - 29.65))
SPEED, FROM = np.hypot(U, V), np.degrees(np.arctan2(-U, -V)) % 360

RUN = """
grid = { points = [24, 1, 20], spacing = [2000, 2000, 500] }
time_step = 20
end_time = 0
initial.case = "rest"
sounding.file = "sounding.txt"
"""
FROM_STATE = RUN.replace('sounding.file = "sounding.txt"', 'initial.file = "state.nc"').replace(
    '"rest"', '"file"'
)


def rows(*columns, separator=" ", form="{:.10g}"):
    return "".join(separator.join(map(form.format, row)) + "\n" for row in np.transpose(columns))


MODEL = "980 296 9\n" + rows(Z[1:], THETA[1:], 1000 * VAPOUR[1:], U[1:], V[1:])
LISTED = ["PRES", "HGHT", "TEMP", "DWPT", "DRCT", "SKNT"], ["hPa", "m", "C", "C", "deg", "knot"]
FORMS = {
    "input_sounding": MODEL,
    "with remarks": "My case\r\n" + MODEL.replace("\n", " ! 1 2\r\n\r\n").replace(" ", "\t"),
    "with a row at the ground": MODEL.replace("\n", "\n0 296 9 2 -3\n", 1),
    "with decimal commas": MODEL.replace(" ", ";").replace(".", ","),
    "with commas": MODEL.replace(" ", ", "),
    "bare headings": "Z P THETA QV U V\n" + rows(Z, P / 100, THETA, 1000 * VAPOUR, U, V),
    "rows with gaps": "z,theta,qv,u,v,p\n"
    + rows(Z, THETA, VAPOUR, U, V, P, separator=",").replace("\n", "\n350,296.25,0.0085\n", 1),
    "from the top": "height (km);p (Pa);T (K);q;u;v\n"
    + rows(*np.flip([Z / 1000, P, T, VAPOUR / (1 + VAPOUR), U, V], 1), separator=";"),
    "relative humidity": "pressure_hPa,geopotential height_m,temperature_C,relative humidity_%,"
    "wind direction_degree,wind speed_m/s\n"
    + rows(P / 100, Z, T - 273.15, 100 * HUMIDITY, FROM, SPEED, separator=","),
    "a listing with gaps": "Observations at 12Z\n\n------\n"
    + "".join("".join(f"{word:>18}" for word in line) + "\n" for line in LISTED)
    + f"------\n{1000:18}{-170:18}\n"
    + rows(P / 100, Z, T - 273.15, DEW, FROM, SPEED * 3600 / 1852, separator="", form="{:18.10g}"),
}


def assert_is_the_sounding(history, lift=0.0, rounding=1e-7):
    z = history["height"] - lift
    for name, values in ("theta", THETA), ("vapour", VAPOUR), ("u", U), ("v", V):
        assert history[name][-1] == pytest.approx(np.interp(z, Z, values), rel=rounding), name
    pressure = pressure_at(z, Z, THETA, VAPOUR, 98000)
    assert history["pressure"][-1] == pytest.approx(pressure, rel=rounding)


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_sounding(atmos, tmp_path, form):
    (tmp_path / "sounding.txt").write_text(FORMS[form])
    atmos(RUN)
    assert_is_the_sounding(read(tmp_path / "output"))


def test_temperatures_without_pressures_are_put_in_balance(atmos, tmp_path):
    z = np.arange(0, 10001, 500)
    (tmp_path / "sounding.txt").write_text("z temperature\n" + rows(z, 15 - 0.0065 * z))
    atmos(RUN, "air.surface_pressure=101325")
    history = read(tmp_path / "output")
    standard = 101325 * (1 - 0.0065 * history["height"] / 288.15) ** (9.81 / GAS / 0.0065)
    assert history["pressure"][0] == pytest.approx(standard, rel=1e-4)
    assert "vapour" not in history


def test_a_sheared_wind_stays_in_balance_and_is_not_mixed(atmos, tmp_path):
    (tmp_path / "sounding.txt").write_text(MODEL)
    atmos(RUN, "air.coriolis=1e-4", "air.viscosity=300", "end_time=3600", "boundaries.x=open")
    assert_is_the_sounding(read(tmp_path / "output"))


def test_elevation_motion_and_extension(atmos, tmp_path):
    (tmp_path / "sounding.txt").write_text(MODEL)
    atmos(RUN, "sounding.elevation=-200", "sounding.grid_motion=[10, 1]")
    history = read(tmp_path / "output")
    history["u"] += 10
    history["v"] += 1
    assert_is_the_sounding(history, lift=-200)

    beyond = ["sounding.elevation=1000", "grid.points=[24, 1, 30]"]
    assert "ends at 11000 m" in atmos(RUN, *beyond, status=2).stderr
    assert "begins at 1000 m" in atmos(RUN, beyond[0], status=2).stderr
    atmos(RUN, *beyond, "sounding.outside=extend", "air.moisture=none")
    history = read(tmp_path / "output")
    z, theta, pressure = (history[n][..., 0, 0].ravel() for n in ("height", "theta", "pressure"))
    assert np.ptp((theta * (pressure / 1e5) ** (GAS / HEAT))[z > 11000]) < 1e-3
    assert 9.81 * np.log(theta[1] / theta[0]) / 500 == pytest.approx(1e-4, rel=0.1)
    assert pressure[2:20] == pytest.approx(pressure_at(z[2:20] - 1000, Z, THETA, 0, 98000))


@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        (MODEL.replace("980", "98000"), ":1: the surface pressure is 98000; give it in hPa"),
        (MODEL.replace("3000 309 2 12 2", "3000 309 2 12"), ":4: expected five numbers"),
        (MODEL.replace("3000 309", "3000 3O9"), ":4: expected five numbers"),
        (MODEL.replace("3000 309", "300 309"), ":4: the height 300 m is not above"),
        (MODEL.replace("3000 309 2", "3000 36 2"), ":4: the potential temperature is 36 K"),
        (MODEL.replace("3000 309 2", "3000 309 -2"), "mixing ratio is -2 g/kg"),
        (
            "z theta\n0 300\n9000 330\n4000 310\n20000 400\n",
            ":4: the height 4000 m is out of order",
        ),
        ("z theta wind_speed\n0 300 1\n20000 400 2\n", "wind_speed and wind_direction"),
        ("z theta\n0 300\n", "two heights or more"),
        ("p T\n1000 15\n100 -60\n", "height"),
    ],
)
def test_faults_are_named(atmos, tmp_path, text, phrase):
    (tmp_path / "sounding.txt").write_text(text)
    assert phrase in atmos(RUN, command="check", status=2).stderr


def test_two_soundings_are_refused(atmos, tmp_path):
    (tmp_path / "sounding.txt").write_text(MODEL)
    assert "file gives this" in atmos(RUN, "air.surface_theta=290", status=2).stderr


def write_air(path, terrain, moist=False, kind="f8", gas=GAS, **winds):
    """The sounding, with each wind a function of the height."""
    z = terrain + (np.arange(20)[:, None, None] + 0.5) * 500 * (1 - terrain / 1e4)
    theta, vapour = np.interp(z, Z, THETA), np.interp(z, Z, VAPOUR * moist)
    pressure = pressure_at(z, Z, THETA, VAPOUR * moist, 98000)
    virtual = theta * (pressure / 1e5) ** (GAS / HEAT) * (1 + vapour * VAPOUR_GAS / GAS)
    fields = {"theta": theta, "density": pressure * (1 + vapour) / (gas * virtual)}
    fields |= {name: np.interp(z, Z, values) for name, values in winds.items()}
    fields |= {"vapour": vapour} if moist else {}
    write_state(path, terrain, **{name: values.astype(kind) for name, values in fields.items()})


MOUNTAINS = 600 + np.cumsum(np.random.default_rng(3).normal(0, 90, (1, 24)), axis=1)


@pytest.mark.parametrize(
    ("options", "settings"),
    [
        ({}, []),
        ({"kind": "f4", "gas": 287.06}, ["air.viscosity=200"]),
        ({"moist": True}, ["air.viscosity=200", "boundaries.x=open"]),
    ],
    ids=["plain", "other constants in single precision", "moist between walls"],
)
def test_a_state_at_rest_over_mountains_stays_at_rest(atmos, tmp_path, options, settings):
    write_air(tmp_path / "state.nc", MOUNTAINS, **options)
    atmos(FROM_STATE, "end_time=3600", *settings)
    history = read(tmp_path / "output")
    assert ("vapour" in history) == ("moist" in options)
    assert max(np.abs(history[name]).max() for name in "uw") < 1e-4
    assert np.abs(history["theta"][-1] - history["theta"][0]).max() < 1e-4


def test_a_state_s_wind_along_a_ridge_is_geostrophic(atmos, tmp_path):
    write_air(tmp_path / "state.nc", MOUNTAINS, v=U)
    settings = ["end_time=3600", "air.coriolis=1e-4", "air.viscosity=200"]
    atmos(FROM_STATE, *settings)
    atmos(FROM_STATE, *settings, ranks=3, output="shared")
    history = read(tmp_path / "output")
    assert np.array_equal(history["u"], read(tmp_path / "shared")["u"])
    assert np.abs(history["u"]).max() < 1e-4
    assert history["v"][-1] == pytest.approx(history["v"][0], abs=1e-4)

    # Without the force that holds it, it turns as an inertial oscillation.
    write_air(tmp_path / "state.nc", 0 * MOUNTAINS, v=U)
    atmos(FROM_STATE, *settings[:2], "air.wind=[0, 0]")
    history = read(tmp_path / "output")
    assert history["u"][-1] == pytest.approx(history["v"][0] * np.sin(0.36), abs=1e-4)


@pytest.mark.parametrize("gradient", [0, 1], ids=["implied", "in the file"])
def test_a_geostrophic_wind_between_open_sides_stays(atmos, tmp_path, gradient):
    """In neutral air, a uniform v is balanced by an Exner pressure that rises evenly along x."""
    z, x = (np.arange(20)[:, None, None] + 0.5) * 500, (np.arange(24) + 0.5) * 2000
    exner = 1 + (gradient * 1e-4 * 15 * x - 9.81 * z) / (HEAT * 300)
    density = 1e5 * exner ** (HEAT / GAS - 1) / (GAS * 300)
    uniform = {"theta": np.full(exner.shape, 300.0), "v": np.full(exner.shape, 15.0)}
    write_state(tmp_path / "state.nc", 0, density=density, **uniform)
    atmos(FROM_STATE, "end_time=3600", "air.coriolis=1e-4", "boundaries.x=open")
    history = read(tmp_path / "output")
    assert np.abs(history["u"]).max() < 0.01
    assert history["v"] == pytest.approx(15, abs=0.01)


def test_an_input_sounding_without_its_first_row_is_named(atmos, tmp_path):
    (tmp_path / "input_sounding").write_text(MODEL.split("\n", 1)[1])
    refusal = atmos(RUN, "sounding.file=input_sounding", status=2)
    assert "input_sounding:1: expected a row of three numbers" in refusal.stderr

"""Inventories, tables of sources and their heights, against the masses that they state."""

import netCDF4
import numpy as np
import pytest

QUICK = ("method=semi_lagrangian", "time_step=10800")
TRACERS = '[[tracer]]\nname = ["co", "so2"]\nmolar_mass_grams = 28'
LON, LAT = np.arange(5.0, 360, 10), np.arange(-85.0, 90, 10)
GLOBE = 4 * np.pi * 6371220.0**2
RUN = 2 * 86400
POINT = '[[emission]]\ntracer = "co"\nrate = 1\n'
SUMMIT = POINT + "longitude = 114.6\nlatitude = 0\n"  # at 700 hPa


def inventory(archive, units, values, settings="", **options):
    archive.write()
    archive.write_surface("flux.nc", units, values, LON, LAT, **options)
    emission = f'[[emission]]\ntracer = "co"\nfile = "flux.nc"\nvariable = "field"\n{settings}'
    return archive.run_file(emission, TRACERS)


@pytest.mark.parametrize(
    ("units", "settings", "rate"),
    [
        ("mol m-2 s-1", "", 0.028 * GLOBE),
        ("molecules/cm2/s", "", 0.028e4 / 6.02214076e23 * GLOBE),
        ("molec cm^-2 s^-1", "", 0.028e4 / 6.02214076e23 * GLOBE),
        ("kg(CO)/m2/s", "", GLOBE),
        ("g C m-2 day-1", "scale = 2.33", 2.33e-3 / 86400 * GLOBE),
        ("kg/s", "", 36 * 18),
        ("Tonnes", 'units = "Tonnes / year"', 36 * 18 * 1e3 / (365.2422 * 86400)),
    ],
)
def test_units_of_inventories(archive, transport, units, settings, rate):
    result = transport(inventory(archive, units, 1, settings), *QUICK)
    assert result["co_mass"][-1] == pytest.approx(rate * RUN, rel=1e-6)


@pytest.mark.parametrize("units", ["Tg", "Tg/month"])
def test_monthly_totals_are_spread_over_their_own_months(archive, transport, units):
    values = np.array([1, 3])[:, None, None]
    result = transport(inventory(archive, units, values, hours=[-27 * 24, 24]), *QUICK)
    assert result["co_mass"][-1] == pytest.approx(36 * 18e9 * (1 / 28 + 3 / 31), rel=1e-9)


@pytest.mark.parametrize(
    ("units", "phrase"),
    [("g C m-2 day-1", "`scale`"), ("Tonnes", "over what time"), ("K", "none of an emission")],
)
def test_units_that_leave_the_mass_open(archive, seiche, units, phrase):
    assert phrase in seiche("transport", "check", inventory(archive, units, 1), status=2).stderr


def test_sectors_add_up_and_the_sea_emits_nothing(archive, transport):
    run_file = inventory(archive, "kg m-2 s-1", 8e-12)
    with netCDF4.Dataset(archive.folder / "flux.nc", "a") as file:
        file.createDimension("sector", 3)
        file.createVariable("sector", "i4", "sector").ids = "0: Farms; 1: Energy; 2: Waste"
        file["sector"][:] = range(3)
        file.createVariable("land", "f4", ("sector", "lat", "lon")).units = "kg m-2 s-1"
        file["land"][:, :, :9] = np.array([1e-12, 2e-12, 4e-12])[:, None, None]
    for settings, flux in [
        (["variable=land"], 7 / 4),
        (["variable=land", "select.sector=Energy"], 2 / 4),
        (['variable=["land", "field"]'], 7 / 4 + 8),
    ]:
        result = transport(run_file, *QUICK, *(f"emission[0].{line}" for line in settings))
        assert result["co_mass"][-1] == pytest.approx(flux * 1e-12 * GLOBE * RUN, rel=1e-6)


def table(archive, text, settings='tracer = "co"'):
    archive.write(weather=1)
    (archive.folder / "sources.csv").write_text(text)
    return archive.run_file(f'[[emission]]\ntable = "sources.csv"\n{settings}', TRACERS)


def test_a_table_is_its_rows_as_emissions(archive, transport):
    rows = """Name;Species;Lat;Lon;Time (UTC);Bottom (km agl);Top (km agl);Rate (t/h)
        Etna;SO2;37,75;15;2001-02-28 05:00;1;3;3,6
        Stack;co;0;114,6;;0,1;0,1;36
        Etna;SO2;37,75;15;2001-03-01 04:00;0;0;0
        Etna;SO2;37,75;15;2001-02-28 19:00;2;9;7,2"""
    result = transport(table(archive, rows, "end_hours = 40"), *QUICK, ranks=2)
    assert result["so2_mass"][-1] == pytest.approx(3600 * (14 + 2 * 9))
    etna = '[[emission]]\ntracer = "so2"\nlongitude = 15\nlatitude = 37.75\n'
    emissions = [
        etna + "rate = 1\nstart_hours = 5\nend_hours = 19\nheight_above_ground = [1000, 3000]",
        etna + "rate = 2\nstart_hours = 19\nend_hours = 28\nheight_above_ground = [2000, 9000]",
        SUMMIT.replace("rate = 1", "rate = 10") + "end_hours = 40\nheight_above_ground = 100",
    ]
    expected = transport(archive.run_file("\n".join(emissions), TRACERS), *QUICK)
    for name in ("co", "so2"):
        np.testing.assert_allclose(result[name], expected[name], atol=1e-9 * expected[name].max())


def test_many_puffs_by_their_masses(archive, transport):
    generator = np.random.default_rng(1)
    lon, lat, start, mass = generator.uniform([-180, -90, -3, 0], [180, 90, 50, 9], (3000, 4)).T
    rows = [",".join(map(str, [*row, 90])) for row in zip(lon, lat, start, mass, strict=True)]
    text = "\n".join(["lon,lat,start_hours,mass [kg],duration (min)", *rows])
    result = transport(table(archive, text), *QUICK)
    within = (np.clip(start + 1.5, 0, 48) - np.clip(start, 0, 48)) / 1.5
    assert result["co_mass"][-1] == pytest.approx(mass @ within, rel=1e-12)


@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        ("lon,lat,rate,start\n1,2,3,6", "sources.csv:2: cannot read '6' as a time"),
        ("lon,lat,rate,start\n1,2,3,01/03/2001", "cannot read '01/03/2001' as a time"),
        ("lon,lat,mass\n1,2,3", "a mass needs a start"),
        ("lon,lat,rate\n1,2,3\n1,2,-3", "sources.csv:3"),
        ("lon,lat,rate,tracer\n1,2,3,ash", "no tracer 'ash'"),
        ("lon,lat,rate,top\n1,2,3,4", "both a bottom and a top"),
        ("lon,lat,rate,height\n1,2,3,50\n114.6,0,3,50", "sources.csv:3: its height of 50 m"),
    ],
)
def test_bad_tables(archive, seiche, text, phrase):
    assert phrase in seiche("transport", "check", table(archive, text), status=2).stderr


@pytest.mark.parametrize(
    ("height", "phrase"),
    [
        ("height = [0, 1500]", "under the ground"),
        ("height = [25000, 30000]", "above the winds, whose levels reach from 1000 to 50 hPa"),
        ("height_above_ground = [1000, 21000]", "above the winds"),
    ],
)
def test_sources_where_there_is_no_wind_are_refused(archive, seiche, height, phrase):
    archive.write(weather=1)
    done = seiche("transport", "check", archive.run_file(SUMMIT + height, TRACERS), status=2)
    assert "emission[0]" in done.stderr
    assert phrase in done.stderr


def test_heights_above_the_ground(archive, transport):
    """Over a plateau at 700 hPa, which the standard atmosphere puts 3012.2 m above the sea."""
    archive.write()

    def run(height):
        run_file = archive.run_file(SUMMIT + height, TRACERS)
        return transport(run_file, *QUICK, "winds.surface_pressure=7e4")["co"]

    expected = run("height = [4012.2, 15012.2]")
    result = run("height_above_ground = [1000, 12000]")
    np.testing.assert_allclose(result, expected, atol=1e-4 * expected.max())


def test_puffs_on_the_edges_of_elements_keep_their_masses(archive, transport):
    """A node there has little area, so a semi-Lagrangian step may first multiply its mass."""
    places = [(15, 37.75, 1), (-90, 22.5, 1), (105, 33, 1), (40, -50, 2)]
    text = "lon,lat,rate,height\n" + "".join(f"{x},{y},{rate},5000\n" for x, y, rate in places)
    run_file = table(archive, text, 'tracer = "co"\nend = 60')
    result = transport(run_file, *QUICK, "grid.ne=15", "time_step=1800", "end_time_days=0.125")
    masses = result["co_burden"][-1].sum(1) * np.cos(np.radians(result["lat"]))
    assert masses[result["lat"] > 0].sum() / masses.sum() == pytest.approx(3 / 5, abs=1e-3)

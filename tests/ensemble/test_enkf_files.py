"""seiche-enkf on the files that models write, and on faulty ones."""

import netCDF4
import numpy as np
import pytest

LON, LAT, DEPTH = np.arange(150.0, 220, 10), np.arange(-20.0, 30, 10), np.array([5.0, 50, 200])
NOISE = np.random.default_rng(1).normal(size=(6, 3, 5, 7))
TEMP = 10 + NOISE
SETTINGS = """
localization = { half_width_km = 1500, vertical_half_width = 120 }
[ensemble]
files = "m*.nc"
variables = ["temp"]
"""
TABLE = """type,lon,lat,depth,value,error
temp,-175,3,20,11,0.5
temp,172,-11,150,9,0.5
temp,185,4,60,10.5,0.5
"""


def ocean(member, **changes):
    return {
        "time": ("time", [59.0], {"units": "days since 2000-01-01", "calendar": "noleap"}),
        "depth": ("depth", DEPTH, {"units": "m", "positive": "down"}),
        "lat": ("lat", LAT, {"units": "degrees_north"}),
        "lon": ("lon", LON, {"units": "degrees_east"}),
        "temp": ("depth lat lon", TEMP[member], {"units": "degC"}),
        "other": ("lat lon", NOISE[member, 0].astype("f4"), {"note": "kept"}),
    } | changes


@pytest.fixture
def plain(new_case):
    """The third member's posterior from files without any quirk."""
    case = new_case("plain")
    case.write_members(ocean, file_format="NETCDF3_64BIT_OFFSET")
    case.run(SETTINGS, TABLE)
    before, after = ((case.folder / name).read_bytes() for name in ("m2.nc", "output/m2.nc"))
    posterior = case.stored("output/m2.nc", "temp")
    assert np.abs(posterior - TEMP[2]).max() > 0.3
    stored = (values.astype(">f8").tobytes() for values in (TEMP[2], posterior))
    assert before.replace(*stored) == after
    return posterior


def test_axis_order_direction_and_units_do_not_matter(new_case, plain):
    def quirky(member):
        kelvin = member == 3
        return ocean(
            member,
            lat=("lat", LAT[::-1], {"units": "degrees_north"}),
            lon=("lon", (LON + 180) % 360 - 180, {"units": "degrees_east"}),
            temp=(
                "time lon depth lat",
                TEMP[member, :, ::-1].transpose(2, 0, 1)[None] + 273.15 * kelvin,
                {"units": "K" if kelvin else "DEG C"},
            ),
        )

    case = new_case()
    case.write_members(quirky, "m{}/restart.nc")
    case.run(SETTINGS.replace("m*.nc", "m*/restart.nc"), TABLE, ranks=2)
    posterior = case.stored("output/m2/restart.nc", "temp")[0].transpose(1, 2, 0)[:, ::-1]
    np.testing.assert_allclose(posterior, plain, atol=1e-12)
    assert case.stored("output/m3/restart.nc", "temp").min() > 270


def test_packing_and_land_survive(new_case, plain):
    def packed(member):
        scale = 1e-3 * (1 + member / 10)
        values = np.round(NOISE[member] / scale).astype("i2")
        values[:, 0, :2] = -32767
        attributes = {"scale_factor": scale, "add_offset": 10.0, "_FillValue": np.int16(-32767)}
        return ocean(member, temp=("depth lat lon", values, attributes))

    case = new_case()
    case.write_members(packed)
    case.run(SETTINGS, TABLE + "temp,165,-15,20,3,0.1\ntemp,140,0,20,3,0.1\ntemp,180,0,201,3,1\n")
    assert case.outcomes()[3:] == ["masked", "outside_grid", "outside_levels"]
    posterior = case.stored("output/m2.nc", "temp")
    assert (posterior[:, 0, :2] == -32767).all()
    assert np.isnan(case.stored("output/mean.nc", "temp")[:, 0, :2]).all()
    np.testing.assert_allclose(10 + 1.2e-3 * posterior[:, 1:], plain[:, 1:], atol=5e-3)


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize("zlib", [False, True])
@pytest.mark.parametrize("kind, middle, fill", [("i2", 0, -32767), ("u2", 32768, 65535)])
def test_packing_widens_for_an_update_beyond_it(new_case, kind, middle, fill, zlib, ranks):
    step = 4 / 32000
    numbers = np.round(NOISE / step) + middle
    numbers[:, :, 0, 0] = fill
    offset = 10 - middle * step
    packing = {"scale_factor": step, "add_offset": offset, "_FillValue": np.dtype(kind).type(fill)}
    values = np.where(numbers == fill, np.nan, offset + step * numbers)
    table = "type,lon,lat,depth,value,error\ntemp,180,0,50,17,0.1\n"

    loose, packed = new_case("loose"), new_case("packed")
    loose.write_members(lambda m: ocean(m, temp=("depth lat lon", values[m], {})))
    loose.run(SETTINGS, table)
    packed.write_members(
        lambda m: ocean(m, temp=("depth lat lon", numbers[m].astype(kind), packing)), zlib=zlib
    )
    packed.run(SETTINGS, table, ranks=ranks)
    with netCDF4.Dataset(packed.output / "m2.nc") as file:
        assert file["temp"].scale_factor == 2 * step
        posterior = file["temp"][:].filled(np.nan)
    assert np.nanmax(posterior) > 16
    np.testing.assert_allclose(posterior, loose.stored("output/m2.nc", "temp"), atol=2 * step)


def test_coordinates_levels_and_mask_from_a_grid_file(new_case, plain):
    wet = np.ones((1, 3, 5, 7), "i1")
    wet[0, 1:, 4] = 0
    lon, lat = np.meshgrid(LON, LAT)
    case = new_case()
    case.write_members(lambda m: {"temp": ("t nav_lev y x", TEMP[m] * wet, {})})
    grid = {
        "glamt": ("t y x", lon[None], {}),
        "gphit": ("t y x", lat[None], {}),
        "gdept_0": ("t z y x", DEPTH[:, None, None] + 0 * wet, {}),
        "tmask": ("t z y x", wet, {}),
    }
    case.write("grid.nc", grid)
    case.run(
        SETTINGS + 'grid_file = "grid.nc"\ngeometry = "sphere"\n[variables.temp]\n'
        'x = "glamt"\ny = "gphit"\nlevels = "gdept_0"\nmask = "tmask"\n',
        TABLE,
    )
    np.testing.assert_allclose(case.stored("output/m2.nc", "temp"), plain * wet, atol=1e-12)


@pytest.mark.parametrize("place", ["159,0,20", "180,20,51"])
def test_zeros_that_could_be_land_or_values_must_be_declared(new_case, place):
    wet = np.ones((3, 5, 7))
    wet[:, :, 0] = wet[2, 4] = 0
    prior = (TEMP + 25) * wet
    case = new_case()
    case.write_members(lambda m: ocean(m, temp=("depth lat lon", prior[m], {})))
    table = f"type,lon,lat,depth,value,error\ntemp,180,20,49,35,1\ntemp,{place},35,1\n"
    for bound in ("", "[distributions.temp]\nlower_bound = 0"):
        assert 'zeros = "land"' in case.run(SETTINGS + bound, table, status=2).stderr

    case.run(SETTINGS + '[variables.temp]\nzeros = "land"', table)
    assert case.outcomes() == ["assimilated", "masked"]
    assert (case.stored("output/m2.nc", "temp")[wet == 0] == 0).all()

    case.run(SETTINGS + '[variables.temp]\nzeros = "values"', table)
    assert case.outcomes() == ["assimilated"] * 2
    exact = {
        "159,0,20": 0.9 * (2 * prior[:, 0, 2, 1] + prior[:, 1, 2, 1]) / 3,
        "180,20,51": 149 / 150 * prior[:, 1, 4, 3],
    }
    np.testing.assert_allclose(case.stored("output/observations.nc", "priors")[1], exact[place])


@pytest.mark.parametrize(
    ("kind", "order", "storage"),
    [
        ("f4", (0, 1, 2), {}),
        ("f8", (0, 1, 2), {"shuffle": False, "chunksizes": (2, 3, 4)}),
        ("i2", (0, 1, 2), {"chunksizes": (1, 2, 7)}),
        ("f4", (2, 0, 1), {}),
        ("f4", (0, 1, 2), {"fletcher32": True}),
    ],
)
def test_compression_changes_no_value(new_case, kind, order, storage):
    def member(m):
        values = (TEMP[m] * (1000 if kind == "i2" else 1)).astype(kind)
        values[:, 0, :2] = -999
        attributes = {"_FillValue": -999} | ({"scale_factor": 1e-3} if kind == "i2" else {})
        names = " ".join(("depth", "lat", "lon")[axis] for axis in order)
        return ocean(m, temp=(names, values.transpose(order), attributes))

    loose, packed = new_case("loose"), new_case("packed")
    loose.write_members(member)
    loose.run(SETTINGS, TABLE)
    expected = loose.stored("output/m2.nc", "temp")
    assert (expected != loose.stored("m2.nc", "temp")).any()
    packed.write_members(member, zlib=True, **storage)
    for limit, ranks in (("", 1), ("memory_gb = 2e-6", 2 if storage else 1)):
        packed.run(SETTINGS + limit, TABLE, ranks=ranks, threads=3 - ranks)
        np.testing.assert_array_equal(packed.stored("output/m2.nc", "temp"), expected)
        assert {f.name for f in packed.output.iterdir()} == {f.name for f in loose.output.iterdir()}
    with netCDF4.Dataset(packed.output / "m2.nc") as file:
        assert file["temp"].filters()["zlib"]


def test_values_take_the_units_of_the_model(new_case, plain):
    case = new_case()
    case.write_members(ocean)
    rows = [line.rsplit(",", 2) for line in TABLE.splitlines()[1:]]
    table = "type,lon,lat,depth,value (K),error\n" + "\n".join(
        f"{start},{float(value) + 273.15},{error}" for start, value, error in rows
    )
    case.run(SETTINGS, table)
    np.testing.assert_allclose(case.stored("output/m2.nc", "temp"), plain, atol=1e-12)
    assert "does not convert" in case.run(SETTINGS, table.replace("(K)", "(m)"), status=2).stderr


@pytest.mark.parametrize(
    "setting",
    [
        'grid_file = "other.nc"\n[variables.temp]\nmask = "wet"',
        '[inflation]\nkind = "adaptive"\nmean_file = "other.nc"',
    ],
)
def test_a_mask_or_inflation_that_is_upside_down_is_refused(new_case, setting):
    case = new_case()
    case.write_members(ocean)
    lat = ("lat", LAT[::-1], {"units": "degrees_north"})
    case.write("other.nc", ocean(0, lat=lat, wet=("lat lon", np.ones((5, 7)), {})))
    (case.folder / "obs.csv").write_text(TABLE)
    (case.folder / "run.toml").write_text('observations.files = "obs.csv"\n' + SETTINGS + setting)
    done = case.seiche("enkf", "check", case.folder / "run.toml", status=2)
    assert "'lat' runs the other way" in done.stderr


def test_a_tiny_file_that_claims_a_vast_variable_is_refused(new_case):
    case = new_case()
    case.write_members(ocean)
    with netCDF4.Dataset(case.folder / "vast.nc", "w") as file:
        for name, size in (("n", 10**8), ("y", 30_000), ("x", 30_000), ("c", 10**6)):
            file.createDimension(name, size)
        file.createVariable("temp", "f4", ["y", "x"], zlib=True)
        file.createVariable("type", "S1", ["n", "c"], zlib=True)
    for setting in ('ensemble.files=["vast.nc","m0.nc"]', "observations.files=vast.nc"):
        assert "it claims" in case.run(SETTINGS, TABLE, "--set", setting, status=2).stderr


@pytest.mark.parametrize("pattern", ["m{}.nc", "m{}/restart.nc"])
def test_members_of_two_analyses_never_pass_for_one_ensemble(new_case, pattern):
    case = new_case()
    case.write_members(ocean, pattern)
    settings = SETTINGS.replace("m*.nc", pattern.format("*"))
    case.run(settings, TABLE)

    last = case.output / pattern.format(5)
    (case.folder / pattern.format(5)).unlink()
    assert f"{last} is no member" in case.run(settings, TABLE, status=2).stderr

    last.rename(f"{last}.partial")  # as a kill leaves it, just before the end
    case.output = case.folder / "next"
    done = case.run(settings.replace('"m*', '"output/m*'), TABLE, status=2)
    assert "was stopped" in done.stderr


def test_levels_from_the_thickness_of_layers(new_case, plain):
    thickness = np.array([10.0, 80, 220])[:, None, None] + np.zeros((5, 7))
    case = new_case()
    case.write_members(
        lambda m: ocean(m, temp=("Layer lat lon", TEMP[m], {}), h=("Layer lat lon", thickness, {}))
    )
    case.run(SETTINGS + '[variables.temp]\nthickness = "h"', TABLE)
    np.testing.assert_allclose(case.stored("output/m2.nc", "temp"), plain, atol=1e-12)


def test_staggered_winds_on_each_members_own_heights(new_case):
    def position(i, j):
        return 175 + i + 0.3 * j, 40 + j - 0.2 * i

    def height(member, k, i):
        return (500 + 20 * member) * k + 30 * i

    def wrf(member):
        k, j, i = np.mgrid[:4, :5, :6].astype(float)
        ku, ju, iu = np.mgrid[:3, :5, :7] + np.array([0.5, 0, -0.5]).reshape(3, 1, 1, 1)
        variables = {
            "PHB": (
                "Time bottom_top_stag south_north west_east",
                [9.80665 * height(0, k, i)],
                {"units": "m2 s-2"},
            ),
            "PH": (
                "Time bottom_top_stag south_north west_east",
                [9.80665 * 20 * member * k],
                {"units": "m2 s-2"},
            ),
            "U": (
                "Time bottom_top south_north west_east_stag",
                np.float32([member + 0.01 * height(member, ku, iu) + 2 * ju]),
                {"coordinates": "XLONG_U XLAT_U XTIME"},
            ),
            "PSFC": (
                "Time south_north west_east",
                np.float32([1e5 + 9 * member + i[0]]),
                {"coordinates": "XLONG XLAT"},
            ),
        }
        for ending, across, (lon, lat) in (
            ("", "west_east", position(i[0], j[0])),
            ("_U", "west_east_stag", position(iu[0], ju[0])),
        ):
            variables["XLONG" + ending] = (
                f"Time south_north {across}",
                [(lon + 180) % 360 - 180],
                {"units": "degree_east"},
            )
            variables["XLAT" + ending] = (
                f"Time south_north {across}",
                [lat],
                {"units": "degree_north"},
            )
        return variables

    case = new_case()
    case.write_members(wrf)
    lon, lat = position(3.7, 2.25)
    rows = [
        f"U,{lon},{lat},900,,16,1",
        f"U,{lon},{lat},,2,16,1",
        f"PSFC,{lon},{lat},,,100030,9",
        f"U,{lon},{lat},1400,,16,1",
    ]
    settings = SETTINGS.replace('["temp"]', '["U", "PSFC"]').replace("= 120", "= 200")
    case.run(
        settings + '[variables.U]\nlevels = ["PH", "PHB"]\n',
        "\n".join(["type,lon,lat,height,level,value,error", *rows]),
        ranks=2,
    )
    assert case.outcomes() == ["assimilated"] * 3 + ["outside_levels"]
    members = np.arange(6)
    exact = [
        members + 9 + 4.5,
        members + 0.01 * height(members, 1.5, 3.7) + 4.5,
        1e5 + 9 * members + 3.7,
    ]
    np.testing.assert_allclose(
        case.stored("output/observations.nc", "priors")[:3], exact, rtol=1e-6
    )
    case.run(
        settings + '[variables.U]\nlevels = ["PH", "PHB"]\n',
        "\n".join(["type,lon,lat,height,level,value,error", rows[1]]),
    )
    changed = np.abs(case.stored("output/mean.nc", "U_increment")[0, :, 2, 4]) > 0
    assert list(changed) == [False, True, False]


def test_a_cartesian_grid_with_precomputed_priors(new_case):
    case = new_case()
    axes = {
        "x": ("x", np.arange(7.0), {"units": "km"}),
        "y": ("y", np.arange(5.0), {"units": "km"}),
    }
    case.write_members(lambda m: axes | {"temp": ("y x", TEMP[m, 0], {})})
    priors = 3 * TEMP[:, 0, 2, 1]
    columns = {"x": 1000.0, "y": 2000.0, "value": 33.0, "error": 2.0}
    table = {name: ("n", [value], {}) for name, value in columns.items()}
    case.write(
        "obs.nc",
        table
        | {
            "type": ("n c", np.array([list("RAD")], "S1"), {}),
            "priors": ("n member", [priors], {}),
        },
    )
    settings = (
        'observations.assimilate.RAD = ""\ntypes.RAD = { precomputed = true, half_width = 2000 }\n'
    )
    case.run(settings + SETTINGS, "", "--set", "observations.files=obs.nc")
    gain = [np.cov(TEMP[:, 0, 2, i], priors)[0, 1] / (priors.var(ddof=1) + 4) for i in (1, 3, 5)]
    exact = np.multiply(gain, [1, 5 / 24, 0]) * (33 - priors.mean())
    np.testing.assert_allclose(
        case.stored("output/mean.nc", "temp_increment")[2, 1::2], exact, atol=1e-13
    )
    assert list(case.stored("output/observations.nc", "dart_qc")) == [2]


def test_bad_observations_are_counted_and_change_nothing(new_case, plain):
    case = new_case()
    case.write_members(ocean)
    rows = [line + ",2000-03-01 12:00" for line in TABLE.splitlines()[1:]]
    rows += [
        "temp,180,0,9,NaN,1,",
        "temp,180,0,9,9,0,",
        "temp,180,0,9,9,-1,",
        "temp,180,0,9,9,1,2000-02-29 12:00",
    ]
    table = "\n".join(["type,lon,lat,depth,value,error,time", *rows])
    done = case.run("observations.window_hours = 24\n" + SETTINGS, table)
    assert (
        "1 with a missing value or place, 2 without a positive error, 1 outside the time"
        in done.stdout
    )
    np.testing.assert_array_equal(case.stored("output/m2.nc", "temp"), plain)


def test_a_member_below_its_bound_is_moved_onto_it(new_case):
    case = new_case()
    case.write_members(lambda m: ocean(m, temp=("depth lat lon", np.maximum(NOISE[m], -1e-12), {})))
    done = case.run(
        SETTINGS + '[distributions.temp]\nkind = "rank_histogram"\nlower_bound = 0',
        TABLE.replace(",11,", ",1,"),
    )
    assert f"{(NOISE < 0).sum()} prior" in done.stdout
    assert case.stored("output/m2.nc", "temp").min() == 0


@pytest.mark.parametrize("ranks", [1, 3])
def test_an_update_beyond_the_valid_range_widens_it_unless_it_is_bounded(new_case, ranks):
    case = new_case()
    limit = {"valid_min": np.float32(7.1)}
    prior = np.maximum(TEMP, 7.5).astype("f4")
    case.write_members(lambda m: ocean(m, temp=("depth lat lon", prior[m], limit)))
    table = TABLE.replace(",9,0.5", ",2,0.1")
    case.run(SETTINGS, table, ranks=ranks)
    with netCDF4.Dataset(case.output / "m2.nc") as file:
        assert not np.ma.is_masked(file["temp"][:])
        assert file["temp"].valid_min == file["temp"][:].min() < 3
    case.run(SETTINGS + "[distributions.temp]\nlower_bound = 7.1", table)
    assert case.stored("output/m2.nc", "temp").min() == limit["valid_min"]


def put_nan(folder):
    with netCDF4.Dataset(folder / "m4.nc", "a") as file:
        file["temp"][2, 4, 1] = np.nan


def shift_grid(folder):
    with netCDF4.Dataset(folder / "m3.nc", "a") as file:
        file["lon"][:] += 0.5


@pytest.mark.parametrize(
    ("damage", "settings", "phrases"),
    [
        (put_nan, SETTINGS + "memory_gb = 2e-6", ["m4.nc", "'temp'", "x = 160, y = 20"]),
        (shift_grid, SETTINGS, ["m3.nc", "one grid"]),
        (lambda folder: (folder / "m1.nc").write_text("PK"), SETTINGS, ["m1.nc", "zip"]),
        (lambda folder: (folder / "m3.nc").unlink(), SETTINGS, ["m3.nc", "missing"]),
        (None, SETTINGS.replace('"m*.nc"', '["m0.nc", "m9.nc"]'), ["m9.nc"]),
        (
            None,
            'observations.assimilate.XBT = "temp"\n' + SETTINGS,
            ["no observation can be used", "3 of a type"],
        ),
        (None, SETTINGS + "[distributions.tmep]\nlower_bound = 0", ["tmep", "temp"]),
        (
            None,
            SETTINGS.replace("half_width_km = 1500", "half_width = 0.2"),
            ["half_width_radians"],
        ),
    ],
)
def test_a_fault_stops_the_run_by_name_before_anything_is_written(
    new_case, damage, settings, phrases
):
    case = new_case()
    case.write_members(ocean)
    if damage:
        damage(case.folder)
    done = case.run(settings, TABLE, status=2, ranks=2 if damage is put_nan else 1)
    for phrase in phrases:
        assert done.stderr.count(phrase) >= 1, done.stderr
    assert not list(case.output.glob("*"))


def test_inputs_are_never_overwritten(new_case):
    case = new_case()
    case.write_members(ocean)
    case.output = case.folder
    assert "is an input" in case.run(SETTINGS, TABLE, status=2).stderr

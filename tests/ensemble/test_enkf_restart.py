"""The updated members are ones that their models can restart from."""

import netCDF4
import numpy as np
import pytest

LON, LAT = np.meshgrid(np.arange(8.0), 40 + np.arange(6.0))
EAST, NORTH = {"units": "degrees_east"}, {"units": "degrees_north"}
MOIST = 461.6 / 287


def noise(member, *shape):
    """The same for every variable, so that one observation changes them all."""
    return np.random.default_rng(member).normal() * np.linspace(1, 2, np.prod(shape)).reshape(shape)


def analyse(case, variables, kind, value, settings="", place="2,42", width=150, **options):
    return case.run(
        f'ensemble.files = "m*.nc"\nensemble.variables = {variables}\n'
        f'observations.assimilate.probe = "{kind}"\n'
        f"localization.half_width_km = {width}\n{settings}",
        f"type,lon,lat,level,value,error\nprobe,{place},1,{value},1e-4\n",
        **options,
    )


def both(case, name, member=1):
    return case.stored(f"m{member}.nc", name), case.stored(f"output/m{member}.nc", name)


def change(case, name, member=1):
    prior, posterior = both(case, name, member)
    return posterior - prior


def write_wrf(case, moist, levels=("",)):
    def variables(member):
        theta, vapour = 5 + noise(member, 3, 6, 8), 1e-3 * (4 + noise(member, 3, 6, 8))
        thm = (theta + 300) * (1 + moist * MOIST * vapour) - 300
        cells = "bottom_top south_north west_east"
        return {
            "XLONG": ("south_north west_east", LON, EAST),
            "XLAT": ("south_north west_east", LAT, NORTH),
            "T": (cells, theta, {"units": "K"}),
            "QVAPOR": (cells, vapour, {"units": "kg kg-1"}),
            **{f"THM{level}": (cells, thm - (level == "_1"), {"units": "K"}) for level in levels},
        }

    case.write_members(variables)
    for path in case.folder.glob("m*.nc"):
        with netCDF4.Dataset(path, "a") as file:
            file.USE_THETA_M = np.int32(moist)


@pytest.mark.parametrize(
    ("variables", "moist", "levels"),
    [
        (["QVAPOR", "T"], 1, [""]),
        (["QVAPOR", "T"], 0, [""]),
        (["QVAPOR"], 1, [""]),
        (["QVAPOR", "THM"], 1, [""]),
        (["QVAPOR", "T"], 1, ["_1", "_2"]),
        (["QVAPOR", "THM_2"], 1, ["_1", "_2"]),
    ],
)
def test_wrfs_two_potential_temperatures_agree(new_case, variables, moist, levels):
    case = new_case()
    write_wrf(case, moist, levels)
    analyse(case, variables, "QVAPOR", 0.006)
    theta, vapour, thm = (both(case, name)[1] for name in ["T", "QVAPOR", f"THM{levels[-1]}"])
    np.testing.assert_allclose(thm + 300, (theta + 300) * (1 + moist * MOIST * vapour), rtol=1e-14)
    assert change(case, "T").any() == (len(variables) > 1)
    assert np.abs(change(case, f"THM{levels[-1]}")).max() > 0.1
    np.testing.assert_allclose(
        change(case, f"THM{levels[0]}"), change(case, f"THM{levels[-1]}"), atol=1e-12
    )


def test_vapour_stays_non_negative_and_both_defaults_can_be_undone(new_case):
    case = new_case()
    write_wrf(case, 1)
    table = "type,lon,lat,level,value,error\nQVAPOR,0,40,1,1e-5,1e-6\n"
    settings = 'ensemble = { files = "m*.nc", variables = ["QVAPOR"] }\n'
    case.run(settings, table)
    assert both(case, "QVAPOR")[1].min() == 0 == case.stored("output/mean.nc", "QVAPOR").min()
    undo = "distributions.QVAPOR.lower_bound = false\noutput.dependent_variables = false\n"
    case.run(settings + undo, table)
    assert both(case, "QVAPOR")[1].min() < 0 and not change(case, "THM").any()


@pytest.mark.parametrize(
    ("now", "before", "lon", "lat"),
    [("tn", "tb", "nav_lon", "nav_lat"), ("TEMP_CUR", "TEMP_OLD", "TLONG", "TLAT")],
)
def test_both_levels_of_a_leapfrog_take_the_increment(new_case, now, before, lon, lat):
    case = new_case()
    sea = LON != 4
    case.write_members(
        lambda member: {
            lon: ("y x", LON, EAST),
            lat: ("y x", LAT, NORTH),
            now: ("z y x", sea * (10 + noise(member, 3, 6, 8)), {}),
            before: ("z y x", sea * (9 + noise(member + 9, 3, 6, 8)), {}),
        },
        zlib=True,
    )
    settings = f'variables.{now}.zeros = "land"\n'
    analyse(case, [now], now, 13, settings)
    assert np.abs(change(case, now)).max() > 1
    np.testing.assert_allclose(change(case, before), change(case, now), atol=1e-13)
    whole = both(case, before)[1]
    assert not whole[:, ~sea].any()
    analyse(case, [now], now, 13, settings + "ensemble.memory_gb = 4e-6\n", ranks=3)
    np.testing.assert_array_equal(both(case, before)[1], whole)


def test_mpas_edges_take_a_rotation_that_the_cells_are_given(new_case, shared):
    """The members differ by a solid rotation, whose normal winds are known."""
    case = new_case()
    mesh_file = shared / "samples/models/mpas_qu1920_mesh.nc"
    with netCDF4.Dataset(mesh_file) as mesh:
        lon, lat, edge_lon, edge_lat, angle = (
            np.array(mesh[name][:])[:, None]
            for name in ["lonCell", "latCell", "lonEdge", "latEdge", "angleEdge"]
        )

    def rotation(lon, lat):
        return -np.sin(lat) * np.cos(lon) * [1, 2], np.sin(lon) * [1, 2]

    def variables(member):
        cells, one = "nCells nVertLevels", np.ones((len(lon), 2))
        east, north = rotation(lon, lat)
        theta, vapour, density = 300 + member * one, 1e-3 * member * one, 1 + 0.01 * member * one
        return {
            "uReconstructZonal": (cells, member * east, {}),
            "uReconstructMeridional": (cells, member * north, {}),
            "u": ("nEdges nVertLevels", np.full((len(angle), 2), 7.0), {}),
            "theta": (cells, theta, {}),
            "qv": (cells, vapour, {}),
            "theta_m": (cells, theta * (1 + MOIST * vapour), {}),
            "rho": (cells, density, {}),
            "rho_zz": (cells, density / 1.1, {}),
        }

    case.write_members(variables)
    names = ["theta", "qv", "rho", "uReconstructZonal", "uReconstructMeridional"]
    analyse(case, names, "theta", 304, f'ensemble.grid_file = "{mesh_file}"\n', width="false")
    east, north = rotation(edge_lon, edge_lat)
    normal = change(case, "theta")[0, 0] * (east * np.cos(angle) + north * np.sin(angle))
    assert np.abs(normal).max() > 5
    np.testing.assert_allclose(change(case, "u"), normal, atol=0.04 * np.abs(normal).max())
    theta, vapour, moist, density, scaled = (
        both(case, name)[1] for name in ["theta", "qv", "theta_m", "rho", "rho_zz"]
    )
    np.testing.assert_allclose(moist, theta * (1 + MOIST * vapour), rtol=1e-14)
    np.testing.assert_allclose(scaled, density / 1.1, rtol=1e-14)


@pytest.mark.parametrize(("transform", "stored"), [(1, True), (2, True), (2, False)])
def test_roms_keeps_its_depth_means_and_its_water(new_case, transform, stored):
    case = new_case()
    s_w, h, hc = np.linspace(-1, 0, 5), 5 + 10 * LON, 4.0
    s_rho = (s_w[1:] + s_w[:-1]) / 2
    s, c = s_w[:, None, None], -(s_w[:, None, None] ** 2)
    curve = {"Cs_r": ("s_rho", -(s_rho**2), {}), "Cs_w": ("s_w", -(s_w**2), {})}
    if not stored:
        c = (1 - np.cosh(3 * s)) / (np.cosh(3) - 1)
        curve = {"Vstretching": ("", 4.0, {}), "theta_s": ("", 3.0, {}), "theta_b": ("", 0.0, {})}
    z = hc * s + (h - hc) * c if transform == 1 else h * (hc * s + h * c) / (hc + h)
    layers = np.diff(z[:, :, 1:] + z[:, :, :-1], axis=0)
    case.write_members(
        lambda member: {
            "lon_rho": ("eta_rho xi_rho", LON, EAST),
            "lat_rho": ("eta_rho xi_rho", LAT, NORTH),
            "h": ("eta_rho xi_rho", h, {}),
            "s_rho": ("s_rho", s_rho, {}),
            **curve,
            "hc": ("", hc, {}),
            "Vtransform": ("", np.int32(transform), {}),
            "zeta": ("eta_rho xi_rho", np.full((6, 8), member - 1.0), {}),
            "u": ("s_rho eta_u xi_u", (member + 1) * noise(0, 4, 6, 7), {}),
            "ubar": ("eta_u xi_u", np.full((6, 7), 9.0 + member), {}),
        }
    )
    analyse(case, ["zeta", "u"], "zeta", -8, width=2000)
    mean = (both(case, "u")[1] * layers).sum(axis=0) / layers.sum(axis=0)
    np.testing.assert_allclose(both(case, "ubar")[1], mean, rtol=1e-13)
    depth = h + both(case, "zeta")[1]
    assert depth[:, 0] == pytest.approx(0.05) and depth[:, 1:].min() > 5
    analyse(case, ["ubar", "zeta"], "zeta", 1)
    assert np.abs(change(case, "ubar")).max() > 0.1
    np.testing.assert_allclose(change(case, "u") - change(case, "ubar"), 0, atol=1e-13)


def test_fvcom_keeps_its_depth_means(new_case):
    case = new_case()
    sigma = -(np.linspace(0, 1, 4)[:, None] ** [1, 2, 1, 3])
    corners = np.array([[1, 2], [2, 4], [3, 3]], "i4")
    lon, lat = np.array([0.0, 4, 0, 4]), np.array([40.0, 40, 45, 45])
    case.write_members(
        lambda member: {
            "lon": ("node", lon, EAST),
            "lat": ("node", lat, NORTH),
            "lonc": ("nele", lon[corners - 1].mean(axis=0), EAST),
            "latc": ("nele", lat[corners - 1].mean(axis=0), NORTH),
            "nv": ("three nele", corners, {}),
            "h": ("node", np.full(4, 20.0), {}),
            "siglev": ("siglev node", sigma, {}),
            "siglay": ("siglay node", (sigma[1:] + sigma[:-1]) / 2, {}),
            "zeta": ("node", noise(member, 4), {}),
            "u": ("siglay nele", noise(member, 3, 2), {}),
            "ua": ("nele", np.zeros(2), {}),
        }
    )
    analyse(case, ["zeta", "u"], "zeta", 1, width=2000)
    layers = -np.diff(sigma, axis=0)[:, corners - 1].mean(axis=1)
    np.testing.assert_allclose(both(case, "ua")[1], (both(case, "u")[1] * layers).sum(axis=0))


def fms_checksum(values):
    return f"{values.view('u8').sum():16X}"


@pytest.mark.parametrize("file_format", ["NETCDF3_64BIT_OFFSET", "NETCDF4"])
def test_mom6_gets_positive_layers_of_the_same_sum_and_checksums(new_case, file_format):
    case = new_case()

    def variables(member):
        h = np.array([10.0, 50, 0.5 + member])[:, None, None] + 0 * LON
        level = h.sum(axis=0) - 63
        return {
            "lonh": ("lonh", LON[0], EAST),
            "lath": ("lath", LAT[:, 0], NORTH),
            "h": ("Layer lath lonh", h, {"units": "m", "checksum": fms_checksum(h)}),
            "sfc": ("lath lonh", level, {"units": "m", "checksum": "BADC0DE"}),
            "u": ("Layer lath lonh", h, {"checksum": "ABC"}),
        }

    case.write_members(variables, file_format=file_format)
    analyse(case, ["sfc", "h"], "sfc", -6, ranks=2)
    h = both(case, "h")[1]
    assert 0 < h.min() < 1e-9 and case.stored("output/mean.nc", "h").min() > 0
    np.testing.assert_allclose(h.sum(axis=0) - 63, both(case, "sfc")[1], atol=1e-12)
    sums = [fms_checksum(both(case, "h", member)[1]) for member in range(case.members)]
    assert max(sums) > "8"  # which is negative as a signed integer
    for member, expected in enumerate(sums):
        with netCDF4.Dataset(case.output / f"m{member}.nc") as file:
            assert file["h"].checksum == expected
            assert "checksum" not in file["sfc"].ncattrs() and file["u"].checksum == "ABC"


def test_packing_does_not_round_vapour_below_zero(new_case):
    case = new_case()
    packing = {"scale_factor": 1e-5, "add_offset": -3e-6, "standard_name": "specific_humidity"}
    case.write_members(
        lambda member: {
            "lon": ("lon", LON[0], EAST),
            "lat": ("lat", LAT[:, 0], NORTH),
            "q": ("lat lon", (20 + 10 * member * (1 + LON)).astype("i2"), packing),
        }
    )
    case.run(
        'ensemble = { files = "m*.nc", variables = ["q"] }',
        "type,lon,lat,value,error\nq,0,40,1e-5,1e-7\n",
    )
    assert both(case, "q")[1].min() == 1

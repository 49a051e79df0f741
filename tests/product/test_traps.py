"""The faults in input and set-up that users of such codes really meet, for every executable."""

import os
import re
import zipfile

import netCDF4
import numpy as np
import pytest
from cases import CASES
from grids import Storage, read_in_plain_order

GEOGRAPHIC = ["wave", "enkf", "var", "transport"]
GRIDDED = [*GEOGRAPHIC, "atmos", "stencil"]
HARMLESS = {
    "packed": (Storage(packed=True), GRIDDED),
    "nan_fill": (Storage(fill=np.nan), GRIDDED),
    "north_to_south": (Storage(north_to_south=True), [*GEOGRAPHIC, "atmos"]),
    "from_180_west": (Storage(first_longitude=-180), GEOGRAPHIC),
    "past_360": (Storage(first_longitude=75), GEOGRAPHIC),
    "x_before_y": (Storage(x_before_y=True), GRIDDED),
    "axis_of_one": (Storage(ensemble_axis=1), GRIDDED),
    "no_leap": (Storage(no_leap=True), ["enkf", "var", "transport"]),
    # seiche-enkf would copy every member's hole.
    "beyond_2_gib": (Storage(beyond_2_gib=True), sorted(set(GRIDDED) - {"enkf"})),
}


def assert_same_result(case, folder, expected_folder):
    file, variable = case.result
    expected = read_in_plain_order(expected_folder / file, variable)
    assert np.nanstd(expected) > 0
    tolerance = 1e-8 * np.nanmax(np.abs(expected))
    np.testing.assert_allclose(
        read_in_plain_order(folder / file, variable), expected, rtol=0, atol=tolerance
    )


@pytest.mark.parametrize(
    ("name", "trap"), [(name, trap) for trap, (_, names) in HARMLESS.items() for name in names]
)
def test_storage_does_not_matter(seiche, make_case, clean_output, tmp_path, name, trap):
    case = make_case(name)
    run_file = case.write(tmp_path / "case", HARMLESS[trap][0])
    seiche(name, "run", run_file, "--output", tmp_path / "output")
    assert_same_result(case, tmp_path / "output", clean_output(case))


@pytest.mark.parametrize("name", ["enkf", "var"])
def test_analysis_keeps_the_order_of_its_input(seiche, make_case, tmp_path, name):
    case = make_case(name)
    storage = Storage(north_to_south=True, first_longitude=-180, x_before_y=True)
    seiche(name, "run", case.write(tmp_path / "case", storage), "--output", tmp_path)
    with netCDF4.Dataset(tmp_path / case.result[0]) as result:
        assert result["temp"].dimensions[-2:] == ("lon", "lat")
        assert (result["lat"][0], result["lon"][0]) == (90, -180)


@pytest.mark.parametrize("name", ["wave", "stencil", "atmos", "transport"])
@pytest.mark.parametrize("storage", [Storage(packed=True), Storage(fill=np.nan)], ids=["i2", "nan"])
def test_missing_values_are_not_data(seiche, make_case, tmp_path, name, storage):
    case = make_case(name)
    file, grid = next(iter(case.grids.items()))
    variable, (_, values, _) = next(iter(grid.fields.items()))
    values[..., 1:, :] = np.nan
    run_file = case.write(tmp_path / "case", storage)
    said = seiche(name, "run", run_file, "--output", tmp_path / "output", status=2).stderr
    assert file in said and "missing" in said, said


@pytest.mark.parametrize("name", GRIDDED)
def test_unexpected_dimension(seiche, make_case, tmp_path, name):
    run_file = make_case(name).write(tmp_path / "case", Storage(ensemble_axis=2))
    said = seiche(name, "run", run_file, "--output", tmp_path / "output", status=2).stderr
    assert "'realization' of length 2 is unexpected" in said


@pytest.mark.parametrize("name", CASES)
def test_zip_file_named_nc(seiche, make_case, tmp_path, name):
    case = make_case(name)
    case.settings = case.settings.replace("kernel.mtx", "kernel.nc")
    run_file = case.write(tmp_path / "case")
    disguised = run_file.with_name(next(iter(case.grids), "kernel.nc"))
    with zipfile.ZipFile(disguised, "w") as archive:
        archive.writestr("data.nc", "CDF")
    said = seiche(name, "run", run_file, "--output", tmp_path / "output", status=2).stderr
    assert disguised.name in said and "zip archive" in said


@pytest.mark.parametrize("name", CASES)
def test_more_ranks_than_work(seiche, make_case, tmp_path, name):
    case = make_case(name, "least")
    run_file = case.write(tmp_path / "case")
    seiche(name, "run", run_file, "--output", tmp_path / "one")
    done = seiche(name, "run", run_file, "--output", tmp_path / "many", ranks=7, status=(0, 2))
    if done.returncode == 0:
        assert_same_result(case, tmp_path / "many", tmp_path / "one")
    else:
        (message,) = re.findall("^error: .*", done.stderr, re.MULTILINE)
        assert "ranks" in message


@pytest.mark.parametrize("name", CASES)
def test_ranks_share_the_cores_that_they_may_use(seiche, make_case, tmp_path, backend, name):
    cores = sorted(os.sched_getaffinity(0))[:2]
    if backend != "openmp" or len(cores) < 2:
        pytest.skip("this takes OpenMP and two cores")
    run_file = make_case(name).write(tmp_path / "case")

    def first_line(allowed, ranks):
        options = {"preexec_fn": lambda: os.sched_setaffinity(0, allowed), "cwd": tmp_path}
        unbound = {"OMPI_MCA_hwloc_base_binding_policy": "none"}
        done = seiche(name, "check", run_file, ranks=ranks, threads=None, env=unbound, **options)
        return done.stdout.splitlines()[0]

    assert "1 rank of 2 threads" in first_line(cores, 1)
    assert "1 rank of 1 thread" in first_line(cores[:1], 1)
    assert "2 ranks of 1 thread" in first_line(cores, 2)


@pytest.mark.parametrize(("name", "end_time"), [("wave", 1), ("atmos", 100), ("transport", 86400)])
def test_truncated_checkpoint(seiche, make_case, clean_output, tmp_path, name, end_time):
    case = make_case(name)
    run = ["run", case.write(tmp_path / "case"), "--output", tmp_path / "output"]
    run += ["--set", f"checkpoint.interval={end_time / 5}"]
    seiche(name, *run)
    older, newest = sorted(tmp_path.glob("output/checkpoints/checkpoint_*.nc"))
    os.truncate(newest, newest.stat().st_size // 2)
    done = seiche(name, *run, ranks=2)
    assert older.name in done.stdout and newest.name in done.stderr
    assert_same_result(case, tmp_path / "output", clean_output(case))

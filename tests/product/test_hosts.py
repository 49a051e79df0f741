"""Every executable gives one rank's result on two hosts, with Open MPI as it is installed."""

import os
import subprocess

import netCDF4
import numpy as np
import pytest
from cases import CASES
from hosts import NoNamespacesError, two_hosts


@pytest.fixture(scope="module")
def on_two_hosts(tmp_path_factory):
    """Runs a program on three ranks, of which the second is alone on its host."""
    if os.geteuid() != 0:
        pytest.skip("only root can make network namespaces")
    if "open-mpi.org" not in subprocess.getoutput("mpirun --version"):
        pytest.skip("the hosts are set up for Open MPI's launcher")
    # Hosts do not share a folder for Open MPI's sessions.
    env = {key: value for key, value in os.environ.items() if "session_dir" not in key}
    env["OMP_NUM_THREADS"] = "1"

    def run(*words):
        done = subprocess.run(
            [*launcher, "3", *words], env=env, capture_output=True, text=True, timeout=600
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    try:
        with two_hosts(tmp_path_factory.mktemp("hosts")) as launcher:
            yield run
    except NoNamespacesError as error:
        pytest.skip(f"no network namespaces: {error}")


def test_the_hosts_are_two(on_two_hosts):
    assert len(set(on_two_hosts("hostname").split())) == 2


@pytest.mark.parametrize("name", CASES)
def test_result_is_that_of_one_rank(on_two_hosts, make_case, clean_output, bin_dir, tmp_path, name):
    case = make_case(name)
    program = bin_dir.resolve() / f"seiche-{name}"
    said = on_two_hosts(program, "run", case.write(tmp_path / "case"), "--output", tmp_path / "out")
    assert "on 3 ranks" in said
    file, variable = case.result
    with (
        netCDF4.Dataset(clean_output(case) / file) as alone,
        netCDF4.Dataset(tmp_path / "out" / file) as spread,
    ):
        expected, found = (each[variable][:].filled(np.nan) for each in (alone, spread))
    # These two iterate to a tolerance, with sums that depend on the ranks.
    tolerance = 1e-6 * np.nanmax(abs(expected)) if name in ("var", "lsqr") else 0
    assert np.nanmax(abs(expected)) > 0
    np.testing.assert_allclose(found, expected, rtol=0, atol=tolerance)

"""Fixtures for the tests that drive executables. SEICHE_BIN names their folder."""

import functools
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parent.parent


@pytest.fixture(scope="session")
def bin_dir():
    return Path(os.environ.get("SEICHE_BIN", ROOT / "build" / "openmp" / "bin"))


@pytest.fixture(scope="session")
def backend():
    """That of the executables, or "checked" if they run under sanitizers."""
    return os.environ.get("SEICHE_BACKEND", "openmp")


@pytest.fixture(scope="session")
def full_disk(tmp_path_factory):
    """Gives the environment in which no file can grow beyond so many bytes."""

    @functools.cache
    def library():
        path = tmp_path_factory.mktemp("preload") / "full_disk.so"
        compiler = [os.environ.get("CXX", "c++"), "-shared", "-fPIC"]
        subprocess.run([*compiler, ROOT / "tests/support/full_disk.cpp", "-o", path], check=True)
        return path

    sanitizer = os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"
    return lambda room: {"LD_PRELOAD": library(), "ROOM_ON_DISK": room, "ASAN_OPTIONS": sanitizer}


@pytest.fixture(scope="session")
def seiche(bin_dir):
    """Runs seiche-NAME, asserts its exit status, or one of several, and returns the process."""

    def run(name, *arguments, ranks=1, threads=1, status=0, env=(), timeout=900, **options):
        launcher = ["mpirun", "-np", str(ranks)] if ranks > 1 else []
        variables = {**os.environ, "OMP_NUM_THREADS": threads, **dict(env)}
        done = subprocess.run(
            [*launcher, bin_dir / f"seiche-{name}", *map(str, arguments)],
            env={key: str(value) for key, value in variables.items() if value is not None},
            capture_output=True,
            text=True,
            timeout=timeout,
            **options,
        )
        assert done.returncode in np.atleast_1d(status), done.stdout + done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def examples():
    return ROOT / "examples"


@pytest.fixture(scope="session")
def shared():
    """Other people's samples, which are kept outside the repository."""
    folder = Path(os.environ.get("SEICHE_SHARED", ROOT.parent / "shared"))
    if not folder.is_dir():
        pytest.skip(f"{folder} is absent")
    return folder

"""The installed executables, their examples and the packages, away from the checkout."""

import tomllib
from pathlib import Path

import pytest

CASES = tomllib.loads((Path(__file__).parents[2] / "examples/cases.toml").read_text())


@pytest.fixture
def installed(prefix, bin_dir):
    def find(name):
        if not (bin_dir / name).exists():
            pytest.skip(f"{name} is switched off")
        return prefix / "bin" / name

    return find


@pytest.mark.parametrize(("name", "case"), [(name, case) for name in CASES for case in CASES[name]])
def test_example_is_commented_and_runs(command, installed, name, case):
    verb = CASES[name][case].get("command", "run")
    assert f"{name} {verb} mine/run.toml" in command(installed(name), "example", case, "mine")
    assert Path("mine/run.toml").read_text().startswith("# ")
    if "large" not in CASES[name][case]:
        command(installed(name), verb, "mine/run.toml")
        assert list(Path("output").glob("*.nc"))


def test_example_is_drawn(command, installed):
    command(installed("seiche-lsqr"), "example", "mine")
    command(installed("seiche-lsqr"), "run", "mine/run.toml")
    command(installed("seiche-plot"), "output")
    assert list(Path("output").glob("*.png"))


def test_example_keeps_the_users_files(command, installed):
    stencil = installed("seiche-stencil")
    Path("run.toml").write_text("mine")
    assert "run.toml exists" in command(stencil, "example", ".", status=2)
    assert "cannot copy" in command(stencil, "example", "run.toml", status=1)
    assert [path.name for path in Path().iterdir()] == ["run.toml"]
    assert Path("run.toml").read_text() == "mine"


def test_example_is_chosen_by_name(command, installed):
    stencil = installed("seiche-stencil")
    assert "vertical_advection" in command(stencil, "example", "upwind", "mine", status=2)
    assert not Path("mine").exists()
    command("mpirun", "-np", 2, stencil, "example", "vertical_advection/")
    assert '"vertical_advection"' in Path("vertical_advection/run.toml").read_text()


def test_packages(command, installed, build_dir, tmp_path):
    installed("seiche-stencil")
    command("cpack", "--config", build_dir / "CPackConfig.cmake", "-B", tmp_path)
    (tarball,) = tmp_path.glob("*.tar.gz")
    (deb,) = tmp_path.glob("*.deb")
    assert "libnetcdf" in command("dpkg-deb", "--field", deb, "Depends")
    command("dpkg-deb", "--extract", deb, "root")
    command("tar", "-xf", tarball)
    for number, top in enumerate(["root/usr", tarball.name.removesuffix(".tar.gz")]):
        command(f"{top}/bin/seiche-stencil", "example", number)
        command(f"{top}/bin/seiche-stencil", "run", f"{number}/run.toml", "--output", number)
        assert Path(f"{number}/result.nc").exists()

"""What configuring says on other machines, and where it gets Kokkos. Nothing is compiled."""

import hashlib
import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def write(path, text=""):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def test_all_missing_libraries_are_named_at_once(command):
    for library, header, macro, version in [
        ("netcdf", "netcdf_meta.h", "NC_VERSION", (4, 8, 1)),
        ("proj", "proj.h", "PROJ_VERSION", (6, 3, 1)),
    ]:
        parts = zip(["MAJOR", "MINOR", "PATCH"], version, strict=True)
        write(f"old/include/{library}.h")
        write(f"old/include/{header}", "".join(f"#define {macro}_{a} {b}\n" for a, b in parts))
        write(f"old/lib/lib{library}.so")
    options = [f"-DCMAKE_PREFIX_PATH={Path.cwd()}/old", "-DCMAKE_DISABLE_FIND_PACKAGE_fmt=ON"]
    said = command("cmake", "-GNinja", "-S", ROOT, "-Bbuild", *options, status=1)
    for line in (
        "fmt 8 or later",
        "netcdf 4.9 or later (found 4.8.1)",
        "proj 7 or later (found 6.3.1)",
    ):
        assert line in said


def test_a_header_is_paired_with_its_own_library(command):
    write("prefix/include/twice.h")
    write("prefix/lib/libsecond_name.so")
    write(
        "CMakeLists.txt",
        f"""cmake_minimum_required(VERSION 3.25)
        project(Pairing C CXX)
        include({ROOT}/cmake/dependencies.cmake)
        seiche_find_library(twice HEADER twice.h LIBRARY m second_name)""",
    )
    command("cmake", "-GNinja", "-S.", "-Bbuild", f"-DCMAKE_PREFIX_PATH={Path.cwd()}/prefix")
    assert "prefix/lib/libsecond_name.so" in Path("build/CMakeCache.txt").read_text()


def test_an_unknown_back_end_is_refused(command):
    write("hip/KokkosConfig.cmake", "set(Kokkos_VERSION 4.6)\nset(Kokkos_DEVICES OPENMP HIP)")
    options = [f"-DKokkos_DIR={Path.cwd()}/hip", "-DSEICHE_BACKEND=openmp"]
    said = command("cmake", "-GNinja", "-S", ROOT / "cmake/kokkos_probe", *options, status=1)
    assert "back end HIP" in " ".join(said.split())


@pytest.fixture
def packages():
    """Stand-ins for the sources, in Trilinos' layout. Each installs a file of its own name."""
    for name, mark in [
        ("kokkos", "core/src/Kokkos_Core.hpp"),
        ("kokkos-kernels", "cmake/KokkosKernelsConfig.cmake.in"),
    ]:
        write(f"trilinos/packages/{name}/{mark}")
        write(
            f"trilinos/packages/{name}/CMakeLists.txt",
            f"""cmake_minimum_required(VERSION 3.25)
            project(StandIn NONE)
            install(FILES {mark} DESTINATION . RENAME {name})""",
        )
    return Path.cwd() / "trilinos/packages"


@pytest.fixture
def build_kokkos(command, tmp_path):
    def build(*sources, **options):
        prefix = tmp_path / "deps/kokkos"
        said = command(
            ROOT / "cmake/build-kokkos", prefix, "openmp", "OFF", "", *sources, **options
        )
        return said, {path.name for path in prefix.glob("*")}

    return build


BUILT = {"kokkos", "kokkos-kernels", "complete"}


def test_kokkos_from_named_sources(build_kokkos, packages):
    kokkos = shutil.make_archive("kokkos", "gztar", packages, "kokkos")
    assert build_kokkos(kokkos, packages / "kokkos-kernels")[1] == BUILT
    assert build_kokkos(packages.parent)[1] == BUILT
    assert "lack Kokkos Kernels" in build_kokkos(kokkos, status=1)[0]
    assert "does not exist" in build_kokkos("/no/such.tar.gz", status=1)[0]


def apt_of(command, label):
    """A system's environment. Its only archive is a folder here, with Trilinos in universe."""
    if not shutil.which("apt-get"):
        pytest.skip("needs apt")
    tarball = Path(shutil.make_archive("archive/trilinos_1.orig", "gztar", ".", "trilinos"))

    def entry(path, name):
        data = Path(path).read_bytes()
        return f" {hashlib.sha256(data).hexdigest()} {len(data)} {name}\n"

    indices = {
        "main/binary-amd64/Packages": "Package: any\nVersion: 1\nArchitecture: amd64\n",
        "universe/source/Sources": "Package: trilinos\nBinary: trilinos\nVersion: 1-1\n"
        f"Directory: .\nChecksums-Sha256:\n{entry(tarball, tarball.name)}",
    }
    release = f"Label: {label}\nSuite: noble\nDate: Thu, 25 Apr 2024 15:10:33 UTC\nSHA256:\n"
    for name, text in indices.items():
        write(f"archive/dists/noble/{name}", text)
        release += entry(f"archive/dists/noble/{name}", name)
    write("archive/dists/noble/Release", release)
    here = Path.cwd()
    write("system/etc/apt/sources.list", f"deb [arch=amd64] file:{here}/archive noble main\n")
    write("system/var/lib/apt/lists/partial/.keep")
    write(
        "apt.conf",
        f"""Dir "{here}/system"; APT::Sandbox::User "root";
        Acquire::AllowInsecureRepositories "true"; APT::Get::AllowUnauthenticated "true";""",
    )
    env = {**os.environ, "APT_CONFIG": f"{here}/apt.conf"}
    command("apt-get", "update", env=env)
    return env


def test_kokkos_from_ubuntus_archive(command, build_kokkos, packages):
    assert build_kokkos(env=apt_of(command, "Ubuntu"))[1] == BUILT


def test_other_systems_are_told_to_name_a_source(command, build_kokkos, packages):
    assert "SEICHE_KOKKOS_SOURCE" in build_kokkos(env=apt_of(command, "Other"), status=1)[0]

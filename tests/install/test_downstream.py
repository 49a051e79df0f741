"""Other people's projects, which take Seiche through find_package or FetchContent."""

import os
import re
import shutil
import signal
from pathlib import Path

import netCDF4
import numpy as np
import pytest

ROOT = Path(__file__).parents[2]
PROGRAM = """#include "core/parallel/run.hpp"
int main(int argc, char** argv) { return seiche::run(argc, argv, {"mine", "Mine", {}}); }
"""


def write_project(body):
    Path("main.cpp").write_text(PROGRAM)
    Path("CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.25)\nproject(Mine LANGUAGES CXX)\n"
        f"add_executable(mine main.cpp)\n{body}"
    )


def compile_only(command, prefix, code):
    write_project("""
        find_package(Seiche REQUIRED)
        target_link_libraries(mine PRIVATE seiche::core)
        target_compile_options(mine PRIVATE -fsyntax-only)
    """)
    Path("main.cpp").write_text(code)
    command("cmake", "-GNinja", "-S.", "-Bbuild", f"-DCMAKE_PREFIX_PATH={prefix}")
    command("ninja", "-Cbuild", "CMakeFiles/mine.dir/main.cpp.o")


@pytest.mark.parametrize("release", ["this", "0.1"])
def test_heat_template(command, prefix, release):
    if not (prefix / "lib/libseiche_stencil.a").exists():
        pytest.skip("the stencil module is switched off")
    source = prefix / "share/seiche" if release == "this" else ROOT / "tests/release" / release
    shutil.copytree(source / "examples/heat", "heat")
    assert len(Path("heat/heat.cpp").read_text().splitlines()) < 100
    quick = "-DCMAKE_CXX_FLAGS_RELEASE=-O0"
    command("cmake", "-GNinja", "-Sheat", "-Bbuild", f"-DCMAKE_PREFIX_PATH={prefix}", quick)
    commands = command("ninja", "-Cbuild", "-v")
    assert not re.search(rf"(\W|\s-[IL]){re.escape(str(ROOT))}/", commands)
    assert f"{prefix}/include/seiche" in commands

    assert "imbalance" in command("build/seiche-heat", "check", "heat/run.toml", "--ranks", 8)
    command("build/seiche-heat", "run", "heat/run.toml", "-o", "one")
    command("mpirun", "-np", 3, "build/seiche-heat", "run", "heat/run.toml", "-o", "three")
    with netCDF4.Dataset("one/heat.nc") as one, netCDF4.Dataset("three/heat.nc") as three:
        temperature = one["temperature"][0]
        np.testing.assert_array_equal(temperature, three["temperature"][0])
    # A Gaussian stays one, and its squared width grows by 4 diffusivity time.
    x = np.arange(96) / 96 - 0.5
    width = 0.01 + 4 * 1.2e-5 * 300
    exact = 300 + np.exp(-(x**2 + x[:, None] ** 2) / width) / width
    np.testing.assert_allclose(temperature, exact, rtol=0, atol=0.05)


def test_every_module_links(command, prefix):
    write_project("""
        find_package(Seiche REQUIRED COMPONENTS core OPTIONAL_COMPONENTS weather)
        target_link_libraries(mine PRIVATE seiche::core)
        # Whole archives show any library that the package forgets. CMake names some twice.
        target_link_options(mine PRIVATE LINKER:--allow-multiple-definition)
        foreach(module IN LISTS Seiche_MODULES)
          target_link_libraries(mine PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,seiche::${module}>)
          set_property(TARGET mine PROPERTY LINK_LIBRARY_OVERRIDE_seiche::${module} WHOLE_ARCHIVE)
        endforeach()
        find_package(Seiche QUIET COMPONENTS weather)
        message(STATUS "found weather: ${Seiche_FOUND}")
    """)
    said = command("cmake", "-GNinja", "-S.", "-Bbuild", f"-DCMAKE_PREFIX_PATH={prefix}")
    assert "found weather: 0" in said
    command("ninja", "-Cbuild")
    assert command("build/mine", "--version").startswith("mine 0.")


def test_installed_headers_are_complete_and_leave_out_internals(command, prefix):
    top = prefix / "include/seiche"
    headers = sorted(str(path.relative_to(top)) for path in top.rglob("*.hpp"))
    assert not [name for name in headers if re.match(r"modules/(wave|transport)/files/", name)]
    compile_only(command, prefix, "".join(f'#include "{name}"\n' for name in headers))


# What the manual's C++ leaves to the reader.
GIVEN = """const auto comm = seiche::Communicator::world();
const std::vector<double> longitudes, latitudes, background, values, d;
const std::vector<std::vector<double>> prior;
const std::vector<std::int64_t> indptr;
const std::vector<int> indices;
const std::int64_t rows = 0, columns = 0;
"""


@pytest.mark.parametrize("module", ["wave", "ensemble", "variational", "tomography", "transport"])
def test_the_manuals_calls_of_a_solver_compile(command, prefix, module):
    if not (prefix / f"lib/libseiche_{module}.a").exists():
        pytest.skip(f"{module} is switched off")
    section = (ROOT / f"docs/{module}.md").read_text().split("## Calling the library")[1]
    code = re.findall(r"```cpp\n(.*?)```", section, re.DOTALL)[0]
    if "int main" not in code:
        picks = "const std::vector<seiche::earth::Pick> picks;" * (module == "tomography")
        code = f'#include "modules/{module}/{module}.hpp"\nvoid call() {{\n{GIVEN}{picks}{code}}}'
    compile_only(command, prefix, code)


def test_fortran_model(command, prefix):
    if not (prefix / "lib/libseiche_fortran.a").exists():
        pytest.skip("the Fortran module is not built")
    Path("CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.25)
        project(Model LANGUAGES Fortran)
        find_package(Seiche REQUIRED COMPONENTS fortran)
        find_package(MPI REQUIRED COMPONENTS Fortran)
        add_executable(model {prefix}/share/seiche/examples/interface/filter.f90)
        target_link_libraries(model PRIVATE seiche::fortran MPI::MPI_Fortran)
        set_target_properties(model PROPERTIES LINKER_LANGUAGE CXX)
    """)
    command("cmake", "-GNinja", "-S.", "-Bbuild", f"-DCMAKE_PREFIX_PATH={prefix}")
    command("ninja", "-Cbuild")
    command("build/model")  # checks itself against the Kalman update


def test_fortran_model_with_traps_and_long_integers(command, prefix):
    if not (prefix / "lib/libseiche_fortran.a").exists():
        pytest.skip("the Fortran module is not built")
    Path("model.f90").write_text("""
        use mpi
        use seiche
        type(seiche_observation) :: seen(1)
        double precision :: sea(2, 2, 1, 1, 3), zero
        integer(4) :: code
        integer :: status, member
        call MPI_Init(code)
        call seiche_start(int(MPI_COMM_WORLD), status)
        do member = 1, 3
          sea(:, :, :, :, member) = 8 + member
        end do
        seen = seiche_observation(x=0d0, y=0d0, value=12d0, error=1d0)
        call seiche_ensemble_filter(seiche_grid(x=[0d0, 1d0], y=[0d0, 1d0], z=[0d0]), [1, 1], &
                                    sea, seen, "eakf", status, half_width=1d3)
        print '(i0, f8.4)', status, sea(1, 1, 1, 1, 2)
        flush (6)
        zero = status
        print *, 1 / zero
        end
    """)
    Path("CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.25)
        project(Model LANGUAGES Fortran)
        find_package(Seiche REQUIRED COMPONENTS interface)
        find_package(MPI REQUIRED COMPONENTS Fortran)
        add_executable(model {prefix}/include/seiche/modules/interface/fortran/seiche.f90 model.f90)
        target_compile_options(model PRIVATE -fdefault-integer-8 -ffpe-trap=invalid,zero,overflow)
        target_link_libraries(model PRIVATE $<LINK_ONLY:seiche::interface> MPI::MPI_Fortran)
        set_target_properties(model PROPERTIES LINKER_LANGUAGE CXX)
    """)
    command("cmake", "-GNinja", "-S.", "-Bbuild", f"-DCMAKE_PREFIX_PATH={prefix}")
    command("ninja", "-Cbuild")
    # Equal variances put the mean half way. Then the model's own division is trapped as before.
    said = command("build/model", status=-signal.SIGFPE, env=os.environ | {"OMP_NUM_THREADS": "2"})
    assert "0 11.0000" in said


def test_launch_bounds_fit_a_turing_card(command, prefix):
    code = """#define __CUDA_ARCH_LIST__ 750
        #include "core/layout/backend.hpp"
        static_assert(seiche::resident_teams(32, 20) == 16 && seiche::resident_teams(256, 8) == 4);
        static_assert(seiche::resident_teams(128, 5) == 5);"""
    compile_only(command, prefix, code)


def test_fetch_content_takes_a_module_with_those_that_it_uses(command, build_dir, tmp_path):
    for folder in ("apps", "cmake", "core", "modules"):
        shutil.copytree(ROOT / folder, f"origin/{folder}")
    shutil.copy(ROOT / "CMakeLists.txt", "origin")
    git = ["git", "-C", "origin", "-c", "user.name=test", "-c", "user.email="]
    command(*git, "init", "--initial-branch=main")
    command(*git, "add", ".")
    command(*git, "commit", "--no-gpg-sign", "--message=Seiche")
    write_project(f"""
        include(FetchContent)
        set(SEICHE_MODULES ensemble)
        FetchContent_Declare(Seiche GIT_REPOSITORY file://{tmp_path}/origin GIT_TAG main)
        FetchContent_MakeAvailable(Seiche)
        target_link_libraries(mine PRIVATE seiche::ensemble)
    """)
    cache = (build_dir / "CMakeCache.txt").read_text().splitlines()
    kokkos = [f"-D{line}" for line in cache if line.startswith(("Kokkos_DIR", "KokkosKernels_DIR"))]
    said = command("cmake", "-GNinja", "-S.", "-Bbuild", "-DCMAKE_UNITY_BUILD=OFF", *kokkos)
    assert "Seiche's modules: stencil;atmosphere;observations;variational;ensemble\n" in said
    # Ninja would build the libraries first, so the compiler is called directly.
    compile_main = command(
        "ninja", "-Cbuild", "-t", "commands", "-s", "CMakeFiles/mine.dir/main.cpp.o"
    )
    Path("build/CMakeFiles/mine.dir").mkdir(exist_ok=True)
    command("sh", "-c", compile_main, cwd="build")
    assert Path("build/CMakeFiles/mine.dir/main.cpp.o").exists()

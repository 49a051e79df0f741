"""Holds the order of the layers that docs/architecture.md shows, by reading every #include."""

import re
import sys
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

# A folder of the core may include those before it.
CORE = ["base", "layout", "parallel", "geometry", "grid", "checkpoint"]

# A module may include the core, and these modules.
MODULES: dict[str, list[str]] = {
    "stencil": [],
    "atmosphere": ["stencil", "earth"],
    "observations": [],
    "ensemble": ["observations"],
    "variational": ["observations"],
    "interface": ["stencil", "observations", "ensemble", "variational"],
    "earth": [],
    "wave": ["earth"],
    "tomography": ["earth"],
    "transport": [],
}

# In these modules, only files/ may reach FILE_HEADERS, even through other headers.
SOLVERS = ["wave", "ensemble", "variational", "tomography", "transport", "atmosphere"]
FILE_HEADERS = {
    "core/base/netcdf.hpp",
    "core/base/run_file.hpp",
    "core/base/table.hpp",
    "core/parallel/context.hpp",
}

# Only the core may name these.
CORE_ONLY = re.compile(r"#include <(mpi|netcdf\w*|hdf5|cuda\w*)\.h>|KOKKOS_ENABLE_|__CUDA")


@cache
def includes(file: str) -> list[str]:
    path = ROOT / file
    text = path.read_text() if path.exists() else ""
    return re.findall(r'^#include "((?:core|modules|apps|tests)/[^"]+)"', text, re.MULTILINE)


def reads_files(file: str) -> bool:
    return file in FILE_HEADERS or (file.startswith("modules/") and "/files/" in file)


@cache
def way_to_files(header: str) -> list[str]:
    """A chain of includes that ends where files are read; empty if there is none."""
    if reads_files(header):
        return [header]
    ways = (way_to_files(included) for included in includes(header))
    return next(([header, *way] for way in ways if way), [])


def may_include(file: str, header: str) -> bool:
    top, part = file.split("/")[:2]
    other_top, other = header.split("/")[:2]
    if top == "core":
        return other_top == "core" and CORE.index(other) <= CORE.index(part)
    return other_top == "core" or (other_top == "modules" and other in [part, *MODULES[part]])


def faults(file: str) -> list[str]:
    top, part = file.split("/")[:2]
    if part not in (CORE if top == "core" else MODULES):
        return [f"{part} has no place among the layers; give it one in ci/layers.py"]
    found = [f"includes {h}, of a later layer" for h in includes(file) if not may_include(file, h)]
    if top == "modules" and (name := CORE_ONLY.search((ROOT / file).read_text())):
        found.append(f"names {name[0]}, which only the core may")
    if top == "modules" and part in SOLVERS and not reads_files(file):
        ways = [way for way in map(way_to_files, includes(file)) if way]
        found += [f"is outside files/, but includes {' -> '.join(way)}" for way in ways]
    return found


def main() -> int:
    sources = [path for top in ("core", "modules") for path in (ROOT / top).rglob("*.[ch]pp")]
    files = sorted(str(path.relative_to(ROOT)) for path in sources)
    lines = [f"{file}: {fault}\n" for file in files for fault in faults(file)]
    sys.stderr.writelines(lines)
    return 1 if lines else 0


if __name__ == "__main__":
    sys.exit(main())

"""Times every executable from files to files, on three sizes of input and in four ways.

Each file beside this one writes one executable's inputs. The table gives the seconds by the clock
and the peak memory of the fullest process.
"""

import argparse
import importlib
import os
import re
import shutil
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

NAMES = ["wave", "enkf", "var", "lsqr", "stencil", "atmos", "transport"]
SIZES = ["tiny", "usual", "large"]


@dataclass
class Way:
    title: str
    bin_dir: Path
    ranks: int = 1
    threads: int | None = 1  # None leaves the choice to Seiche


@dataclass
class Measurement:
    seconds: float
    megabytes: float
    phases: str


def measure(name: str, way: Way, case: Path) -> Measurement:
    launcher = ["mpirun", "--bind-to", "none", "-np", str(way.ranks)] if way.ranks > 1 else []
    program = str(way.bin_dir.resolve() / f"seiche-{name}")
    threads = {"OMP_NUM_THREADS": str(way.threads)} if way.threads else {}
    peak_file = case / "peak_kilobytes"
    # GNU time starts small, whereas a child of this process would inherit its peak.
    command = ["time", "-f%M", f"-o{peak_file}", *launcher, program, "run", "run.toml"]
    start = time.perf_counter()
    said = subprocess.check_output(command, cwd=case, env=os.environ | threads, text=True)
    seconds = time.perf_counter() - start
    shutil.rmtree(case / "output")
    phases = re.findall(r"^  time +(\d.*)", said, re.MULTILINE)[0]
    return Measurement(seconds, int(peak_file.read_text()) / 1000, phases)


def time_case(name: str, size: str, ways: list[Way], repeats: int) -> list[Measurement]:
    with tempfile.TemporaryDirectory() as folder:
        importlib.import_module(name).write_case(size, Path(folder))
        os.sync()
        trials = [[measure(name, way, Path(folder)) for _ in range(repeats)] for way in ways]
    return [min(runs, key=lambda run: run.seconds) for runs in trials]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cpu", type=Path, metavar="BIN", help="the openmp preset's executables")
    parser.add_argument("--gpu", type=Path, metavar="BIN", help="the cuda preset's executables")
    parser.add_argument("--names", nargs="+", choices=NAMES, default=NAMES)
    parser.add_argument("--sizes", nargs="+", choices=[*SIZES, "reanalysis"], default=SIZES)
    parser.add_argument("--repeats", type=int, default=1, help="the fastest run counts")
    parser.add_argument("--phases", action="store_true", help="add each run's time by phase")
    options = parser.parse_args()
    ways = []
    if options.cpu:
        ways.append(Way("one core", options.cpu))
        ways.append(Way("two threads", options.cpu, threads=2))
        ways.append(Way("two ranks", options.cpu, ranks=2))
    if options.gpu:
        ways.append(Way("GPU", options.gpu, threads=None))
    if not ways:
        parser.error("give --cpu, --gpu or both")

    print("| executable | input |", " | ".join(way.title for way in ways), "|")
    print("|---" * (2 + len(ways)) + "|")
    for name in options.names:
        abouts = importlib.import_module(name).ABOUT
        for size in [size for size in options.sizes if size in abouts]:
            cells = [
                f"{run.seconds:.2f} s, {run.megabytes:.0f} MB" + f": {run.phases}" * options.phases
                for run in time_case(name, size, ways, options.repeats)
            ]
            print(f"| {name} | {abouts[size]} |", " | ".join(cells), "|", flush=True)


main()

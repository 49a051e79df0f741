"""What batch systems, launchers and file systems do to a process, and what `check` predicts."""

import os
import re
import resource
import subprocess

import pytest
from cases import CASES

UNSET = dict.fromkeys(["OMP_NUM_THREADS", "OMP_PROC_BIND", "OMP_PLACES"])
UNITS = {"B": 1, "kB": 1e3, "MB": 1e6, "GB": 1e9}


@pytest.fixture
def run_file(make_case, tmp_path):
    return lambda name, size="small": make_case(name, size).write(tmp_path / f"{name}_{size}")


def threads_of(done):
    return int(re.search(r"of (\d+) thread", done.stdout)[1])


@pytest.mark.parametrize("binding", [{"OMP_PROC_BIND": "close"}, {"OMP_PLACES": "threads"}])
def test_binding_keeps_the_threads(seiche, backend, run_file, binding):
    if backend != "openmp" or len(os.sched_getaffinity(0)) < 2:
        pytest.skip("needs threads")
    arguments = ["stencil", "check", run_file("stencil")]
    assert threads_of(seiche(*arguments, env=UNSET | binding)) == threads_of(
        seiche(*arguments, env=UNSET)
    )


@pytest.mark.parametrize("variable", ["PMI_SIZE", "SLURM_STEP_NUM_TASKS"])
def test_another_launcher_is_refused(seiche, run_file, tmp_path, variable):
    arguments = ["stencil", "run", run_file("stencil"), "--output", tmp_path / "output"]
    said = seiche(*arguments, env={variable: 4}, status=1).stderr
    assert "the launcher started 4 processes, but MPI sees only 1" in said
    assert not (tmp_path / "output").exists()
    seiche(*arguments, env={variable: 1, "SLURM_NTASKS": 4})


def test_file_system_without_locks(seiche, backend, run_file, tmp_path):
    if backend == "checked":
        pytest.skip("the sanitizers must be loaded first")
    source = '#include <cerrno>\nextern "C" int flock(int, int) { errno = ENOLCK; return -1; }'
    library = tmp_path / "no_locks.so"
    compiler = [os.environ.get("CXX", "c++"), "-shared", "-fPIC", "-xc++", "-", "-o", library]
    subprocess.run(compiler, input=source, text=True, check=True)
    env = {"LD_PRELOAD": library, "HDF5_USE_FILE_LOCKING": None}
    seiche("wave", "run", run_file("wave"), "--output", tmp_path / "output", env=env)
    assert (tmp_path / "output/receivers.nc").exists()


def test_memory_limit_is_for_each_process(seiche, backend, examples, tmp_path):
    if backend in ("checked", "cuda"):
        pytest.skip("these reserve terabytes of addresses")
    run_file = examples / "atmosphere/shallow_water.toml"
    settings = ["--set", "grid.points=[100000, 10000]", "--output", tmp_path]
    limit = 2**31

    def free(ranks):
        said = seiche(
            *["atmos", "run", run_file, *settings],
            ranks=ranks,
            status=1,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (limit, limit)),
        ).stderr
        number, unit = re.search(r"a rank needs .* and ([\d.]+) (\w+) are free", said).groups()
        return float(number) * UNITS[unit]

    assert limit / 3 < free(3) < limit


def predicted_ms(seiche, name, run_file, *options):
    said = seiche(name, "check", run_file, *options).stdout
    line = re.search("predicted step.*", said)[0]
    return [float(number) for number in re.findall(r"([\d.e+-]+) ms", line)]


def test_prediction_follows_the_machine(seiche, run_file):
    arguments = [seiche, "atmos", run_file("atmos")]
    (one,) = predicted_ms(*arguments, "--cores", 1)
    assert predicted_ms(*arguments, "--cores", 4) == pytest.approx([one / 4], rel=0.01)
    instant = ["--latency-us", 0, "--bandwidth-gb-s", 1e6]
    total, messages = predicted_ms(*arguments, "--cores", 1, "--ranks", 2, *instant)
    assert total == pytest.approx(one / 2, rel=0.01) and messages < 1e-3 * total
    for bad in ["--latency-us", "nan"], ["--bandwidth-gb-s", 0], ["--gpu", "--cores", 2]:
        assert bad[0] in seiche("atmos", "check", arguments[2], *bad, status=2).stderr


@pytest.mark.parametrize("name", CASES)
def test_every_executable_predicts_a_step(seiche, run_file, name):
    arguments = [seiche, name, run_file(name), "--ranks", 2, "--gpu", "--latency-us"]
    near, far = predicted_ms(*arguments, 0), predicted_ms(*arguments, 1000)
    assert 0 < near[1] < near[0] and far[1] >= 1


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("wave", ["method=ader_dg", "end_time=0.02"]),
        ("wave", ["method=spectral", "order=5", "end_time=0.02"]),
        ("atmos", ["grid.points=[640, 1, 70]", "end_time=20"]),
        ("transport", ["grid.ne=8", "end_time=600"]),
    ],
)
def test_checkpoint_has_the_predicted_size(seiche, run_file, examples, tmp_path, name, settings):
    file = run_file(name)
    if name == "atmos":  # the small case would be mostly HDF5's own records
        file = examples / "atmosphere/hill.toml"
    arguments = [file, *(f"--set={each}" for each in [*settings, "checkpoint.keep=1"])]
    said = seiche(name, "check", *arguments, "--ranks", 3).stdout
    number, unit = re.search(r"checkpoint size +([\d.]+) (\w+)", said).groups()
    seiche(name, "run", *arguments, "--output", tmp_path / "output")
    files = (tmp_path / "output/checkpoints").glob("checkpoint_*")
    written = sum(path.stat().st_size for path in files)
    assert written == pytest.approx(float(number) * UNITS[unit], rel=0.05, abs=5000)

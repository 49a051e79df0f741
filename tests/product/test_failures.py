"""When the machine lets a run down, it ends with one message, and nothing false or lost."""

import os
import re
import resource
import signal
import subprocess
import time

import pytest
from cases import CASES

EARLIER = b"the result of an earlier run"


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def the_message(done):
    messages = re.findall("^error: .*", done.stderr, re.MULTILINE)
    assert len(messages) == 1, done.stderr
    return messages[0]


def limited(kind, limit):
    return {"preexec_fn": lambda: resource.setrlimit(kind, (limit, limit))}


class Job:
    """A case whose output folder holds earlier results under all of the names that it writes."""

    def __init__(self, case, folder, clean_output):
        self.name = case.name
        self.run_file = case.write(folder / "case")
        self.output = folder / "output"
        self.sizes = {name: len(data) for name, data in contents(clean_output).items()}
        self.inputs = contents(self.run_file.parent)
        self.arguments = ["run", self.run_file, "--output", self.output]
        self.put_back_earlier_results()

    def put_back_earlier_results(self):
        for name in self.sizes:
            (self.output / name).parent.mkdir(parents=True, exist_ok=True)
            (self.output / name).write_bytes(EARLIER)

    def assert_nothing_changed(self, *, killed=False):
        left = contents(self.output)
        if killed:
            left = {name: data for name, data in left.items() if not name.endswith(".partial")}
        assert {name for name, data in left.items() if data != EARLIER} == set()
        assert left.keys() == self.sizes.keys()
        assert contents(self.run_file.parent) == self.inputs


@pytest.fixture(params=CASES)
def job(request, make_case, clean_output, tmp_path):
    case = make_case(request.param)
    return Job(case, tmp_path, clean_output(case))


def test_full_disk(seiche, bin_dir, job, full_disk):
    largest = max(job.sizes.values())
    # The limit holds for shared memory too, of which LLVM's OpenMP takes a kilobyte.
    least = [] if b"libomp" in (bin_dir / f"seiche-{job.name}").read_bytes() else [0]
    for room in *least, 2000, largest // 2, largest - 300:
        message = the_message(seiche(job.name, *job.arguments, status=1, env=full_disk(room)))
        assert str(job.output) in message and "cannot" in message
        job.assert_nothing_changed()


@pytest.mark.parametrize("ranks", [1, 2])
def test_unwritable_folder(seiche, job, ranks):
    # Permissions would not stop root.
    done = seiche(job.name, "run", job.run_file, "--output", "/proc/results", ranks=ranks, status=1)
    assert "cannot write to /proc/results" in the_message(done)


def test_output_is_no_input(seiche, job):
    result = job.output / max(job.sizes, key=job.sizes.get)
    result.unlink()
    result.symlink_to(job.run_file)
    assert "is an input" in the_message(seiche(job.name, *job.arguments, status=2))
    assert contents(job.run_file.parent) == job.inputs


def stop_while_writing(command, folder):
    """The process, stopped with a file half written; or None if it was too quick."""
    process = subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    )
    while True:
        time.sleep(0.0001)
        os.kill(process.pid, signal.SIGSTOP)
        state = os.waitid(os.P_PID, process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
        if state.si_code != os.CLD_STOPPED:
            process.communicate()
            return None
        if any(folder.rglob("*.partial")):
            return process
        os.kill(process.pid, signal.SIGCONT)


def stopped_in_mid_output(bin_dir, job):
    for _ in range(20):
        command = [bin_dir / f"seiche-{job.name}", *job.arguments]
        process = stop_while_writing(command, job.output)
        published = any(
            path.read_bytes() != EARLIER for path in map(job.output.joinpath, job.sizes)
        )
        if process and not published:
            return process
        if process:
            process.send_signal(signal.SIGCONT)
            process.communicate()
        job.put_back_earlier_results()
    pytest.fail("no file was ever seen under a temporary name")


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGTERM], ids=["kill", "term"])
def test_kill_during_output(seiche, bin_dir, job, blow):
    process = stopped_in_mid_output(bin_dir, job)
    process.send_signal(blow)
    process.send_signal(signal.SIGCONT)
    said = process.communicate(timeout=60)[1]
    assert process.returncode == -blow
    assert blow == signal.SIGKILL or "stopped by a signal" in said
    job.assert_nothing_changed(killed=True)

    seiche(job.name, *job.arguments)
    written = contents(job.output)
    assert written.keys() == job.sizes.keys() and EARLIER not in written.values()


def test_two_runs_do_not_share_a_folder(seiche, bin_dir, job):
    first = stopped_in_mid_output(bin_dir, job)
    try:
        assert "another run" in the_message(seiche(job.name, *job.arguments, status=1))
    finally:
        first.send_signal(signal.SIGCONT)
        first.communicate(timeout=60)
    assert first.returncode == 0


def test_error_on_one_rank(bin_dir, job, tmp_path):
    """The second rank's node has damaged copies of the inputs."""
    damaged = tmp_path / "other node"
    damaged.mkdir()
    for name, data in job.inputs.items():
        (damaged / name).write_bytes(data if name == "run.toml" else b"CDF\1 damaged")
    program = [bin_dir / f"seiche-{job.name}", "run", "run.toml", "--output", job.output]
    # Open MPI 5.0's launcher crashes when it is given a command for each rank.
    enter = 'cd "$1"; [ "${PMIX_RANK:-$PMI_RANK}" = 0 ] || cd "$2"; shift 2; exec "$@"'
    command = ["mpirun", "-np", "2", "sh", "-c", enter, "sh", job.run_file.parent, damaged]
    command += program
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.returncode == 2, done.stdout + done.stderr
    assert any(name in the_message(done) for name in job.inputs)
    job.assert_nothing_changed()


@pytest.mark.parametrize("name", CASES)
def test_too_little_memory(seiche, make_case, tmp_path, backend, name):
    if backend not in ("openmp", "serial"):
        pytest.skip("sanitizers and CUDA reserve more address space than the limit")
    run_file = make_case(name, "vast").write(tmp_path / "case")
    little = {**limited(resource.RLIMIT_DATA, 2**30), "timeout": 60}
    done = seiche(name, "run", run_file, "--output", tmp_path / "output", status=1, **little)
    assert re.search(r"out of memory: .* needs .* free", the_message(done))
    assert contents(tmp_path / "output") == {}

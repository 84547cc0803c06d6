"""After any fault, a sweep exits, leaves no process running, and resumes to the results of an uninterrupted sweep."""

import os
import resource
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import psutil
import pytest
import warm
from helpers import (
    ROOT,
    SEMDEAP,
    build_scoop_command,
    is_alive,
    mark_slow,
    read_run_rows,
    run_cli,
    run_process,
    wait_until,
    write_shell_script,
)

import semdeap
from semdeap.jit.cache import get_cache_directory

# A statistic that the tests control through flag files. While `pause` exists, it blocks every run after the fourth, so
# that a fault occurs in the middle of the sweep on any machine. `raise` and `crash` make some runs fail.
FAULT_PLUGIN = """
import os, pathlib, time

def inject_faults(population):
    directory = pathlib.Path(os.environ["FLAG_DIRECTORY"])
    if (directory / "pause").exists():
        with open(directory / "call-count", "a") as file:
            file.write(".")
        if (directory / "call-count").stat().st_size > 4:
            (directory / f"blocked-{os.getpid()}").touch()
            while (directory / "pause").exists():
                time.sleep(0.02)
    if (directory / "raise").exists() and len(population[0]) % 2:
        raise RuntimeError("injected fault")
    if (directory / "crash").exists() and len(population[0]) == 11:
        os._exit(9)
    return 0
"""
SWEEP = """
problems: [R1, NPAR5]
setups: [X, M]
runs: 10
population: 30
generations: 1
statistics: faults:inject_faults
"""


def build_sweep_command(executor, worker_count=2):
    if executor == "scoop":
        return build_scoop_command(worker_count)
    return [*SEMDEAP, "sweep", "-j", worker_count]


class ControlledSweep:
    """A sweep of `SWEEP` in `directory` that can be paused.

    Attributes:
        process: The launcher, after `start_and_pause`.
        process_tree: The launcher and its descendants at the time of the pause.
    """

    def __init__(self, directory, command):
        self.directory = directory
        self.output_directory = directory / "out"
        self.arguments = [str(directory / "sweep.yaml"), "-o", str(self.output_directory)]
        self.command = [*map(str, command), *self.arguments]
        self.environment = os.environ | {"FLAG_DIRECTORY": str(directory)}
        self.process = None
        self.process_tree = []
        (directory / "faults.py").write_text(FAULT_PLUGIN)
        (directory / "sweep.yaml").write_text(SWEEP)

    def run_command(self, **options):
        return run_process(*self.command, env=self.environment, **options)

    def complete_missing_runs(self):
        """Resume with the process pool of a warm interpreter, which starts fastest, and return the rows."""
        process = warm.run_command(["sweep", "-j", "2", *self.arguments], environment=self.environment)
        assert process.returncode == 0, process.stderr
        return self.read_rows()

    def read_rows(self):
        return read_run_rows(self.output_directory)

    def read_lines(self):
        return set((self.output_directory / "runs.csv").read_text().splitlines())

    def start_and_pause(self, worker_count=2):
        """Start the command, and wait until it has recorded a run and `worker_count` workers are blocked."""
        (self.directory / "pause").touch()
        with (self.directory / "log").open("w") as log:
            self.process = psutil.Popen(
                self.command, env=self.environment, stdout=log, stderr=log, start_new_session=True
            )
        self.process_tree = [self.process]
        wait_until(lambda: len(self.list_blocked_workers()) == worker_count and len(self.read_rows()) > 0)
        self.process_tree += self.process.children(recursive=True)

    def unpause_and_wait(self):
        """Unblock the workers, wait until all processes have exited, and return the launcher's exit status."""
        (self.directory / "pause").unlink()
        status = self.process.wait(60)
        self.wait_for_process_tree()
        return status

    def wait_for_process_tree(self):
        wait_until(lambda: not any(map(is_alive, self.process_tree)), timeout=20)

    def kill_process_tree(self):
        for process in filter(is_alive, self.process_tree):
            process.kill()

    def list_blocked_workers(self):
        process_ids = sorted(int(path.name.removeprefix("blocked-")) for path in self.directory.glob("blocked-*"))
        return [psutil.Process(process_id) for process_id in process_ids]

    def find_origin(self):
        """Return the process that writes the results."""
        return next(
            process
            for process in self.process_tree
            if any(file.path.endswith("history.sqlite") for file in process.open_files())
        )

    def list_listening_sockets(self):
        """Return the process and the IP address of every listening socket."""
        return [
            (process, connection.laddr.ip)
            for process in self.process_tree
            for connection in process.net_connections("inet")
            if connection.status == "LISTEN"
        ]


@pytest.fixture(scope="module")
def reference_rows(tmp_path_factory):
    return ControlledSweep(tmp_path_factory.mktemp("reference"), build_sweep_command("pool")).complete_missing_runs()


@pytest.fixture
def create_sweep(tmp_path, request):
    def create_sweep(command):
        sweep = ControlledSweep(tmp_path, command)
        request.addfinalizer(sweep.kill_process_tree)
        return sweep

    return create_sweep


@pytest.fixture(params=["pool", "scoop"])
def executor(request):
    return request.param


FAULTS = {
    "Ctrl-C": lambda sweep: os.killpg(sweep.process.pid, signal.SIGINT),
    "SIGTERM": lambda sweep: sweep.process.terminate(),
    "SIGTERM to origin": lambda sweep: sweep.find_origin().terminate(),
    "SIGKILL to origin": lambda sweep: sweep.find_origin().kill(),
    "SIGKILL to launcher and broker": lambda sweep: sweep.process.kill(),
}
POOL_FAULTS = ["Ctrl-C", "SIGTERM", "SIGKILL to origin"]  # with a pool, the launcher is the origin


@pytest.mark.parametrize(
    ("executor", "fault"),
    [
        *(("pool", fault) for fault in POOL_FAULTS),
        *(pytest.param("scoop", fault, marks=[pytest.mark.slow] if "SIGTERM" in fault else []) for fault in FAULTS),
    ],
)
def test_interrupted_sweep_fails_and_resumes(create_sweep, reference_rows, executor, fault):
    sweep = create_sweep(build_sweep_command(executor))
    sweep.start_and_pause()
    recorded_lines = sweep.read_lines()
    FAULTS[fault](sweep)
    sweep.wait_for_process_tree()

    status = sweep.unpause_and_wait()
    assert status != 0
    if executor == "pool" and "SIGKILL" not in fault:
        assert status == 130
    assert sweep.complete_missing_runs() == reference_rows
    assert recorded_lines <= sweep.read_lines()


def test_runs_of_killed_workers_are_resubmitted(create_sweep, reference_rows, executor):
    sweep = create_sweep(build_sweep_command(executor, worker_count=3))
    sweep.start_and_pause(worker_count=3)
    first_worker, _, last_worker = sweep.list_blocked_workers()
    first_worker.kill()
    last_worker.kill()
    assert sweep.unpause_and_wait() == 0
    assert sweep.read_rows() == reference_rows


@pytest.mark.parametrize(
    ("executor", "flag", "message"),
    [
        ("pool", "raise", "injected fault"),
        ("pool", "crash", "exit status 9"),
        ("scoop", "raise", "injected fault"),
        pytest.param("scoop", "crash", "exit status 9", marks=pytest.mark.slow),
    ],
)
def test_failed_run_is_recorded_and_retried(create_sweep, reference_rows, executor, flag, message):
    sweep = create_sweep(build_sweep_command(executor))
    (sweep.directory / flag).touch()
    assert sweep.run_command(status=None).returncode != 0
    rows = sweep.read_rows()
    failures = [row["failure"] for row in rows if row not in reference_rows]
    assert len(rows) == len(reference_rows)
    assert 0 < len(failures) < len(rows)
    assert all(message in failure for failure in failures)

    (sweep.directory / flag).unlink()
    assert sweep.complete_missing_runs() == reference_rows


def limit_file_size():
    resource.setrlimit(resource.RLIMIT_FSIZE, (13_000, 13_000))


def test_sweep_resumes_after_disk_is_full(create_sweep, reference_rows, executor):
    sweep = create_sweep(build_sweep_command(executor))
    process = sweep.run_command(status=None, preexec_fn=limit_file_size)
    assert process.returncode != 0
    assert "semdeap: error" in process.stderr
    assert "Traceback" not in process.stderr
    assert all(row in reference_rows for row in sweep.read_rows())
    assert sweep.complete_missing_runs() == reference_rows


def test_running_sweep_locks_directory_and_opens_only_broker_ports(create_sweep, executor):
    sweep = create_sweep(build_sweep_command(executor))
    sweep.start_and_pause()
    assert "in use" in run_cli("sweep", *sweep.arguments, status=2).stderr
    expected_listeners = [sweep.process, sweep.process] if executor == "scoop" else []
    assert [process for process, _ in sweep.list_listening_sockets()] == expected_listeners
    assert sweep.unpause_and_wait() == 0


@pytest.mark.parametrize("host_source", ["file", *mark_slow("slurm")])
def test_cluster_listens_only_on_loopback(create_sweep, tmp_path, reference_rows, host_source):
    mock_ssh = write_shell_script(tmp_path / "ssh", 'for last; do :; done; cd /; exec sh -c "$last"')
    if host_source == "file":
        (tmp_path / "hosts").write_text("127.0.0.1 2\n127.0.0.2 2\n")
        host_options = ["--hostfile", tmp_path / "hosts"]
        variables = {}
    else:
        write_shell_script(tmp_path / "scontrol", "echo 127.0.0.1; echo 127.0.0.2")
        host_options = []
        variables = {
            "SLURM_NODELIST": "127.0.0.[1-2]",
            "SLURM_TASKS_PER_NODE": "2(x2)",
            "PATH": f"{tmp_path}:{os.environ['PATH']}",
        }
    sweep = create_sweep([*SEMDEAP, "cluster", *host_options, "--ssh-executable", mock_ssh, "sweep"])
    sweep.environment |= variables

    sweep.start_and_pause(worker_count=4)
    assert {address.removeprefix("::ffff:") for _, address in sweep.list_listening_sockets()} == {"127.0.0.1"}
    assert sweep.unpause_and_wait() == 0
    assert sweep.read_rows() == reference_rows
    assert "4 workers on 2 hosts" in (tmp_path / "log").read_text()


def test_worker_inside_long_kernel_exits_with_origin(write_file, tmp_path):
    plugin = "import pathlib\ndef mark_start(population):\n    pathlib.Path('started').touch()\n    return 0"
    write_file(plugin, "marker.py")
    path = write_file(
        "problems: R1\nruns: 1\npopulation: 100000\ntournament.size: 1000000\nstatistics: marker:mark_start"
    )
    semdeap.run("R1", "X", generations=2)  # fills the cache, so that the worker is in selection and not compiling
    with psutil.Popen([*SEMDEAP, "sweep", path], cwd=tmp_path, stderr=subprocess.DEVNULL) as origin:
        try:
            wait_until((tmp_path / "started").exists)
            (worker,) = origin.children()
            start_cpu_time = worker.cpu_times().user
            wait_until(lambda: worker.cpu_times().user > start_cpu_time + 1.5)
        finally:
            origin.kill()
    try:
        wait_until(lambda: not is_alive(worker), timeout=10)
    finally:
        if is_alive(worker):
            worker.kill()


def test_read_only_installation_compiles_once_into_home_cache(reference_rows):
    """Three workers compile X and M into one cache. Root drops the capability that bypasses permissions."""
    drop_privileges = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.geteuid() == 0 else []
    with tempfile.TemporaryDirectory() as home_name:
        home = Path(home_name)
        package = shutil.copytree(ROOT / "semdeap", home / "site/semdeap", ignore=shutil.ignore_patterns("__pycache__"))
        subprocess.run(["chmod", "-R", "a-w", home / "site"], check=True)
        run_process(*drop_privileges, "touch", package / "probe", status=1)
        cache_directory = get_cache_directory()
        ignore_operators = shutil.ignore_patterns("semdeap.operators.standard.*", "*.tmp.*", "*.lock")
        shutil.copytree(cache_directory, home / "cache/semdeap" / cache_directory.name, ignore=ignore_operators)

        sweep = ControlledSweep(home, [*drop_privileges, *build_sweep_command("pool", worker_count=3)])
        sweep.environment |= {"PYTHONPATH": f"{home}/site", "HOME": home_name, "XDG_CACHE_HOME": f"{home}/cache"}
        assert "compiling" in sweep.run_command(cwd=home).stderr
        assert sweep.read_rows() == reference_rows
        shutil.rmtree(sweep.output_directory)
        assert "compiling" not in sweep.run_command(cwd=home).stderr
        assert not list(package.rglob("__pycache__"))

"""SCOOP's launcher, and clusters of loopback hosts that are reached through a mock of ssh."""

import contextlib
import os
import re
import signal
import subprocess
import sys
from importlib.machinery import SourceFileLoader

import pytest
from bind_recorder import read_binds, record_binds
from helpers import (
    ROOT,
    SEMDEAP,
    build_scoop_command,
    read_run_rows,
    run_cli,
    run_process,
    wait_until,
    write_shell_script,
)
from warm import run_command

import semdeap

SCOOP = [sys.executable, "-m", "scoop"]
SWEEP_SCRIPT = ROOT / "experiments/sweep.py"
SWEEP = "problems: R1\nruns: 30\npopulation: 20\ngenerations: 1\nstatistics: probe:probe\n"

# A statistic that records the BLAS thread count. It blocks until two hosts have called it, so that both execute runs.
PROBE_PLUGIN = """
import os, pathlib, time, threadpoolctl

def probe(population):
    directory = pathlib.Path(os.environ["BARRIER_DIRECTORY"])
    (directory / f"host-{os.environ.get('HOST_ROLE', 'local')}").touch()
    while len(list(directory.glob("host-*"))) < 2:
        time.sleep(0.02)
    return {"threads": max(pool["num_threads"] for pool in threadpoolctl.threadpool_info())}
"""

# On the remote host, NumPy rounds differently and every worker chooses the same random port.
REMOTE_SITE_CUSTOMIZE = """
import random, numpy
random.randrange = lambda *_, ports=iter(range(50123, 60000)): next(ports)
linspace = numpy.linspace
numpy.linspace = lambda *arguments, **keywords: linspace(*arguments, **keywords) * (1 + 1e-9)
"""

# Runs the command locally, without access to the launch directory. The host 127.0.0.3 is unreachable.
MOCK_SSH = """echo "$@" >> {directory}/ssh.log
for word; do host=$last; last=$word; done
[ "$host" = 127.0.0.3 ] && echo "no route to host" >&2 && exit 255
cd /; export HOST_ROLE=remote OPENBLAS_NUM_THREADS=2
hide_directory='s#{directory}/launch#/absent#g'
add_site='s# {python} # PYTHONPATH={directory}/site:{root} {python} #'
exec sh -c "$(echo "$last" | sed "$hide_directory; $add_site")"
"""

# A SCOOP program that does not use semdeap. It prints the module names under which it was imported.
UNRELATED_SCRIPT = """
import time
from scoop import futures

def get_module_name(_):
    time.sleep(0.1)
    return __name__

if __name__ == "__main__":
    names = set()
    deadline = time.monotonic() + 30
    while len(names) < 2 and time.monotonic() < deadline:
        names.update(futures.map(get_module_name, range(20)))
    print(*sorted(names))
"""


@pytest.mark.parametrize(
    ("launcher", "target"),
    [([*SEMDEAP, "cluster"], "sweep"), pytest.param([*SCOOP, "-q"], "my_sweep.py", marks=pytest.mark.slow)],
    ids=["cluster", "scoop"],
)
def test_remote_host_without_shared_files_reproduces_local_results(write_file, tmp_path, launcher, target):
    launch_directory = tmp_path / "launch"
    write_file(PROBE_PLUGIN, "launch/probe.py")
    write_file(SWEEP_SCRIPT.read_text(), "launch/my_sweep.py")
    write_file(REMOTE_SITE_CUSTOMIZE, "site/sitecustomize.py")
    parameter_path = write_file(SWEEP, "launch/$(it's) a sweep.yaml")
    mock_ssh = write_shell_script(
        tmp_path / "ssh", MOCK_SSH.format(directory=tmp_path, python=sys.executable, root=ROOT)
    )
    host_file = write_file("127.0.0.1 1\n# remote hosts\n127.0.0.2 1\n127.0.0.3 2\n", "hosts")
    environment = os.environ | {"BARRIER_DIRECTORY": str(tmp_path)}

    command = [*launcher, "--hostfile", host_file, "--ssh-executable", mock_ssh, target, parameter_path, "-o", "remote"]
    stderr = run_process(*command, cwd=launch_directory, env=environment).stderr
    assert stderr.startswith("semdeap: host 127.0.0.3 is skipped: no route to host")
    assert "on 2 hosts" in stderr
    ssh_log = (tmp_path / "ssh.log").read_text()
    assert len(re.findall(r"-R (\d+):127.0.0.1:\1 ", ssh_log)) == 2
    assert "HostKey" not in ssh_log
    assert "KnownHosts" not in ssh_log
    assert set(semdeap.load(launch_directory / "remote", generations=True)["probe.threads"]) == {1}

    local_sweep = run_command(["sweep", str(parameter_path), "-o", "local"], launch_directory, environment)
    assert local_sweep.returncode == 0, local_sweep.stderr
    assert read_run_rows(launch_directory / "remote") == read_run_rows(launch_directory / "local")


def test_host_without_count_gets_one_worker_per_allowed_core(write_file, tmp_path):
    core = min(os.sched_getaffinity(0))
    command = [*SCOOP, "--hostfile", write_file("127.0.0.1  # rack 12", "hosts"), SWEEP_SCRIPT, "--help"]
    assert "Deploying 1 worker(s)" in run_process("taskset", "-c", core, *command, cwd=tmp_path).stderr


@pytest.mark.parametrize("module_options", [["-m", "scoop"], ["-umscoop"], ["-m", "scoop.__main__"]], ids=" ".join)
def test_scoop_command_exits_with_status_of_script(module_options):
    process = run_process(sys.executable, *module_options, "-n", 1, SWEEP_SCRIPT, "-p", status=2)
    assert "expected one argument" in process.stderr


def test_scoop_command_fails_on_invalid_parameter_file(write_file):
    process = run_process(*build_scoop_command(2), write_file("runs: none"), status=None)
    assert process.returncode != 0
    assert "runs must be" in process.stderr


@pytest.mark.parametrize("option", [["--backend", "TCP"], ["-b", "2"], ["--rsh"]], ids=" ".join)
def test_scoop_command_refuses_options_that_bypass_tunnels(option):
    assert f"option {option[0]} is not" in run_process(*SCOOP, *option, SWEEP_SCRIPT, status=2).stderr


@pytest.mark.parametrize(
    "option", [["--backend", "TCP"], ["--nice", "5"], ["--prolog", "x"], ["-b", "2"], ["--rsh"]], ids=" ".join
)
def test_cluster_command_refuses_unsupported_scoop_options(write_file, option):
    assert option[0] in run_cli("cluster", *option, "--hosts", "127.0.0.1", "sweep", write_file(SWEEP), status=2).stderr


def test_worker_that_starts_after_broker_has_exited_also_exits(tmp_path):
    # The second host starts its workers only after the launcher has exited, so they outlive their ssh process.
    delayed_start = f'(while kill -0 $PPID 2>/dev/null; do sleep 0.1; done; sh -c "$last"; touch {tmp_path}/exited) &'
    script = f'for last; do :; done\ncase "$last" in *worker_group*) {delayed_start};; *) sh -c "$last";; esac'
    mock_ssh = write_shell_script(tmp_path / "ssh", script)
    options = ["--hosts", "127.0.0.1", "127.0.0.2", "--ssh-executable", mock_ssh, "-q"]
    process = subprocess.Popen([*SCOOP, *options, SWEEP_SCRIPT, "--help"], start_new_session=True)
    try:
        assert process.wait(60) == 0
        wait_until((tmp_path / "exited").exists, timeout=20)
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)


def test_script_refuses_to_run_under_stock_scoop_launcher(write_file, tmp_path):
    script = write_file("import semdeap.cli\nsemdeap.cli.script(__name__, 'sweep')", "unrecognized.py")
    command = [*SCOOP, "-n", 1, script, write_file(SWEEP)]
    process = run_process(*command, cwd=tmp_path, env=record_binds(tmp_path), status=None)
    assert process.returncode != 0
    assert "SCOOP's own launcher" in process.stderr
    assert not (tmp_path / "results").exists()


def test_unrelated_scoop_program_runs_with_stock_launcher(write_file, tmp_path):
    command = [*SCOOP, "-n", 2, "--hosts", "127.0.0.1", "-q", write_file(UNRELATED_SCRIPT, "script.py")]
    stdout = run_process(*command, cwd=tmp_path, env=record_binds(tmp_path)).stdout
    assert read_binds(tmp_path) == ["*"] * 4  # SCOOP requests two ports for the broker, and one per worker
    assert stdout.split() == ["SCOOP_WORKER", "__main__"]


def test_startup_file_does_not_patch_other_processes():
    assert not hasattr(SourceFileLoader, "load_module")

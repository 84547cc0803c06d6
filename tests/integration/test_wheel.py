"""A wheel that is built from the sdist, and installed in a new environment, runs the README."""

import configparser
import contextlib
import ipaddress
import re
import shlex
import shutil
import sys
import sysconfig
import time
import venv
import zipfile
from functools import partial
from importlib import metadata
from pathlib import Path

import psutil
from bind_recorder import read_binds, record_binds
from doc_examples import check_page_examples
from helpers import ROOT, read_run_rows, run_process

import semdeap

OUTPUT_DIRECTORIES = {"build", "dist", "results", "site"}  # at the top level only: the package has a `results` too


def list_ignored_names(directory, names):
    """Return the `names` in `directory` that are not part of the source tree, for `shutil.copytree`."""
    ignored_names = shutil.ignore_patterns(".*", "__pycache__", "*.egg-info")(directory, names)
    if Path(directory) == ROOT:
        ignored_names |= OUTPUT_DIRECTORIES
    return ignored_names


def read_files(directory, pattern="**/*"):
    """Return the contents of the files that match `pattern`, by their paths relative to `directory`."""
    paths = [path for path in directory.glob(pattern) if path.is_file() and "__pycache__" not in path.parts]
    return {path.relative_to(directory).as_posix(): path.read_bytes() for path in paths}


def find_readme_command(prefix):
    """Return the arguments of the README's command line that starts with `prefix`."""
    line = re.search(rf"^{prefix}.*", (ROOT / "README.md").read_text(), re.MULTILINE)[0]
    return shlex.split(line, comments=True)[1:]


def watch_listening_addresses(process):
    """Return the addresses on which `process` and its descendants are seen to listen, until it ends."""
    addresses = set()
    deadline = time.monotonic() + 300
    while process.poll() is None and time.monotonic() < deadline:
        with contextlib.suppress(psutil.NoSuchProcess):
            process_ids = {process.pid, *(child.pid for child in process.children(recursive=True))}
            sockets = [entry for entry in psutil.net_connections("tcp") if entry.pid in process_ids]
            addresses |= {entry.laddr.ip for entry in sockets if entry.status == psutil.CONN_LISTEN}
        time.sleep(0.3)
    if process.poll() is None:
        process.kill()
    return addresses


def install_wheel(directory):
    """Build an sdist from a copy of the source tree and a wheel from that, install it, and return its executables."""
    source = shutil.copytree(ROOT, directory / "source", symlinks=True, ignore=list_ignored_names)
    assert not [path for path in source.rglob("*") if path.is_symlink()]
    run_process(sys.executable, "-m", "build", "--no-isolation", "--outdir", directory, source)
    (wheel,) = directory.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        assert read_files(source, "semdeap/**/*").keys() <= set(archive.namelist())

    environment = directory / "environment"
    venv.create(environment, symlinks=True)
    python = environment / "bin/python"
    run_process(
        sys.executable, "-m", "pip", "--python", python, "install", "--no-index", "--no-deps", "--no-compile", wheel
    )
    # Reuse the test environment's dependencies. A path entry does not run that directory's start-up files.
    (site_packages,) = environment.glob("lib/*/site-packages")
    (site_packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    assert str(site_packages) in run_process(python, "-c", "import semdeap; print(semdeap)", cwd=directory).stdout
    return {"python": python, "semdeap": environment / "bin/semdeap"}


def check_examples_command(executables, directory):
    """Assert that the README's `semdeap examples` command writes the bundled files into `directory`."""
    run_process(executables["semdeap"], *find_readme_command("semdeap examples"), cwd=directory)
    expected = {}
    for pattern in ("examples/*", "params/*", "experiments/sweep.py", "experiments/modularity.py"):
        expected |= read_files(ROOT, pattern)
    assert read_files(directory) == expected


def check_scoop_command(executables, directory):
    """Assert that the README's SCOOP command completes a sweep, and listens on loopback addresses only."""
    overrides = ["-p", "problems=F05", "-p", "runs=1", "-p", "generations=2"]
    command = [executables["python"], *find_readme_command("python -m scoop"), *overrides]
    command[command.index("-n") + 1] = "3"  # each of the README's 16 workers would take seconds to start
    with psutil.Popen(command, cwd=directory, env=record_binds(directory)) as process:
        addresses = watch_listening_addresses(process)
    assert process.returncode == 0
    assert len(read_run_rows(directory / "results/rdo")) == 2
    assert read_binds(directory) == ["127.0.0.1"] * 2
    assert addresses
    assert all(ipaddress.ip_address(address).is_loopback for address in addresses)


# One test, since parallel test workers would each repeat a fixture's build.
def test_wheel_from_sdist_runs_readme_and_listens_on_loopback_only(tmp_path):
    executables = install_wheel(tmp_path)
    directory = tmp_path / "user"
    directory.mkdir()
    check_examples_command(executables, directory)
    check_scoop_command(executables, directory)
    report_path = run_process(
        executables["semdeap"], *find_readme_command("semdeap report"), cwd=directory
    ).stdout.strip()
    assert "M+RDO 0.3" in (directory / report_path).read_text()
    check_page_examples(
        ROOT / "README.md", directory, {name: partial(run_process, path) for name, path in executables.items()}
    )


def test_installed_metadata_comes_from_setup_cfg():
    configuration = configparser.ConfigParser()
    configuration.read(ROOT / "setup.cfg")
    declared = {re.match(r"[\w-]+", line)[0] for line in configuration["options"]["install_requires"].split()}
    installed = {re.match(r"[\w-]+", line)[0] for line in metadata.requires("semdeap") if "extra" not in line}
    assert declared == installed
    assert configuration["metadata"]["version"] == semdeap.__version__

"""Kernel compilation across processes: the cache never serves stale code, never fails a run, and can be disabled."""

import os
import resource
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import ROOT, run_process

from semdeap.jit.cache import get_cache_directory

CALL_KERNEL = """
from semdeap.numerics.rng import RandomState, draw_integer
print(draw_integer(RandomState(state=1), 1, 1000))
"""
KERNEL_OUTPUT = "567\n"  # from SplitMix64's first output for the seed 1

# The loop inlines `scale`, whose factor reaches it through a relative import and a re-export from a nested package.
CALL_LOOP = """
import numpy as np
from semdeap.extra.scaling import scale
from semdeap.primitives.call_frame import apply_forward_loop, compile_forward_loop
print(apply_forward_loop(compile_forward_loop(scale, 1), np.ones(1))[0])
"""
SCALING_MODULE = """
from semdeap.jit.kernel import inline
from .nested import FACTOR
@inline
def scale(a: float) -> float:
    return {coefficient} * FACTOR * a
"""

# Stock Numba counts a negative index from the end, whereas the custom pipeline would treat it as unsigned.
STOCK_NUMBA_MODULE = """
import numpy as np
from semdeap.jit.arrays import Floats
from semdeap.jit.kernel import kernel
from semdeap.numerics.rng import RandomState, draw_integer
from semdeap.primitives.arithmetic import NEG
@kernel
def get_element(values: Floats, index: int) -> float:
    return values[index]
print(draw_integer(RandomState(state=1), 1, 1000), get_element(np.arange(3.0), -1), NEG([4.0])[0])
"""


@pytest.fixture
def cache_root(tmp_path):
    return tmp_path / "cache"


@pytest.fixture
def install_copy(tmp_path, cache_root):
    """Return a function that copies the package, and returns the `subprocess` options that use that copy."""

    def install_copy(name="installation"):
        directory = tmp_path / name
        shutil.copytree(ROOT / "semdeap", directory / "semdeap", ignore=shutil.ignore_patterns("__pycache__"))
        variables = {"XDG_CACHE_HOME": str(cache_root), "PYTHONDONTWRITEBYTECODE": "1"}
        return {"cwd": directory, "env": os.environ | variables}

    return install_copy


def run_python(code, **options):
    return run_process(sys.executable, "-c", code, **options)


def test_digest_of_user_kernel_is_independent_of_hash_seed(tmp_path):
    (tmp_path / "user.py").write_text("A, B, C, D = 1, 2, 3, 4\ndef f(x: int): return x[1:] * A + B * C - D")
    code = "import user; from semdeap.jit.source_hash import hash_function; print(hash_function(user.f))"
    environments = [os.environ | {"PYTHONHASHSEED": seed} for seed in "123"]
    (digest,) = {run_python(code, cwd=tmp_path, env=environment).stdout for environment in environments}
    assert digest != "None\n"


@pytest.mark.parametrize(("name", "value"), [("NUMBA_CPU_NAME", "generic"), ("NUMBA_CPU_FEATURES", "-avx512f")])
def test_target_cpu_changes_cache_directory(name, value):
    code = "from semdeap.jit.cache import get_cache_directory; print(get_cache_directory())"
    directory = Path(run_python(code, env=os.environ | {name: value}).stdout.strip())
    assert directory != get_cache_directory()
    assert directory.parent == get_cache_directory().parent


# One test, since each step needs the cache that the previous step has filled.
def test_installations_share_cache_and_recompile_corrupt_entries(install_copy, cache_root):
    first_run = run_python(CALL_KERNEL, **install_copy("first"))
    assert first_run.stdout == KERNEL_OUTPUT
    assert "compiling" in first_run.stderr

    second_installation = install_copy("second")
    second_run = run_python(CALL_KERNEL, **second_installation)
    assert (second_run.stdout, second_run.stderr) == (KERNEL_OUTPUT, "")

    for pattern in ("*.nbi", "*.nbc"):
        (path,) = cache_root.rglob(pattern)
        path.write_bytes(b"")
        assert run_python(CALL_KERNEL, **second_installation).stdout == KERNEL_OUTPUT
    assert run_python(CALL_KERNEL, **second_installation).stderr == ""


def test_kernel_runs_when_disk_is_full(install_copy):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    assert run_python(CALL_KERNEL, preexec_fn=limit_file_size, **install_copy()).stdout == KERNEL_OUTPUT


def test_loop_is_recompiled_when_its_body_or_reexported_constant_changes(install_copy):
    installation = install_copy()
    package = installation["cwd"] / "semdeap/extra"
    (package / "nested").mkdir(parents=True)
    (package / "nested/__init__.py").write_text("from .constants import FACTOR")
    for coefficient, factor in [(1, 2), (1, 3), (5, 3)]:
        (package / "scaling.py").write_text(SCALING_MODULE.format(coefficient=coefficient))
        (package / "nested/constants.py").write_text(f"FACTOR = {factor}")
        assert float(run_python(CALL_LOOP, **installation).stdout) == coefficient * factor


def test_only_one_of_concurrent_processes_compiles(install_copy):
    code = CALL_KERNEL + "print(sum(draw_integer.load().stats.cache_misses.values()))"
    installation = install_copy()
    processes = [
        subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE, **installation) for _ in range(3)
    ]
    miss_counts = [int(process.communicate()[0].split()[1]) for process in processes]
    assert sorted(miss_counts) == [0, 0, 1]


def test_stock_numba_switch_disables_custom_pipeline_and_cache(install_copy, cache_root):
    installation = install_copy()
    installation["env"]["SEMDEAP_STOCK_NUMBA"] = "1"
    (installation["cwd"] / "semdeap/extra.py").write_text(STOCK_NUMBA_MODULE)
    assert run_python("import semdeap.extra", **installation).stdout == "567 2.0 -4.0\n"
    assert not cache_root.exists()

"""A seed gives the same run in every release with the same results version.

If a change to a run is intended, add it to `sweep.versions.CHANGES`, and record the digests again (see seeded_runs.py).
"""

import json

import pytest

from compatibility.seeded_runs import (
    DIGEST_PATH,
    PLATFORM_DEPENDENT_RUNS,
    PLATFORM_KEY,
    PORTABLE_RUNS,
    compute_digest,
    compute_platform_digest,
)

EXPECTED_DIGESTS = json.loads(DIGEST_PATH.read_text())


@pytest.fixture(scope="module")
def recorded_platform():
    if compute_platform_digest() != EXPECTED_DIGESTS[PLATFORM_KEY]:
        pytest.skip("this platform rounds vectorized sums differently from the one that recorded the digests")


@pytest.mark.parametrize("name", PORTABLE_RUNS)
def test_seeded_run_matches_recorded_digest(name):
    assert compute_digest(PORTABLE_RUNS[name]()) == EXPECTED_DIGESTS[name]


@pytest.mark.usefixtures("recorded_platform")
@pytest.mark.parametrize("name", PLATFORM_DEPENDENT_RUNS)
def test_seeded_run_matches_recorded_digest_on_same_platform(name):
    assert compute_digest(PLATFORM_DEPENDENT_RUNS[name]()) == EXPECTED_DIGESTS[name]

import numpy as np
import pytest
from helpers import EngineFixture, compute_semantic_distance
from scipy import stats

from semdeap.modularity.monotonicity import compute_monotonicity
from semdeap.modularity.sampling import ProgramSample

PROGRAM_COUNT = 800
SUBGOAL_COUNT = 5


@pytest.fixture(scope="module", params=["R1", "IMAJ5"])
def domain_and_sample(request):
    engine = EngineFixture(request.param).engine
    return engine.domain, ProgramSample.draw(engine, PROGRAM_COUNT, by_part=False)


def unpack_parts(domain, sample):
    return np.array([domain.unpack_row(row) for row in sample.parts], float)


def test_sample_has_distinct_bounded_parts(domain_and_sample):
    domain, sample = domain_and_sample
    parts = unpack_parts(domain, sample)
    assert sample.count == PROGRAM_COUNT
    assert len(np.unique(parts, axis=0)) == len(parts)
    assert np.abs(parts).sum(axis=1).max() < 1e15


def test_monotonicity_equals_spearman_correlation(domain_and_sample):
    domain, sample = domain_and_sample
    parts = unpack_parts(domain, sample)
    monotonicity, _, _ = compute_monotonicity(domain, sample, sample.parts[:SUBGOAL_COUNT])
    for subgoal, actual in zip(parts[:SUBGOAL_COUNT], monotonicity, strict=True):
        distances = np.array([compute_semantic_distance(part, subgoal) for part in parts])[sample.part_indices]
        if domain.is_boolean:
            distances = np.minimum(distances, domain.cases - distances)
        expected = stats.spearmanr(1 / (1 + distances), 1 / (1 + sample.errors)).statistic
        assert actual == pytest.approx(expected, abs=1e-3)

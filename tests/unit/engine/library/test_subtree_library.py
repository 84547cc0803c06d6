import pytest
from helpers import EngineFixture


@pytest.mark.parametrize("problem", ["R1", "NPAR5"])
def test_truncated_library_is_prefix_of_full_library(problem):
    fixture = EngineFixture(problem, 0, 100)
    full_library = list(map(str, fixture.library()))
    fixture.engine.build_library(fixture.population, min_entry_count=20)
    truncated_library = list(map(str, fixture.library()))
    assert 20 <= len(truncated_library) < len(full_library)
    assert truncated_library == full_library[: len(truncated_library)]

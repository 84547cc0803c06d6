import pytest
from helpers import EngineFixture


@pytest.fixture(params=["R1", "F10", "NPAR5", "IMUX6"])
def fixture(request):
    """An engine with a random population, for two real and two Boolean problems."""
    return EngineFixture(request.param, seed=5)

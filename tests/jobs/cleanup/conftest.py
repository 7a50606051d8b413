import pytest

from llmkit import Engine


@pytest.fixture(scope="module")
def random_engine(tiny_model):
    """Its answers are noise, so what holds with it holds whatever a model says."""
    with Engine(tiny_model, cache=False) as engine:
        yield engine

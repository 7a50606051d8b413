import pytest

from llmkit.core.engine.speculation.step_costs import StepCosts


@pytest.fixture
def estimated_step_costs(monkeypatch):
    """Speculation goes by the backend's estimates alone, so that no test depends on how long a step took."""
    monkeypatch.setattr(StepCosts, "record", lambda self, tokens, seconds: None)

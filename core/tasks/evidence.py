"""How much a sentence's wording speaks for its being a task, in log-odds, to be added to the model's."""

from collections.abc import Sequence

from llmkit.core.tasks import phrasing
from llmkit.core.tasks.candidates import Candidate


def is_meeting(found: Sequence[Candidate]) -> bool:
    return False


def prior(text: str, is_meeting: bool) -> float | None:
    if phrasing.is_pleasantry(text) or phrasing.calls_off(text):
        return None
    return 0

import pytest

from llmkit import Document, Task
from llmkit.core.jobs.job import run_steps
from llmkit.core.jobs.tasks import clarity
from llmkit.core.jobs.tasks.candidates import candidates
from llmkit.core.jobs.tasks.clarity import is_a_list_line, is_done_already, is_pieced_together


@pytest.mark.parametrize(
    ("said", "wording", "expected"),
    [
        ("And I answered the agent at some length.", "Answer the agent", True),
        ("We've also booked the hall.", "Book the hall", True),
        ("I phoned once, and I'll phone the agent again.", "Phone the agent again", False),
        ("The agent, I wanted to ask about the keys.", "Ask the agent about the keys", False),
    ],
)
def test_a_report_is_not_turned_into_an_order(said, wording, expected):
    *_, candidate = candidates(Document(said).passages)
    assert is_done_already(wording, candidate) == expected


@pytest.mark.parametrize(
    ("wording", "expected"),
    [
        ("Submit the grant on Friday", True),
        ("Submit on Friday at the town hall", False),
        ("Work on the seating chart", True),
        ("Keep working on the seating chart", False),
        ("Write to the council to remove the bollard", True),
        ("Write to the council to remove", False),
        ("Answer the plumbing tickets", True),
        ("Answer the open tickets", False),
        ("Reach a final decision by the end of today", False),
    ],
)
def test_a_spoken_task_needs_an_object_and_an_end(wording, expected):
    said = f"I'll {wording[0].lower()}{wording[1:]}."
    (candidate,) = candidates(Document(said).passages)
    assert is_a_list_line(Task(wording, said), candidate) == expected


@pytest.mark.parametrize(
    ("said", "wording", "owner", "expected"),
    [
        ("We need to sand the deck soon.", "Sand the deck", None, False),
        ("I'll sand the deck and maybe the rail.", "Sand the rail", "Ilse", False),
        ("We need to sand the deck and maybe the rail.", "Sand the rail", None, True),
        ("I'll take it to the tip.", "Take the old sofa to the tip", "Ilse", False),
        ("I'll take a look.", "Take a look at the boiler", "Ilse", True),
        ("Please put them in the shed.", "Paint the chairs in the shed", None, True),
    ],
)
def test_a_task_is_pieced_together_if_the_model_did_more_than_fill_in_it(said, wording, owner, expected):
    (candidate,) = candidates(Document(said).passages)
    assert is_pieced_together(Task(wording, said, owner=owner), candidate) == expected


@pytest.mark.parametrize(("needed_separation", "is_listed"), [(0, True), (99, False)])
def test_only_an_able_model_is_trusted_with_a_pieced_together_task(
    able_engine, monkeypatch, needed_separation, is_listed
):
    monkeypatch.setattr(clarity, "_ABLE_SEPARATION", needed_separation)
    (candidate,) = candidates(Document("I'll take a look.").passages)
    task = Task("Take a look at the leaking boiler valve", candidate.text, owner="Ilse", confidence=0.9)
    confidence = run_steps(able_engine, clarity.spoken_confidence(able_engine, task, candidate, strictness=1))
    assert (confidence >= 0.5) == is_listed

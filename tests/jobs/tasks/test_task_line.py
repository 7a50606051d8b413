"""The check of what a model makes of a sentence."""

import pytest

from llmkit import Document
from llmkit.core.jobs.tasks.candidates import candidates
from llmkit.core.jobs.tasks.task_line import is_borne_out

TALK = "The council wants the planting plan for plot 12, and Mei has a draft."


@pytest.mark.parametrize(
    ("written", "is_used"),
    [
        ("Send the planting plan for plot 12 to the council", True),
        ("Send Mei's planting plan to the council", True),
        ("Send the planting plan for plot 21 to the council", False),
        ("Send the planting plan to the council and Raj", False),
        ("Send the budget", False),
        ("Send the council the planting plan for plot 12 and the lease", False),
        ("Do not send the planting plan", False),
        ("Send the plan that is not for the council", False),
    ],
)
def test_a_wording_must_rest_on_the_talk(written, is_used):
    (candidate,) = candidates(Document("I'll send it.").passages)
    assert is_borne_out(written, "Send it", candidate, TALK) == is_used


@pytest.mark.parametrize(
    ("plain", "written", "is_used"),
    [
        ("Look at it", "Find out why the pump is not working", True),
        ("Look at it", "Do not touch the pump", False),
        ("Do not touch it", "Touch the pump", False),
        ("Order hose clips", "Check the pump", False),
        ("Touch the hose clips", "Touch the pump", False),
    ],
)
def test_a_wording_keeps_the_sentences_own_sense(plain, written, is_used):
    (candidate,) = candidates(Document(f"{plain}.").passages)
    assert is_borne_out(written, plain, candidate, "Find out: the pump is not working, so touch nothing.") == is_used


@pytest.mark.parametrize(
    ("plain", "written", "is_used"),
    [
        ("Die Anträge sollen nicht an die Stadt gehen", "Die Anträge nicht an die Stadt geben", True),
        ("Die Anträge sollen nicht an die Stadt gehen", "Die Anträge an die Stadt gehen lassen", False),
        ("Nous n'envoyons jamais les affiches à la mairie", "Envoyer les affiches à la mairie", False),
        ("Nous envoyons les affiches à la mairie", "Envoyer les affiches à la mairie", True),
        ("Nous envoyons les affiches à la mairie", "Ne pas envoyer les affiches à la mairie", False),
        ("Die Waage und die Schale werden besorgt", "Die Anträge und die Pläne werden gehen", False),
    ],
)
def test_a_wording_in_another_language_keeps_its_sense_too(plain, written, is_used):
    (candidate,) = candidates(Document(f"{plain}.").passages)
    assert is_borne_out(written, plain, candidate, "Die Anträge und die Pläne gehen und geben zu denken.") == is_used

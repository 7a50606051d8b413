import pytest

from llmkit.core.jobs.tasks.phrasing import Phrasing


@pytest.mark.parametrize(
    ("text", "imperative", "name"),
    [
        ("Also remember to feed the cat.", "Feed the cat", None),
        ("Omar will book the room.", "Book the room", "Omar"),
        ("Lena, could you please check the logs?", "Check the logs", "Lena"),
        ("Ann and Bo to draft the plan", "Draft the plan", "Ann and Bo"),
        ("OK, I'll call the bank.", "Call the bank", None),
        ("If it rains, please close the roof.", "Close the roof", None),
        ("Since you will be away, please lock up.", "Lock up", None),
        ("Ann to do the slides", "Do the slides", "Ann"),
        ("Lots to do today.", None, None),
        ("Omar you're going to repaint the shed.", "Repaint the shed", "Omar"),
        ("And Lena you work on the rota.", "Work on the rota", "Lena"),
        ("Then you open the lid.", None, None),
        ("So the two of you will measure the plot.", "Measure the plot", None),
        ("Omar - pls ring the vet.", "Ring the vet", "Omar"),
        ("Lena said she would sweep the yard.", "Sweep the yard", "Lena"),
        ("Talk to legal", "Talk to legal", None),
        ("Tell Omar to move the van.", "Tell Omar to move the van", None),
        ("We must not ship the blue ones.", "Do not ship the blue ones", None),
        ("Lunch will be served.", None, None),
        ("I will not see the builder.", None, None),
        ("I don't think we should sell the boat.", None, None),
        ("Test results are in.", None, None),
    ],
)
def test_the_imperative_and_the_name_are_the_texts_own(text, imperative, name):
    phrasing = Phrasing.of(text)
    directive = phrasing.directive(text)
    assert (directive and phrasing.imperative(directive.action), directive and directive.name) == (imperative, name)


@pytest.mark.parametrize(
    ("said", "wording"),
    [
        ("It would be great if the tenants could read the notice.", "Read the notice"),
        ("The next step is to measure the plot.", "Measure the plot"),
    ],
)
def test_an_indirect_form_becomes_an_imperative(said, wording):
    phrasing = Phrasing.of(said)
    assert phrasing.imperative(phrasing.directive(said).action) == wording


@pytest.mark.parametrize(
    ("text", "owner"), [("Renew it (@lee, due Friday)", "lee"), ("Write to lee@example.org", None)]
)
def test_a_handle_may_stand_in_brackets(text, owner):
    assert Phrasing.of(text).tagged_owner(text) == owner


@pytest.mark.parametrize(("team", "is_owner"), [("the catering team", True), ("her team", False), ("your team", False)])
def test_a_team_is_an_owner_only_if_it_has_a_name(team, is_owner):
    sentence = f"Then {team} will order the cake."
    directive = Phrasing.of(sentence).directive(sentence)
    assert bool(directive and directive.name) == is_owner

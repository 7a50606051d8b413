"""A later "don't", on a real model."""

import pytest

from llmkit import ExtractTasks


def listed(engine, text, **options):
    return [task.task for task in ExtractTasks(**options).run(engine, text)]


@pytest.mark.parametrize(
    "text",
    [
        "Please sell the mower. It rained. Oh and Raj, don't sell the mower.",
        "Please sell the mower. No, don't sell it, we use it.",
        "Please sell the mower. Actually, don't.",
        "Please sell the mower to the neighbour. On second thought, do not sell the mower.",
        "Raj: I'll sell the mower.\nMei: No, don't do that.\nRaj: It was only an idea.\nMei: I know.",
    ],
)
def test_it_withdraws_the_task_that_it_forbids(able_engine, text):
    assert listed(able_engine, text, unsure=True) == []


@pytest.mark.parametrize(
    "later",
    ["Don't print the flyers yet.", "Actually, let's not print them just yet.", "Hold off on printing the flyers."],
)
def test_a_task_on_hold_is_unsure_and_the_hold_is_listed(able_engine, later):
    text = f"Raj, please print the flyers by Friday. {later}"
    (hold,) = ExtractTasks().run(able_engine, text)
    assert (hold.task, hold.owner, hold.quote, hold.due) == ("Do not print the flyers yet", "Raj", later, None)
    assert listed(able_engine, text, unsure=True) == ["Print the flyers by Friday", hold.task]


@pytest.mark.parametrize(
    ("task", "limit"),
    [
        ("Pay the plumber", "Do not pay the plumber in cash"),
        ("Pay the plumber", "Don't pay the plumber, unless the tap is dry"),
        ("Buy milk and eggs", "Don't buy milk"),
        ("Delete the old photos", "Don't delete all the photos"),
    ],
)
def test_a_limit_is_listed_beside_its_task(able_engine, task, limit):
    assert listed(able_engine, f"Please {task.lower()}. {limit}.") == [task, limit]


@pytest.mark.parametrize(
    "later", ["Don't worry.", "Don't let me down.", "Don't forget it.", "Don't sell the van.", "Don't you sell it?"]
)
def test_any_other_dont_leaves_the_task(able_engine, later):
    assert listed(able_engine, f"Please sell the mower. {later}")[0] == "Sell the mower"


def test_what_it_asks_for_instead_is_listed(able_engine):
    found = listed(able_engine, "Please print the flyers. Don't print the flyers, please order the posters.")
    assert found == ["Order the posters"]


def test_an_open_checkbox_stays(able_engine):
    found = ExtractTasks().run(able_engine, "- [ ] Print the flyers\n\nDon't print the flyers yet.\n")
    assert [(task.task, task.confidence == 1) for task in found] == [
        ("Print the flyers", True),
        ("Do not print the flyers yet", False),
    ]

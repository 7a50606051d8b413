import re
from collections import Counter
from pathlib import Path

import pytest

from llmkit import Cleanup, Replacement

LABELLED = [line.partition(" => ") for line in Path(__file__).with_name("corrections.txt").read_text().splitlines()[1:]]


def words(text):
    return re.findall(r"[^\W_]+", text.lower())


def test_corrections_are_applied_and_no_meant_word_is_lost(able_engine):
    cleaned = Cleanup().run_many(able_engine, [said for said, _, _ in LABELLED])
    pairs = [(meant or said, result.text) for (said, _, meant), result in zip(LABELLED, cleaned, strict=True)]
    assert [text for meant, text in pairs if Counter(words(meant)) - Counter(words(text))] == []
    ordinary = [pair for pair, (_, _, meant) in zip(pairs, LABELLED, strict=True) if not meant]
    assert [text for said, text in ordinary if words(text) != words(said)] == []
    # The model decides the doubtful ones, and another CPU may round its answer to the other side.
    left_in = [text for meant, text in pairs if words(text) != words(meant)]
    assert len(left_in) <= 3, left_in


@pytest.mark.parametrize(
    ("said", "meant"),
    [
        (
            "The van is booked. Order the red tiles. Strike that. Ask the roofer first.",
            "The van is booked. Ask the roofer first.",
        ),
        ("Water the beans. Buy a new hose. Oh wait, never mind.", "Water the beans."),
        ("Feed the cat and clean the oven. Scratch that, clean the fridge.", "Feed the cat and clean the fridge."),
        ("The lease ends in March. Actually, make that April.", "The lease ends in April."),
        ("Shall we leave on Sunday? No wait, Monday.", "Shall we leave on Monday?"),
        ("The bus was full. Never mind. We will walk.", "The bus was full. Never mind. We will walk."),
        ("You have a table at eight. Cancel that.", "You have a table at eight. Cancel that."),
        ("We close on Friday. Sorry, Saturday is a holiday.", "We close on Friday. Sorry, Saturday is a holiday."),
        ("Please do not scratch that table.", "Please do not scratch that table."),
    ],
)
def test_a_correction_in_a_sentence_of_its_own_takes_all_or_nothing(able_engine, said, meant):
    assert Cleanup().run(able_engine, said).text == meant


@pytest.mark.parametrize(
    ("said", "meant"),
    [
        ("Get the oak boards. I mean, the pine boards.", "Get the pine boards."),
        ("It is in the top drawer. No, wait. The bottom drawer.", "It is in the bottom drawer."),
        ("Invite them for Friday, sorry, not Friday, Saturday.", "Invite them for Saturday."),
        ("They want to hire a, they'd prefer to hire an apprentice.", "They'd prefer to hire an apprentice."),
        ("Um, he should, uh, he has to sign the form.", "He has to sign the form."),
        ("Ask Bo and Kim. Oh wait, Kim's ill.", "Ask Bo and Kim. Oh wait, Kim's ill."),
        ("Come on Monday. No, sorry, Tuesday suits me.", "Come on Monday. No, sorry, Tuesday suits me."),
        ("By early I mean six.", "By early I mean six."),
        ("We need nails, we need glue, and we need a saw.", "We need nails, we need glue, and we need a saw."),
        ("start at seven forty five scratch that we start at eight", "We start at eight."),
    ],
)
def test_what_is_taken_back_goes_whole(able_engine, said, meant):
    assert Cleanup().run(able_engine, said).text == meant


def test_a_late_repair_takes_the_place_of_what_it_corrects(able_engine):
    cleaned = Cleanup().run(able_engine, "Print eight copies for the board. No wait, fifteen.")
    assert cleaned.text == "Print fifteen copies for the board."
    assert cleaned.replaced == (Replacement("eight", 6, 11, "fifteen", "correction"),)
    assert [each.text for each in cleaned.removed] == ["No wait, fifteen"]


def test_half_of_a_number_is_never_left(random_engine):
    said = [
        f"send {number} boxes no wait send some bags" for number in ("twenty five", "two hundred", "one point five")
    ]
    said += [f"the train is at ten {minutes} sorry it is late" for minutes in ("fifteen", "oh five", "forty five")]
    for text, cleaned in zip(said, Cleanup().run_many(random_engine, said), strict=True):
        number = re.search(r"(?:send|at) (.*?) (?:boxes|sorry)", text)[1].split()
        assert [word for word in words(cleaned.text) if word in number] in ([], number)

from datetime import date

import pytest

from llmkit import Cleanup, Document, Engine, ExtractTasks

NO_MODEL = Engine("absent.gguf")


def read(text, *names):
    passages = Document(text).passages
    return [tuple(getattr(each, name) for name in ("text", *names)) if names else each.text for each in passages]


@pytest.mark.parametrize(
    "structure",
    [
        "```\num uh\n\nuh\n```",
        "- A\n\n  ~~~\n  um uh\n  ~~~",
        "    um uh",
        "<!-- um\n\nuh -->",
        "%%\num\n\nuh\n%%",
        "$$\num uh\n$$",
        "Name | Note\n--- | ---\num | the the",
        "| Name |\n| :-- |\n| um uh |",
        "[um]: https://example.org/uh",
        "type:: um uh",
        "It makes a _no result_ query.",
        "The report is here:\nhttps://example.org/um/edit#",
        "#+BEGIN_QUERY\num uh\n#+END_QUERY",
        "- A\n  :LOGBOOK:\n  um uh\n  :END:",
        "Weekly notes\n============",
        "See ``um ` uh``, [um uh](a), [[um uh]], ![um](x.png), $um uh$ and <https://um.example>.",
        "It is %%um uh%% <!-- um --> late.",
    ],
)
def test_structure_stays_as_it_is_and_the_prose_around_it_is_cleaned(structure):
    assert Cleanup().run(NO_MODEL, f"Um, one.\n\n{structure}\n\nUh, two.\n").text == f"One.\n\n{structure}\n\nTwo.\n"


@pytest.mark.parametrize(
    "front", ["---\na: um uh\n---\n", "+++\na = 'um'\n+++\n", '{"a": "um uh"}\n', "---yaml\na: um\n---\n"]
)
def test_front_matter_is_no_prose(front):
    assert read(f"{front}Hello.\n") == ["Hello."]


@pytest.mark.parametrize(
    ("said", "meant"),
    [
        ("It is **um** very *late, uh,* now.", "It is very *late* now."),
        ("**Um, it is** late.", "**It is** late."),
        ("> It is\n> um\n> late.", "> It is\n> late."),
        ("> [!note] Um, late\n> Uh, it is.", "> [!note] Late\n> It is."),
        ("It is ==the the end== &amp; more. ^um-1", "It is ==the end== &amp; more. ^um-1"),
    ],
)
def test_markup_closes_up_around_what_went(said, meant):
    assert Cleanup().run(NO_MODEL, said).text == meant


def test_a_job_sees_no_emphasis_but_all_of_what_only_looks_like_it():
    assert read("**Ann** owes ~~5~~_6_ for 2*3*4 in __init__.py, C:\\\\a and <name>.") == [
        "Ann owes 6 for 2*3*4 in __init__.py, C:\\\\a and <name>."
    ]


def test_the_kinds_of_passage():
    text = (
        "Title\n=====\n\n**Ann van Dijk:** Hi.\nNote: late.\n\nNext steps:\n•\xa0Pay\n\nWho | What\n--|--\nBo | Call\n"
    )
    assert read(text, "kind", "speaker") == [
        ("Title", "heading", None),
        ("Hi.", "paragraph", "Ann van Dijk"),
        ("late.", "paragraph", None),
        ("Next steps:", "paragraph", None),
        ("Pay", "item", None),
        ("Bo\nCall", "row", None),
    ]
    assert Document(text).passages[-1].columns == ("Who", "What")


def test_the_states_and_deadlines_of_note_apps():
    text = (
        "- [ ] File it ⏫ ➕ 2026-02-20 📅 2026-04-15\n- [-] Hire a van\n"
        "- LATER [#A] Renew it\n  SCHEDULED: <2026-03-18 Wed>\n  DEADLINE: <2026-03-20 Fri>\n  id:: 7\n\t- DONE Pay\n"
    )
    assert read(text, "state", "due") == [
        ("File it", "open", date(2026, 4, 15)),
        ("Hire a van", "done", None),
        ("Renew it", "open", date(2026, 3, 20)),
        ("Pay", "done", None),
    ]
    tasks = ExtractTasks().run(NO_MODEL, text)
    assert [(task.task, task.due_date) for task in tasks] == [
        ("File it", date(2026, 4, 15)),
        ("Renew it", date(2026, 3, 20)),
    ]


def test_a_deep_outline_is_read_to_its_last_level():
    assert len(read("".join("\t" * depth + "- item\n" for depth in range(25)))) == 25


@pytest.mark.parametrize(
    ("text", "expected"),
    [("Do not\ndelete it.", "Do not delete it."), ("buy milk\ncall the bank", "buy milk\ncall the bank")],
)
def test_a_wrapped_line_runs_on_and_a_list_without_bullets_does_not(text, expected):
    assert read(text) == [expected]


def test_a_tasks_quote_is_the_notes_own_text_and_its_spans_point_at_it():
    text = "# Plan\n\n- [ ] **Priya** will send the `v2` budget\n"
    (task,) = ExtractTasks().run(NO_MODEL, text)
    assert (task.task, task.owner, task.quote) == (
        "Send the `v2` budget",
        "Priya",
        "**Priya** will send the `v2` budget",
    )
    assert [text[start:end] for start, end in task.spans] == ["Priya", " will send the `v2` budget"]


def test_a_note_is_about_its_title_and_body_and_a_transcript_about_its_words():
    assert Document("---\ntitle: Soup\ntags: [old]\n---\nBoil it.\n").content == "# Soup\n\nBoil it."
    assert Document("WEBVTT\n\n00:01.000 --> 00:02.000\n<v Ann>Boil it.\n").content == "Boil it."


def test_tildes_that_nothing_closes_are_a_divider():
    assert read("Hello.\n\n~~~~~~\n\nPay the rent.\n") == ["Hello.", "Pay the rent."]


def test_a_short_item_runs_on_into_its_next_line():
    (item,) = Document("- [ ] Call the bank\n  about the loan\n").passages
    assert [item.text[start:end] for start, end in item.sentences()] == ["Call the bank about the loan"]

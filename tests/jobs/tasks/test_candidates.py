import pytest

from llmkit import Document
from llmkit.core.jobs.tasks.candidates import candidates
from llmkit.core.jobs.tasks.ranker import is_ruled_out


def test_candidates_are_verbatim_and_know_their_marks():
    text = "# To do\n- paint\n- [x] sand\n# Log\n- ~~buy nails~~\n\nAsk Dr. Oz first and also i need to rest. Fine.\n"
    assert [(found.text, found.marked) for found in candidates(Document(text).passages)] == [
        ("paint", "open"), ("sand", "done"), ("Ask Dr. Oz first", None),
        ("i need to rest.", None), ("Fine.", None),
    ]  # fmt: skip


@pytest.mark.parametrize("text", ["-\xa0[\xa0]\xa0paint\n-\xa0[x]\xa0sand\n", "#\xa0To do\n•\tpaint\n1.\t[x] sand\n"])
def test_a_list_from_word_or_web_mail_keeps_its_marks(text):
    assert [(found.text, found.marked) for found in candidates(Document(text).passages)] == [
        ("paint", "open"),
        ("sand", "done"),
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("So the Site Manager should order the sand.", [("order the sand.", "Site Manager")]),
        ("Next Monday Ines will order the sand.", [("order the sand.", "Ines")]),
        ("Ines will give Bo and Omar the keys.", [("give Bo and Omar the keys.", "Ines")]),
        (
            "Ines will clean the hall and the Blue Room on the left.",
            [("clean the hall and the Blue Room on the left.", "Ines")],
        ),
        ("Uh, descale the kettle.", []),
        ("Omar, the boiler is cold.", []),
        ("It is late. Descale the kettle.", []),
        ("- [ ] Then Descale the kettle", []),
    ],
)
def test_a_directive_has_its_action_and_its_name(text, expected):
    directives = [found.directive for found in candidates(Document(text).passages)]
    assert [(each.action, each.name) for each in directives if each] == expected


@pytest.mark.parametrize(
    ("said", "meant"),
    [
        ("Book it for Monday no wait Friday.", "Book it for Friday."),
        ("Send it by 3 May, sorry, by 4 May.", "Send it by 4 May."),
        ("Buy six pots, uh, I mean eight pots.", "Buy eight pots."),
        ("Come on Monday, sorry, Friday is full.", "Come on Monday, sorry, Friday is full."),
        ("Buy six pots and wait two days.", "Buy six pots and wait two days."),
        ("Buy six pots, wait two days.", "Buy six pots, wait two days."),
        ("Buy six pots, sorry, eight.", "Buy six pots, sorry, eight."),
    ],
)
def test_a_day_or_an_amount_that_is_corrected_at_once_is_dropped(said, meant):
    assert [found.tidy for found in candidates(Document(said).passages)] == [meant]


LONG = "call the plumber about the leak under the sink in the scullery"


@pytest.mark.parametrize(
    ("text", "marks"),
    [
        ("- [x] pay the rent\nI need to call the vet.\n", ["done", None]),
        ("Done: paid the rent\nI need to call the vet.\n", ["done", None]),
        ("- [ ] pay the rent\n  The landlord has a new account.\n", ["open", None]),
        ("TODO: call the vet\nIt rained all day.\n", ["open", None]),
        (f"- [ ] {LONG} of\n  Mrs Lee.\n", ["open"]),
        ("TODO: milk\neggs\n", ["open", "open"]),
        ("Done:\nPaid the rent.\nCalled the vet.\n", ["done", "done"]),
        ("- DONE pay the rent\n  Take it to the bank.\n  - ask for a receipt\n- Tax\n", ["done", "done", "done", None]),
        ("# Completed tasks\n- Ann to pay the rent\n", ["done"]),
        ("ACTION: none.\n\n# To do\n- No actions for Ann\n- Nothing Hill tickets\n", ["open"]),
        ("- Action items\n  - a vote is needed\n", ["open"]),
        ("- [] pay the rent\n", ["open"]),
        ("# To do\n- Pay the rent. DONE\n- Call the vet (done 3/6)\n- Get it DONE\n", ["done", "done", "open"]),
        (
            "# To do\n- Renew the lease\n  - It ran out in May\n  - Ask the agent\n- Tax\n",
            ["open", None, "open", "open"],
        ),
        ("# To do\n- Renew the lease\n\n  It ran out in May.\n- Tax\n", ["open", None, "open"]),
        ("- Survey\n  - Next steps:\n    - a report\n  - It had 500 replies\n", [None, "open", None]),
        ("- TODO:\n  - a report\n- It had 500 replies\n", ["open", None]),
        ("- Next steps\n  - ten minutes for this\n  - Ann to write the report\n", [None, "open"]),
    ],
)
def test_how_far_a_mark_reaches(text, marks):
    assert [found.marked for found in candidates(Document(text).passages)] == marks


@pytest.mark.parametrize(
    ("said", "tidy"),
    [
        ("I'll order the marquee by June 9.th", "I'll order the marquee by June 9."),
        ("I'll order it by June 3, rd and pay later.", "I'll order it by June 3, and pay later."),
        ("I'll order it for plot 3, St Anne's Road.", "I'll order it for plot 3, St Anne's Road."),
    ],
)
def test_an_ordinals_stray_ending_is_dropped(said, tidy):
    (candidate,) = candidates(Document(f"WEBVTT\n\n00:01.000 --> 00:04.000\nIlse: {said}\n").passages)
    assert candidate.tidy == tidy


@pytest.mark.parametrize("remark", ["cancelled", "(done)", "- dropped"])
def test_a_remark_beside_a_struck_item_is_no_task(remark):
    found = candidates(Document(f"- [ ] ~~Print flyers~~ {remark}\n- [ ] Book the hall\n").passages)
    assert [each.text for each in found if each.marked == "open"] == ["Book the hall"]


@pytest.mark.parametrize("greeting", ["Hi Luc,", "Bonjour Luc,", "Hola Javier:"])
def test_a_greeting_is_no_task(greeting):
    assert all(map(is_ruled_out, candidates(Document(f"{greeting}\n").passages)))
    assert not any(map(is_ruled_out, candidates(Document(f"{greeting} please pay the rent.\n").passages)))

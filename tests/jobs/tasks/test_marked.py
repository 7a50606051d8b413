"""What a text marks as a task needs no model, so none is named."""

from datetime import date

import pytest

from llmkit import Engine, ExtractTasks

MONDAY = date(2026, 6, 1)


def tasks(text):
    found = ExtractTasks(today=MONDAY).run(Engine("absent.gguf"), text)
    assert all(task.confidence == 1 and task.quote in text for task in found)
    return [(task.task, task.owner, task.due_date and task.due_date.day, task.at) for task in found]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "Action | Who | When | Status\n--|--|--|--\nPrune the limes | Ilse | Wednesday | open\n"
            "Mend the fence | Raj | | Done\nOrder mulch | TBD | 2026-06-19 |\n",
            [("Prune the limes", "Ilse", 3, 3), ("Order mulch", None, 19, 5)],
        ),
        (
            "- [ ] Service the boiler 🛫 2026-06-02 📅 2026-06-12\n- [x] Bleed the radiators ✅ 2026-05-30\n",
            [("Service the boiler", None, 12, 1)],
        ),
        (
            "- DONE Wash the tent\n- LATER Patch the tent\n  DEADLINE: <2026-06-09 Tue>\n- CANCELED Buy pegs\n",
            [("Patch the tent", None, 9, 2)],
        ),
        (
            "## Next steps\n### Ilse\n- prune the limes\n### Raj\n- mend the fence\n",
            [("Prune the limes", "Ilse", None, 3), ("Mend the fence", "Raj", None, 5)],
        ),
        ("- [ ] Send the June rota\n- [x] May rota already sent\n", [("Send the June rota", None, None, 1)]),
        (
            "- [ ] Pay invoice 114\n- [ ] Pay invoice 115\n- [ ] pay invoice 114!\n",
            [("Pay invoice 114", None, None, 1), ("Pay invoice 115", None, None, 2)],
        ),
    ],
)
def test_marked_tasks_have_their_owner_day_and_line(text, expected):
    assert tasks(text) == expected


PRESENT = "Present: Ilse Brandt, Raj Nair (Parks), Mei\n\n## Action items\n"


@pytest.mark.parametrize(
    ("item", "task", "owner"),
    [
        ("Raj - prune the limes", "Prune the limes", "Raj"),
        ("Ilse Brandt- Prune the limes", "Prune the limes", "Ilse Brandt"),
        ("[Mei] Prune the limes", "Prune the limes", "Mei"),
        ("Ilse, Raj and Mei → to prune the limes", "Prune the limes", "Ilse, Raj and Mei"),
        ("Prune the limes (Raj & Mei)", "Prune the limes", "Raj & Mei"),
        ("Prune the limes – Mei.", "Prune the limes", "Mei"),
        ("[name=omar-k] to prune the limes", "Prune the limes", "omar-k"),
        ("Prune the limes (Omar, due Friday)", "Prune the limes (Omar, due Friday)", "Omar"),
        ("Omar O'Shea & Mei to prune the limes", "Prune the limes", "Omar O'Shea & Mei"),
        ("Prune the limes (Urgent, due Friday)", "Prune the limes (Urgent, due Friday)", None),
        ("Order mulch (Gardenmart)", "Order mulch (Gardenmart)", None),
        ("Orchard - prune the limes", "Orchard - prune the limes", None),
        ("Send the rota to Mei", "Send the rota to Mei", None),
        ("[Mei](https://example.org/mei) has the key", "[Mei](https://example.org/mei) has the key", None),
        ("https://example.org/Rota", "https://example.org/Rota", None),
        ("rota.csv needs a header", "rota.csv needs a header", None),
    ],
)
def test_a_name_at_the_edge_of_an_item_is_its_owner_if_it_is_known_as_a_person(item, task, owner):
    assert [found[:2] for found in tasks(f"{PRESENT}- {item}\n")] == [(task, owner)]


def test_the_owner_who_is_asked_for_is_known_as_a_person():
    text = "# To do\n- Prune the limes (Mei)\n- Order mulch (Raj)\n- Mei\n  - mend the fence\n"
    found = ExtractTasks(owner="mei").run(Engine("absent.gguf"), text)
    assert [task.task for task in found] == ["Prune the limes", "Mend the fence"]


def test_a_deadline_that_has_been_moved_is_not_the_due_day():
    assert tasks("- [ ] Order mulch (was due Tuesday, now Thursday)\n")[0][2] == 4


def test_a_day_before_a_colon_is_no_owner():
    assert tasks("- [ ] Friday: call the nursery\n") == [("Friday: Call the nursery", None, 5, 1)]


def test_a_checklist_of_attendees_holds_no_task():
    text = "## Attendees\n- [x] Ilse Brandt\n- [ ] Raj Nair (Parks)\n- [ ] Invite the treasurer\n"
    assert [found[0] for found in tasks(text)] == ["Invite the treasurer"]


def test_items_that_only_group_others_are_headings():
    text = f"{PRESENT}- Raj:\n  - mend the fence\n- Orchard\n  - lime pruning\n- Order mulch\n"
    assert [found[:2] for found in tasks(text)] == [
        ("Mend the fence", "Raj"),
        ("Lime pruning", None),
        ("Order mulch", None),
    ]


def test_colour_codes_are_named_as_a_cause(caplog):
    tasks("- [ ] Order \x1b[1;31mtoner\x1b[0m\n")
    assert caplog.text.count("colour codes") == 1


@pytest.mark.parametrize(
    ("item", "wording", "owner"),
    [
        ("Website: fix the footer", "Website: Fix the footer", None),
        ("Kitchen: I need to descale the kettle", "Kitchen: Descale the kettle", None),
        ("**Update budget:** June", "Update budget: June", None),
        ("Note: the gate sticks", "Note: The gate sticks", None),
        ("Week 2: paint the hall", "Week 2: Paint the hall", None),
        ("Access to storage confirmed", "Access to storage confirmed", None),
        ("Upload to shared drive", "Upload to shared drive", None),
        ("Ilse: prune the limes", "Prune the limes", "Ilse"),
        ("Mark to mend the fence", "Mend the fence", "Mark"),
        ("Legal: read the lease", "Read the lease", "Legal"),
    ],
)
def test_only_a_name_leaves_the_task_to_become_its_owner(item, wording, owner):
    assert tasks(f"- [ ] {item}\n") == [(wording, owner, None, 1)]


def test_a_heading_that_is_no_name_owns_nothing():
    text = "## Next steps\n### Quick Wins\n- oil the gate\n### Raj\n- mend the fence\n"
    assert tasks(text) == [("Oil the gate", None, None, 3), ("Mend the fence", "Raj", None, 5)]


def test_an_ordinary_word_is_a_name_where_the_document_shows_that():
    item = "- [ ] Hope: book the hall\n"
    assert tasks(item) == [("Hope: Book the hall", None, None, 1)]
    assert tasks(f"Present: Hope, Raj\n\n{item}") == [("Book the hall", "Hope", None, 3)]
    assert len(ExtractTasks(owner="Hope").run(Engine("absent.gguf"), item)) == 1


@pytest.mark.parametrize(
    "text",
    [
        "<br>\n- [ ] Oil the gate\n",
        "# Today\n\n<details><summary>Jobs</summary>\n- [x] Sweep\n- [ ] Oil the gate\n</details>\n",
        "<!--\n- [ ] Sweep\n-->\n- [ ] Oil the gate\n",
        "- [!] Oil the gate\n- [-] Sweep\n",
        "- [?] Oil the gate\n- [✓] Sweep\n",
    ],
)
def test_an_open_box_is_not_lost(text):
    assert [task for task, *_ in tasks(text)] == ["Oil the gate"]


def test_a_tick_among_the_words_does_not_close_an_open_box():
    assert len(tasks("- [ ] Oil the gate ✅\n")) == 1


@pytest.mark.parametrize(
    ("item", "task", "owner"),
    [
        ("\\[Ilse Brandt\\] Fix Gate: Oil the hinges.", "Fix Gate: Oil the hinges", "Ilse Brandt"),
        ("[Ilse Brandt] Oil the hinges", "Oil the hinges", "Ilse Brandt"),
        ("[Back Garden] Oil the hinges", "[Back Garden] Oil the hinges", None),
    ],
)
def test_a_full_name_in_brackets_is_the_owner(item, task, owner):
    (found,) = ExtractTasks().run(Engine("absent.gguf"), f"- [ ] {item}\n")
    assert (found.task, found.owner) == (task, owner)

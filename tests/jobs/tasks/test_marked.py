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
        ("- [ ] Order toner\n\nNo need to order toner.\n", [("Order toner", None, None, 1)]),
        (
            "- [ ] Pay invoice 114\n- [ ] Pay invoice 115\n- [ ] pay invoice 114!\n",
            [("Pay invoice 114", None, None, 1), ("Pay invoice 115", None, None, 2)],
        ),
    ],
)
def test_marked_tasks_have_their_owner_day_and_line(text, expected):
    assert tasks(text) == expected

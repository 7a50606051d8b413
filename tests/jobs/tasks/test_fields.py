"""A marked task's owner, date and status on lines of their own. No model is needed, so none is named."""

from datetime import date

import pytest

from llmkit import Engine, ExtractTasks
from llmkit.core.inputs.document import Document
from llmkit.core.jobs.tasks.candidates import candidates

MONDAY = date(2026, 6, 1)
BOTH = [("Prune the limes", "Ilse", 3), ("Mend the fence", "Raj", None)]


def tasks(text):
    found = ExtractTasks(today=MONDAY).run(Engine("absent.gguf"), text)
    return [(task.task, task.owner, task.due_date and task.due_date.day) for task in found]


def marked(text):
    return [each.text for each in candidates(Document(text).passages) if each.marked == "open"]


@pytest.mark.parametrize(
    "text",
    [
        "## Actions\n- Prune the limes\n  - Owner: Ilse\n  - Due: Wednesday\n- Mend the fence\n  - Owner: Raj\n",
        "- [ ] Prune the limes\n  - **Assignee:** @Ilse\n  - **Due date:** 2026-06-03\n"
        "- [ ] Mend the fence\n  - **Assignee:** Raj\n  - **Due date:** TBD\n",
        "## Actions\n1. **Prune the limes**\n   Owner: Ilse\n   Deadline: 3 June\n2. Mend the fence\n\n   Owner: Raj\n",
        "## Actions\n### Prune the limes\n- Owner: Ilse\n- Due: Wednesday\n### Mend the fence\n**Owner:** Raj\n",
        "Action: Prune the limes\nOwner: Ilse\nDue: Wednesday\n\nAction: Mend the fence\nOwner: Raj\n",
        "## Actions\n1. Prune the limes\n   Owner: Ilse\n   Due: Wednesday\n- Task: Mend the fence\n  - Owner: Raj\n",
        "Actions:\n• Prune the limes\n  Owner: Ilse\n  Due: Wednesday\n• Mend the fence\n  Owner: Raj\n",
    ],
)
def test_a_field_belongs_to_its_task_and_is_none_itself(text):
    assert tasks(text) == BOTH


@pytest.mark.parametrize(
    "text",
    [
        "## To do\n- Oil the gate\n  - Status: ✅\n- Mend the fence\n  - Status: open\n",
        "## To do\n### Oil the gate\nStatus: Done\n\n- Buy oil\n\n### Mend the fence\nStatus: blocked\n",
        "Task: Oil the gate\nStatus: closed\nTask: Mend the fence\nStatus: started\n",
    ],
)
def test_a_status_says_what_is_done(text):
    assert tasks(text) == [("Mend the fence", None, None)]


@pytest.mark.parametrize(
    "text",
    [
        "## Actions\n1. Mend the fence\n   Priority: high\n   Why: the goats get out\n",
        "# Garden\nOwner: Ilse\nDue: June\n\n## Actions\n- Mend the fence\n\n## Risks\n### Frost\nOwner: Raj\n",
        "## Actions\nOwner: Ilse\n\n- Mend the fence\n\n## Dates\n- Picnic\n  - Who: everyone\n  - When: Friday\n",
    ],
)
def test_a_field_marks_nothing_by_itself(text):
    assert marked(text) == ["Mend the fence"]


def test_a_field_of_a_later_section_is_not_a_tasks():
    passages = Document("## Actions\n• Mend the fence\n\n## Budget\nOwner: Raj\n").passages
    assert [each.fields for each in candidates(passages) if each.marked] == [None]


def test_fields_that_come_before_their_task_are_given_to_no_other():
    text = "- Who: Ilse\n- Task: Prune the limes\n- Who: Raj\n- Task: Mend the fence\n- Who: Mei\n- Task: Mow\n"
    assert [each.fields for each in candidates(Document(text).passages) if each.marked] == [None] * 3


def test_a_groups_owner_holds_for_the_tasks_under_it():
    text = "## Actions\n### Orchard\nOwner: Ilse\n\n- Prune the limes\n- New stakes\n### Goat feed\nOwner: Raj\n"
    assert tasks(text) == [("Prune the limes", "Ilse", None), ("New stakes", "Ilse", None), ("Goat feed", "Raj", None)]

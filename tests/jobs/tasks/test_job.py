from datetime import date

import pytest

from llmkit import Document, Engine, EngineOptions, ExtractTasks, Task


def tasks(engine, text, **options):
    return [task.task for task in ExtractTasks(**options).run(engine, text)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The market was busy and the bread was still warm.", []),
        (
            "Good day. I have to return the ladder. The soup was cold. Please ring the vet.",
            ["Return the ladder", "Ring the vet"],
        ),
        ("- [x] wash the car\n- [ ] mow the lawn\n- [ ] Mow the lawn!\n", ["Mow the lawn"]),
        ("Please order toner. Please book the hall. No need to order toner after all.", ["Book the hall"]),
        ("ok i need to fix the gate and also remember to buy nails", ["Fix the gate", "Buy nails"]),
        ("Please find attached the report. Feel free to call.", []),
    ],
)
def test_tasks_are_what_is_still_to_do(able_engine, text, expected):
    assert tasks(able_engine, text) == expected


def test_a_task_has_its_owner_and_date_from_the_text_or_the_mail(able_engine):
    mail = Document("I will send the minutes by Thursday.", date(2026, 5, 12), "Noor")
    expected = Task("Send the minutes by Thursday", mail.text, "Noor", "Thursday", date(2026, 5, 14))
    assert ExtractTasks(today=date(2030, 1, 1)).run(able_engine, mail) == (expected,)


def test_a_request_is_not_for_who_was_just_thanked(able_engine):
    talk = "Raj: The roof is done.\nMei: Thank you, Raj. Please return the shed key by Friday.\n"
    (task,) = ExtractTasks().run(able_engine, talk + "Raj: The weather was kind.\nMei: It was.")
    assert task.owner is None


def test_feedback_overrules_the_model(able_engine):
    feedback = "- Please mind the gap.\n+ The bins are full. => Empty the bins"
    assert tasks(able_engine, "Please mind the gap. The bins are full.", feedback=feedback) == ["Empty the bins"]


def test_empty_input_loads_no_model():
    assert ExtractTasks().run(Engine("absent.gguf"), " \n") == ()


def test_a_long_list_is_read_to_its_end_in_a_small_context(tiny_model):
    with Engine(tiny_model, EngineOptions(ctx=1024)) as engine:
        assert tasks(engine, "- [x] old\n" * 500 + "- [ ] the last one") == ["The last one"]

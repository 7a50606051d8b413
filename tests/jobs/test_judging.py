"""The jobs that judge a text, on a real model."""

from datetime import date

import pytest

from llmkit import Choose, Decompose, Document, Engine, EngineOptions, ExtractTasks, Run, Sampling, Tagged, Tags, Task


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


def test_feedback_overrules_the_model(able_engine):
    feedback = "- Please mind the gap.\n+ The bins are full. => Empty the bins"
    assert tasks(able_engine, "Please mind the gap. The bins are full.", feedback=feedback) == ["Empty the bins"]


def test_decompose_gives_distinct_steps(able_engine):
    steps = Decompose().run(able_engine, "Paint the kitchen")
    assert 3 <= len(set(steps)) == len(steps) <= 7
    assert any("paint" in step.lower() for step in steps)


def test_tags_come_from_the_vocabulary_or_not_at_all(able_engine):
    job = Tags(["cycling", "Home-Repair", "taxes", *(f"project/alpha{n}" for n in range(40))])
    fitting, foreign = job.run_many(
        able_engine, ["Oiled the chain and rode the bike to the coast.", "Saturn has faint rings of ice."]
    )
    assert (fitting.tags[0], foreign.tags) == ("cycling", ())


def test_open_tags_have_a_valid_form_and_an_intent(able_engine):
    tagged = Tags(max_tags=2).run(able_engine, "How do I get red wine out of a wool carpet?")
    assert tagged.intent == "question"
    assert 1 <= len(tagged.tags) <= 2 and all(tag.replace("-", "").isalpha() for tag in tagged.tags)


def test_choices_are_scored_whole(able_engine):
    choice = Choose("Is this review positive or negative?", ["positive", "negative"]).run(
        able_engine, "Awful. It broke at once."
    )
    assert choice.text == "negative" and choice.probability > 0.6
    assert sum(choice.probabilities.values()) == pytest.approx(1)


def test_empty_input_loads_no_model():
    engine = Engine("absent.gguf")
    assert [job.run(engine, " \n") for job in (ExtractTasks(), Decompose(), Tags())] == [(), (), Tagged()]


def test_long_input_is_read_to_its_end_in_a_small_context(tiny_model):
    text = "".join(f"Sentence number {number} is here. " for number in range(200))
    with Engine(tiny_model, EngineOptions(ctx=1024)) as engine:
        job = Run("Say:", chunk=True, sampling=Sampling(max_tokens=4), grammar='root ::= "ok"')
        pieces = job.pieces(engine, text)
        assert "".join(pieces) == text and all(piece.endswith(". ") for piece in pieces)
        assert job.run(engine, text).text.split() == ["ok"] * len(pieces) != ["ok"]
        assert tasks(engine, "- [x] old\n" * 500 + "- [ ] the last one") == ["The last one"]

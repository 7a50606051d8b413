"""The texts and their labels here are model-labelled."""

import pytest

from llmkit import Choose, ChooseSeveral, Embed, Engine, EngineOptions, Filter, Run

LOGS = ["ERROR could not connect to the database", "INFO user 12 signed out", "INFO cache warmed in 3 ms"]
BOTH = "The soup was delicious, but the music was far too loud."
ASPECTS = ["food", "music", "parking"]


def matches(job, engine, texts):
    return [verdict.match for verdict in job.run_many(engine, texts)]


def test_a_filter_its_opposite_and_yes_or_no_agree(able_engine):
    assert matches(Filter("reports a failure"), able_engine, [*LOGS, " "]) == [True, False, False, False]
    assert matches(Filter("does not report a failure"), able_engine, LOGS) == [False, True, True]
    verdict = Filter("reports a failure").run(able_engine, LOGS[0])
    choice = Choose("Reports a failure?", ["True", "False"]).run(able_engine, LOGS[0])
    assert choice.probabilities["True"] == pytest.approx(verdict.probability, abs=0.05)


def test_a_text_gets_several_labels_or_none(able_engine):
    job = ChooseSeveral("What does the review mention?", ASPECTS)
    assert [each.labels for each in job.run_many(able_engine, [BOTH, "We went in June."])] == [("food", "music"), ()]


def test_a_list_of_an_enum_is_judged_label_by_label(able_engine):
    schema = {"type": "array", "items": {"enum": ASPECTS}}
    assert sorted(Run("What does the review mention?", schema=schema).run(able_engine, BOTH).data) == ASPECTS[:2]


def test_examples_teach_several_labels_without_a_language_model(minilm):
    food = "Bake bread,Fry eggs,Chop onions,Boil pasta,Salt the soup,Roast beef,Peel apples,Cook rice".split(",")
    trips = "Book a flight,Pack for a trip,Get a visa,Find a hotel,Catch a train,Rent a car,Fly home,Travel".split(",")
    job = ChooseSeveral("Which?", examples=[(text, "food") for text in food] + [(text, ["trip"]) for text in trips])
    with Engine("absent.gguf") as engine:
        assert job.run(engine, "Grill fish").labels == ("food",)


def test_every_window_of_a_long_text_is_judged(small_model, monkeypatch):
    text = "".join(f"Line {number} says little. " for number in range(150)) + "The end."
    with Engine(small_model, EngineOptions(ctx=512), embedding_model=None) as engine:
        asked, submit = [], engine.submit
        monkeypatch.setattr(engine, "submit", lambda request, **how: asked.append(request) or submit(request, **how))
        Filter("mentions an end").run(engine, text)
    read = [request.reply_start for request in asked if "says little" in request.reply_start]
    assert len(read) > 1 and "Line 0 " in read[0] and "The end." in read[-1]


def test_a_script_that_the_embedder_cannot_read_is_named_and_a_blank_has_no_vector(minilm, caplog):
    with Engine("absent.gguf") as engine:
        english, blank, _ = Embed().run_many(engine, ["Hello", " ", "วันนี้อากาศดีมาก"])
    assert len(english) == 384 and blank is None
    assert caplog.text.count("minilm-multilingual") == 1

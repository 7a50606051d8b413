"""The texts and their labels here are model-labelled."""

import pytest

from llmkit import Choose, Engine, UsageError

TOPICS = {
    "Our train to Vienna was cancelled.": "travel",
    "Simmer the lentils for twenty minutes.": "cooking",
    "The striker scored twice after half time.": "sport",
}
TAUGHT = {
    "A": ["Bake the bread", "Fry two eggs", "Chop the onions", "Boil the pasta", "Season the soup", "Roast a chicken"],
    "B": ["Book a flight", "Pack the suitcase", "Renew my passport", "Find a hotel", "Catch the train", "Rent a car"],
    "C": ["Fix the bug", "Compile the code", "Merge the branch", "Write unit tests", "Debug a crash", "Update Python"],
}
EXAMPLES = [(text, label) for label, texts in TAUGHT.items() for text in texts]


def answers(job, engine, texts):
    return [choice.text for choice in job.run_many(engine, texts)]


def test_the_order_of_the_choices_decides_nothing(able_engine):
    labels = list(TOPICS.values())
    forwards, backwards = (
        list(Choose("What is this about?", each).run_many(able_engine, TOPICS)) for each in (labels, labels[::-1])
    )
    assert [choice.text for choice in forwards] == [choice.text for choice in backwards] == labels
    assert list(backwards[0].probabilities) == labels[::-1]
    assert sum(forwards[0].probabilities.values()) == pytest.approx(1)


@pytest.mark.parametrize(
    ("question", "yes", "no"),
    [
        ("Did the customer like it?", "No complaints, I love it.", "It broke at once. Awful."),
        ("Is this review negative?", "Awful. It broke at once.", "Wonderful, I use it daily."),
        ("Is this about food?", "Bake it for an hour.", "My printer is jammed."),
    ],
)
def test_yes_and_no_mean_what_the_question_says(able_engine, question, yes, no):
    assert answers(Choose(question, ["yes", "no"]), able_engine, [yes, no]) == ["yes", "no"]


def test_choices_that_begin_alike_are_told_apart_without_the_embedding_model(able_model):
    things = ["bread", "cars", "cats", "chess", "coins", "dogs", "films", "maps", "music", "rain", "ships", "trains"]
    job = Choose("What is this about?", ["about", *(f"about_{thing}" for thing in things)])
    with Engine(able_model, embedding_model=None) as engine:
        assert answers(job, engine, ["Trains, trains and more trains.", "My dogs bark."]) == [
            "about_trains",
            "about_dogs",
        ]


def test_a_thousand_choices(able_engine):
    colours = ["red", "green", "blue", "black", "white", "pink", "brown", "grey", "yellow", "purple"]
    stuffs = ["wooden", "steel", "glass", "paper", "plastic", "woollen", "leather", "stone", "rubber", "silk"]
    things = ["chair", "hat", "boat", "lamp", "bag", "clock", "spoon", "door", "ball", "shoe"]
    job = Choose("Which product is meant?", [f"{a} {b} {c}" for a in colours for b in stuffs for c in things])
    assert job.run(able_engine, "I want a lamp of glass, in green.").text == "green glass lamp"


def test_descriptions_give_codes_a_meaning(able_engine):
    job = Choose("Which team?", {"T1": "invoices, payments and refunds", "T2": "passwords and logging in"})
    assert answers(job, able_engine, ["I was charged twice.", "I cannot sign in."]) == ["T1", "T2"]


def test_examples_that_suffice_need_no_language_model_and_are_remembered(minilm, monkeypatch):
    job = Choose("Which list?", examples=EXAMPLES)
    with Engine("absent.gguf") as engine:
        first = job.run(engine, "Grill the fish")
    monkeypatch.setattr(Engine, "embed", None)  # Only learning calls it.
    with Engine("absent.gguf") as engine:
        assert job.run(engine, "Grill the fish") == first
    assert first.text == "A" and first.cross_validated_accuracy > 0.9


def test_a_record_in_another_language_is_matched_with_english_examples(minilm, multilingual):
    texts = [
        "Die Kartoffeln schälen und in der Pfanne braten",
        "Réserver une chambre pour les vacances",
        "修复程序的错误",
    ]
    with Engine("absent.gguf") as engine:
        assert answers(Choose("Which list?", examples=EXAMPLES), engine, texts) == ["A", "B", "C"]


def test_the_language_model_is_asked_where_the_examples_teach_too_little(able_engine):
    job = Choose("Did the customer like it?", examples=[("The soup was lovely.", "yes"), ("The taxi was late.", "no")])
    assert answers(job, able_engine, ["The soup was disgusting.", "The taxi ride was wonderful."]) == ["no", "yes"]


def test_an_unsure_or_blank_input_has_no_answer(minilm):
    job = Choose("Which list?", examples=EXAMPLES, min_probability=0.8)
    with Engine("absent.gguf") as engine:
        assert answers(job, engine, ["Fry the onions", "Purple", " "]) == ["A", None, None]


def test_an_example_must_have_one_of_the_choices():
    assert Choose("?", ["Bug", "Idea"], examples=[("x", " bug")] * 2).examples == [("x", "Bug")]
    with pytest.raises(UsageError, match="'other', which is not among"):
        Choose("?", ["Bug", "Idea"], examples=[("x", "other")])

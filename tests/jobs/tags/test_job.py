from llmkit import Engine, Tagged, Tags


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


def test_empty_input_loads_no_model():
    assert Tags().run(Engine("absent.gguf"), " \n") == Tagged()

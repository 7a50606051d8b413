from llmkit import Decompose, Engine


def test_decompose_gives_distinct_steps(able_engine):
    steps = Decompose().run(able_engine, "Paint the kitchen")
    assert 3 <= len(set(steps)) == len(steps) <= 7
    assert any("paint" in step.lower() for step in steps)


def test_empty_input_loads_no_model():
    assert Decompose().run(Engine("absent.gguf"), " \n") == ()

from llmkit import Engine, EngineOptions, Run, Sampling


def test_long_input_is_read_to_its_end_in_a_small_context(tiny_model):
    text = "".join(f"Sentence number {number} is here. " for number in range(200))
    with Engine(tiny_model, EngineOptions(ctx=1024)) as engine:
        job = Run("Say:", chunk=True, sampling=Sampling(max_tokens=4), grammar='root ::= "ok"')
        pieces = job.pieces(engine, text)
        assert "".join(pieces) == text and all(piece.endswith(". ") for piece in pieces)
        assert job.run(engine, text).text.split() == ["ok"] * len(pieces) != ["ok"]

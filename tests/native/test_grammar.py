import pytest

from llmkit import Engine, IncompleteOutputError, Sampling, UsageError
from llmkit.core.native import grammar

DOUBLING = "".join(f'r{n} ::= r{n + 1} "a"? | r{n + 1} "b"?\n' for n in range(40))


@pytest.mark.parametrize(
    "source",
    [f'root ::= r0\n{DOUBLING}r40 ::= "x"', "root ::= " + '"a"? ' * 5000, "root ::= " + "[a-z]{0,1999} " * 2000],
    ids=["alternatives", "optional parts", "counted repeats"],
)
def test_a_grammar_that_cannot_start_is_refused_and_the_engine_goes_on(tiny_model, monkeypatch, source):
    monkeypatch.setattr(grammar, "MAX_START_SECONDS", 1)
    with Engine(tiny_model) as engine:
        with pytest.raises(UsageError, match="limit"):
            engine.generate("Hi", grammar=source)
        assert engine.generate("Hi", grammar='root ::= "ok"').text == "ok"


def test_a_grammar_that_grows_slower_with_each_token_ends(tiny_model, monkeypatch):
    monkeypatch.setattr(grammar, "MAX_TOKEN_SECONDS", 0.05)
    with Engine(tiny_model) as engine, pytest.raises(IncompleteOutputError, match="ambiguous"):
        engine.generate("Hi", grammar='root ::= [a] root "b" | [a] root "c"', sampling=Sampling(max_tokens=60))


def test_what_a_grammar_forces_is_drafted(small_model):
    with Engine(small_model) as engine:
        encode = engine.tokenizer.encode
        parsed = grammar.Grammar.parse(
            'root ::= "It is " ("cold" | "warm") " in the town today" "!"?', engine.tokenizer
        )
        assert parsed.likely_tokens(8) == parsed.likely_tokens(8) == encode("It is")
        for token in encode("It is"):
            parsed.accept(token)
        assert parsed.likely_tokens(8) == []
        parsed.accept(*encode(" cold"))
        assert parsed.likely_tokens(8) == encode(" in the town today")
        assert parsed.likely_tokens(2) == encode(" in the")

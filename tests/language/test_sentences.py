import pytest

from llmkit.core.language.sentences import sentences


@pytest.mark.parametrize(
    "pieces",
    [
        ["Ask Dr. Oz. ", "He knows."],
        ["So do I. ", "É. Zola and J. Doe do, e.g. today."],
        ['"Really?" ', "Well... ", "yes!"],
        ["好。", "谢谢！"],
    ],
)
def test_a_text_is_cut_where_its_sentences_end(pieces):
    assert list(sentences("".join(pieces))) == pieces

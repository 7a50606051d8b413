import pytest

from llmkit import Document
from llmkit.core.jobs.tasks.candidates import candidates


def test_candidates_are_verbatim_and_know_their_marks():
    text = "# To do\n- paint\n- [x] sand\n# Log\n- ~~buy nails~~\n\nAsk Dr. Oz first and also i need to rest. Fine.\n"
    assert [(found.text, found.marked) for found in candidates(Document(text).passages)] == [
        ("paint", "open"), ("sand", "done"), ("Ask Dr. Oz first", None),
        ("i need to rest.", None), ("Fine.", None),
    ]  # fmt: skip


@pytest.mark.parametrize("text", ["-\xa0[\xa0]\xa0paint\n-\xa0[x]\xa0sand\n", "#\xa0To do\n•\tpaint\n1.\t[x] sand\n"])
def test_a_list_from_word_or_web_mail_keeps_its_marks(text):
    assert [(found.text, found.marked) for found in candidates(Document(text).passages)] == [
        ("paint", "open"),
        ("sand", "done"),
    ]

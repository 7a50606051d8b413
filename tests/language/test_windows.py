from hypothesis import given
from hypothesis import strategies as st

from llmkit.core.language.windows import windows


@given(st.lists(st.sampled_from(["word ", "End. ", "\n", "\n\n", "北京"]), max_size=200), st.integers(16, 200))
def test_windows_keep_their_places_and_cover_the_text(parts, limit):
    text, covered = "".join(parts), 0
    for start, part in windows(text, limit, len):
        assert start <= covered and text[start : start + len(part)] == part and len(part) <= limit
        covered = start + len(part)
    assert covered == len(text)


def test_what_stands_across_a_cut_is_whole_in_one_window():
    lines = [f"line {number}\n" for number in range(100)]
    parts = [window.text for window in windows("".join(lines), 200, len)]
    assert len(parts) > 3
    assert all(any(lines[at] + lines[at + 1] in part for part in parts) for at in range(99))

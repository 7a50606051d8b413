import pytest

from benchmarks.quality.cleanup import lost_words, mark_counts
from benchmarks.quality.fields import booking_counts, is_right_on_receipt, name_counts
from benchmarks.quality.task_changes import is_followed
from benchmarks.quality.tasks import matched_items, states
from benchmarks.races.race import unequal_work
from benchmarks.samples.speech import Speech
from benchmarks.words import bare, word_errors
from llmkit import Task


def test_word_errors_ignore_marks_and_capitals():
    assert word_errors("um dont go there", "Don't go, Ann!") == (2, 3)


def test_bare_text_keeps_the_marks_inside_words():
    assert bare('Well, "it\'s" up 3.5% - year-on-year.') == "well it's up 3.5% year-on-year"


def test_only_a_word_that_was_said_can_be_lost():
    assert lost_words("sales rose", Speech("uh sales rose fast", "Our sales rose fast.")) == (1, 3)


def test_marks_count_between_the_first_word_and_the_last():
    counts = mark_counts("Yes, it rose, We won.", "Yes, it rose. We won.")
    assert counts == {"sentence ends": (0, 1), "commas": (0, 1), "capitals": (2, 2)}


@pytest.mark.parametrize(
    ("value", "counts"),
    [("7 pm", (2, 2)), ("at about 7 PM", (2, 2)), ("a table at 7 pm", (0, 2)), ("8 pm", (0, 2)), (None, (0, 1))],
)
def test_a_booking_value_may_differ_by_two_words(value, counts):
    assert booking_counts({"time": value, "date": None}, {"time": "7 pm"}) == counts


def test_receipts():
    assert is_right_on_receipt("total", 1029.3, "RM1,029.30") and not is_right_on_receipt("total", 29, "29.30")
    assert is_right_on_receipt("date", "26-04-18 16:59", "26-04-18") and not is_right_on_receipt("date", None, "1/2")
    assert not is_right_on_receipt("address", "12 Mill Lane", "12 Mill Lane, 52100 Kepong")


def test_a_name_must_be_in_the_right_list():
    found, wanted = {"places": ["the Alps", "Curie"]}, {"places": ["Alps"], "people": ["Curie"]}
    assert name_counts(found, wanted) == (2, 4)


def test_a_long_quote_finds_only_the_actions_near_its_start():
    task = Task("Do it all", "", spans=((100, 5000),))
    assert states(task, [(90, 110)]) and not states(task, [(0, 100), (4000, 4100)])


def test_an_item_is_matched_once_and_only_if_it_is_near():
    assert matched_items([(1, 0, 0), (0.8, 0, 0.6), (0, 0.28, 0.96)], [(1, 0, 0), (0, 1, 0)]) == 1


def test_a_task_that_is_called_off_must_be_gone_and_one_on_hold_must_say_so():
    plain, held = Task("Book a crane", ""), Task("Book a crane (wait until the permit comes)", "")
    assert is_followed({"key": "crane", "fate": "off"}, [])
    assert not is_followed({"key": "crane", "fate": "off"}, [held])
    assert is_followed({"key": "crane", "fate": "hold"}, [held])
    assert not is_followed({"key": "crane", "fate": "hold"}, [plain])


def test_a_race_notices_if_either_side_writes_less():
    assert unequal_work(["ab"], ["abcd"]) and unequal_work(["abcd"], ["ab"]) and unequal_work([""], [""])
    assert not unequal_work(["ab", "cd"], ["wxyz", ""])

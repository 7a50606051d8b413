from statistics import stdev

import pytest

from benchmarks.quality.figures import f1_counts, in_words, mean_ratio, ratio, share


def test_a_share_has_the_usual_standard_error():
    rows = [True, True, False, True, False]
    figure = share(rows)
    assert (figure.value, figure.error) == pytest.approx((0.6, stdev(rows) / len(rows) ** 0.5))


def test_long_rows_weigh_more_but_are_no_more_rows():
    assert ratio([(1, 10), (0, 90)]).value == 0.01
    assert ratio([(100, 100), (0, 100)]).error == pytest.approx(share([True, False]).error)


def test_a_mean_leaves_out_a_ratio_that_has_no_case():
    right, wrong, empty = [(2, 2), (0, 0)], [(0, 0), (0, 1)], [(0, 0), (0, 0)]
    assert mean_ratio([right, wrong, empty]).value == 0.5


def test_f1():
    assert ratio([f1_counts({"a", "b"}, {"b", "c", "d"})]).value == 0.4


def test_no_figure_or_error_is_made_up():
    figures = {"none": share([]), "one": share([True]), "two": share([True, False])}
    assert in_words(figures) == "none (no case); one 1.00; two 0.50 ± 0.50"

import pytest

from llmkit.core.language.locate import Source


@pytest.mark.parametrize(
    ("text", "written", "found"),
    [
        ("Ann met Annabel and Ann.", "Ann", ["Ann", "Ann"]),
        ("Annabel paid 1.50", "Ann", []),
        ("Annabel paid 1.50", "50", []),
        ("CAFÉ  MÜLLER,\nBern", "Cafe Muller Bern", ["CAFÉ  MÜLLER,\nBern"]),
        ("at the Grand Hotle in Rome", "Grand Hotel", ["Grand Hotle"]),
        ("我们明天去北京开会", "北京", ["北京"]),
        ("a table for four", "4", ["four"]),
        ("due 3 May 2026", "2026-05-03", ["3 May 2026"]),
        ("Invoice 10442", "10443", []),
        ("a quiet day", "Grand Hotel", []),
        ("", "Grand Hotel", []),
    ],
)
def test_words_are_found_as_the_text_has_them(text, written, found):
    assert [text[start:end] for start, end in Source(text).spans(written)] == found


@pytest.mark.parametrize(
    ("text", "written", "values"),
    [
        ("Summe 1.240,50", "1240.5", [1240.5]),
        ("Fee (86.20)", "86.20", [-86.2]),
        ("Saldo 34.90-", "34.90", [-34.9]),
        ("down to -4 tonight", "4", [-4]),
        ("pages 3-4", "4", [4]),
        ("a lamp ($24.50) and a bulb", "24.50", [24.5]),
        ("Miete 1.250 und Strom 80,50", "1.250", [1250]),
        ("Weight 1.250 kg at 3.20", "1.250", [1.25]),
        ("raised $3.5M", "3500000", [3500000]),
        ("Total 128.30", "28.30", []),
    ],
)
def test_numbers_are_found_by_value(text, written, values):
    assert [float(value) for _, value in Source(text).numbers(written)] == values


@pytest.mark.parametrize(
    ("text", "written", "days"),
    [
        ("on 23/11/20", "23/11/20", ["2020-11-23"]),
        ("on 03/04/2026, due 25/04/2026", "03/04/2026", ["2026-04-03"]),
        ("on 03/04/2026, due 04/25/2026", "03/04/2026", ["2026-03-04"]),
        ("on 03/04/2026", "2026-03-04", [None]),
        ("Betrag 12,50 am 03/04/2026", "03/04/2026", ["2026-04-03"]),
        ("03.04.2026", "03.04.2026", ["2026-04-03"]),
        ("le 1er août 2025", "1er août 2025", ["2025-08-01"]),
        ("3 de marzo de 2024", "2024-03-03", ["2024-03-03"]),
        ("Room 2, May 14, 2026", "May 14", ["2026-05-14"]),
        ("2026年3月4日", "2026年3月4日", ["2026-03-04"]),
        ("on 31/02/2026", "31/02/2026", []),
        ("next Friday", "2026-03-04", []),
    ],
)
def test_dates_are_found_by_value(text, written, days):
    assert [day and day.isoformat() for _, day in Source(text).dates(written)] == days


def test_a_given_order_yields_to_the_texts_own_dates():
    assert Source("03/04/2026", date_order="mdy").date_order == "mdy"
    assert Source("03/04/2026 to 25/04/2026", date_order="mdy").date_order == "dmy"

import datetime
from pathlib import Path

import pytest

from llmkit import InputError, Records, converted_document, read_choices, read_examples
from llmkit.core.inputs.office.number_format import shown_number
from support.office import xlsx

ACCOUNTING = '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)'


@pytest.mark.parametrize(
    ("value", "number_format", "shown"),
    [
        (0.1 + 0.2, "General", "0.3"),
        (-3.0, "General", "-3"),
        (4006381333931, "General", "4006381333931"),
        (417, "000000", "000417"),
        (2.675, "0.00", "2.68"),
        (0, "0.00", "0.00"),
        (0.5, "#.##", ".5"),
        (0.256, "0.0%", "25.6%"),
        (-1240.5, '#,##0.00\\ "€"', "-1,240.50 €"),
        (1240.5, "[$£-809]#,##0", "£1,241"),
        (-86.2, "0.00;[Red]0.00", "-86.20"),
        (-86.2, "0.00;0.00-", "86.20-"),
        (1200, ACCOUNTING, "$1,200.00"),
        (-1200, ACCOUNTING, "$(1,200.00)"),
        (0, ACCOUNTING, "$-"),
        (2_500_000, '0.0,,"m"', "2.5m"),
        (5550123, "000\\-0000", "555-0123"),
        (42, '"INV-"0000', "INV-0042"),
        (12, 'General" kg"', "12 kg"),
        (7, "@", "7"),
        (0.75, "# ?/?", "0.75"),
        (12, ";;;", "12"),
    ],
)
def test_a_number_is_as_it_is_shown(value, number_format, shown):
    assert shown_number(value, number_format) == shown


def cells(data, **options):
    return [record.cells for record in Records([data], "csv", **options)]


def test_a_sheet_is_a_table():
    day = datetime.datetime(2026, 4, 14, 9, 30)
    row = [(417, "00000"), (day, "d/m/yy"), day, datetime.timedelta(hours=26), True, None, 'a;"b",\nc']
    data = xlsx(Sheet=[["Our tickets"], [], ["id", "day", "time", "took", "open", "note", "text"], row])
    assert cells(data) == [["00417", "2026-04-14", "2026-04-14 09:30", "26:00", "TRUE", "", 'a;"b",\nc']]


def test_a_sheet_is_chosen_and_the_others_are_named(caplog):
    data = xlsx(["Old"], Empty=[], May=[["text"], ["a"]], June=[["text"], ["b"]], Old=[["text"], ["c"]])
    assert [cells(data, sheet=sheet) for sheet in ("june", "2", "Old")] == [[["b"]], [["a"]], [["c"]]]
    assert not caplog.messages
    assert cells(data) == [["a"]]
    assert "hides the sheet 'Old'" in caplog.text and "'June'; 'May' is read" in caplog.text
    with pytest.raises(InputError, match="no sheet 'July', but the sheets 'Empty', 'May'"):
        cells(data, sheet="July")


def test_as_a_document_it_has_every_visible_sheet():
    data = xlsx(
        ["Old"],
        Bill=[["Invoice 7"], [None, "Item", "Price"], [None, "Tea", (2, "0.00")]],
        Notes=[["Paid."]],
        Old=[["x"]],
    )
    assert converted_document(data).text == (
        "# Bill\n\nInvoice 7\n\n| Item | Price |\n| --- | --- |\n| Tea | 2.00 |\n\n# Notes\n\nPaid.\n"
    )


def test_a_formula_without_its_result_is_not_lost_in_silence(caplog):
    assert cells(xlsx(Sheet=[["text", "sum"], ["a", "=1+1"]])) == [["a", ""]]
    assert "formulas without results" in caplog.text


def test_a_sheet_that_spans_too_many_cells_is_refused():
    with pytest.raises(InputError, match="limit of 10,000,000 cells"):
        cells(xlsx(Sheet=[[*[None] * 16_000, "far"], *[["a"]] * 700]))


def test_examples_and_choices_can_be_workbooks():
    Path("examples.xlsx").write_bytes(xlsx(Sheet=[["text", "label"], ["It fails.", "bug"]]))
    Path("choices.xlsx").write_bytes(xlsx(Sheet=[["label", "meaning"], ["bug", "a fault; a crash"], ["idea"]]))
    assert read_examples("examples.xlsx") == [("It fails.", "bug")]
    assert read_choices("choices.xlsx") == {"bug": "a fault; a crash", "idea": ""}

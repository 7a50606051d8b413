from concurrent.futures import ThreadPoolExecutor
from itertools import chain

import pytest

from llmkit import InputError, converted_document
from support.office import lines, pdf, placed

LEFT = [
    "The pump stands in the cellar, where",
    "it is safe from frost, and it runs for",
    "an hour on each day of the summer",
]
RIGHT = [
    "until the tank on the roof is full again.",
    "A float then stops it, so that nobody",
    "has to go down and switch it off.",
]


def text_of(*pages, **keys):
    return converted_document(pdf(*pages, **keys)).text


@pytest.mark.parametrize("order", [chain, lambda a, b: chain(b, a), lambda a, b: chain(*zip(a, b, strict=True))])
def test_columns_are_read_one_after_the_other_however_they_are_drawn(order):
    title = "How the water gets from the well to the tank on the roof of the house"
    page = [placed(50, 50, title), *order(lines(50, 80, LEFT), lines(240, 80, RIGHT)), placed(50, 400, "Page 1")]
    assert text_of(page) == "\n\n".join([title, "\n".join(LEFT + RIGHT), "Page 1\n"])


def test_a_tables_rows_stay_together_though_it_is_drawn_by_columns():
    items = [
        "oak planks, planed on all four sides",
        "brass screws in boxes of a hundred",
        "linseed oil, boiled, in a can",
    ]
    notes = [
        "from the yard behind the old station",
        "slotted heads, as in the last order",
        "keep it away from any open flame",
    ]
    page = [*lines(50, 80, items), *lines(240, 80, notes), *lines(430, 80, "391"), *lines(480, 80, ["7.50"] * 3)]
    assert text_of(page).splitlines() == ["\t".join([*row, "7.50"]) for row in zip(items, notes, "391", strict=True)]


def test_a_value_follows_its_label():
    labels, values = (
        ["Number of this invoice:", "Date of this invoice:", "Total that is now due:"],
        ["A-7", "2 May", "9"],
    )
    assert text_of([*lines(50, 80, labels), *lines(200, 80, values)]).splitlines() == list(
        map("\t".join, zip(labels, values, strict=True))
    )


@pytest.mark.parametrize("turn", ["0 1 -1 0 800 0", "-1 0 0 -1 800 800", "0 -1 1 0 0 800"])
def test_turned_text_reads_like_upright_text(turn):
    page = [*lines(240, 80, RIGHT), *lines(50, 80, LEFT)]
    assert text_of([f"{turn} cm\n", *page]) == text_of(page)


@pytest.mark.parametrize(
    ("drawn", "read"),
    [
        (["The \1lter needs main-", "tenance, twice a year."], "The filter needs maintenance, twice a year.\n"),
        (["A well-known and well-", "known name"], "A well-known and well-known name\n"),
        (["For how long is the term? A long-", "term lease"], "For how long is the term? A long-term lease\n"),
        (
            ["Quote the number INV-", "2087 to the Anglo-", "Saxon Bank"],
            "Quote the number INV-2087 to the Anglo-Saxon Bank\n",
        ),
        (["Paid 34.90-", "and no more"], "Paid 34.90-\nand no more\n"),
    ],
)
def test_ligatures_and_line_end_hyphens_are_undone(drawn, read):
    assert text_of(lines(50, 80, drawn)) == read


def test_what_was_typed_into_a_form_is_read():
    field = (
        "<< /Type /Annot /Subtype /Widget /FT /Tx /T (town) /V (Lisbon) /DA (/F 10 Tf) /F 4 /Rect [120 716 300 731] >>"
    )
    form = "/AcroForm << /Fields [] /NeedAppearances true /DR << /Font << /F 3 0 R >> >> >>"
    assert text_of([placed(50, 80, "Town:")], page_keys=f"/Annots [{field}]", catalogue_keys=form) == "Town:\tLisbon\n"


def test_each_place_has_its_page_and_a_page_without_text_is_named(caplog):
    document = converted_document(pdf([placed(50, 80, "One.")], [], [placed(50, 80, "Three.")], []), "a.pdf")
    assert [passage.text for passage in document.passages] == ["One.", "Three."]
    assert [document.page_at(document.text.index(word)) for word in ("One", "Three")] == [1, 3]
    assert caplog.messages == ["a.pdf has no text on pages 2, 4; if that is a scan, run OCR on it first"]


ENCRYPTION = f"/ID [<00> <00>] /Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <{'1' * 64}> /U <{'2' * 64}> >>"


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (pdf([]), "no text.*OCR"),
        (pdf([placed(50, 80, "Secret")], trailer_keys=ENCRYPTION), "encrypted"),
        (pdf([placed(50, 80, "Cut short")])[:60], "damaged"),
        (pdf(*[[]] * 10_001), "limit of 10,000 pages"),
        (b"<html>Please log in</html>", "is no PDF"),
        (b"", "is no PDF"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read_says_why(data, cause):
    with pytest.raises(InputError, match=f"^a.pdf .*{cause}"):
        converted_document(data, "a.pdf")


def test_threads_can_read_at_once():
    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(lambda _: text_of(lines(50, 80, LEFT)), range(64))) == {"\n".join(LEFT) + "\n"}


def test_a_stretched_space_in_a_column_parts_no_cells():
    left = [*lines(50, 80, LEFT), placed(50, 116, "or so."), placed(92, 116, "It needs no other main-")]
    text = text_of([*left, placed(50, 128, "tenance, and it runs without a sound"), *lines(240, 80, RIGHT)])
    assert "or so. It needs no other maintenance, and it runs without a sound\nuntil the tank" in text

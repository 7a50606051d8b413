import pytest

from llmkit import InputError, converted_document
from support.office import docx, paragraph, run, table


def text_of(*blocks, **parts):
    return converted_document(docx(*blocks, **parts)).text


def test_it_gives_the_final_text():
    rent = paragraph(
        "The rent is ",
        "<w:del><w:r><w:delText>600</w:delText></w:r></w:del>",
        f"<w:ins>{run('640')}</w:ins>",
        " &amp; is paid to ",
        f"<w:sdt><w:sdtContent>{run('the owner')}</w:sdtContent></w:sdt>",
        " from ",
        f'<w:fldSimple w:instr="MERGEFIELD Start">{run("1 May")}</w:fldSimple>',
        '<w:r><w:footnoteReference w:id="2"/></w:r>',
    )
    note = f'<w:footnote w:id="2">{paragraph("Or the next working day.")}</w:footnote>'
    assert text_of(paragraph("Lease", style="Heading1"), rent, footnotes=note) == (
        "# Lease\n\nThe rent is 640 & is paid to the owner from 1 May[^2]\n\n[^2]: Or the next working day.\n"
    )


def test_a_letterhead_is_read_once_and_a_page_number_is_not():
    head = paragraph("Mill Lane", "<w:r><w:tab/></w:r>", "Bakery")
    text = text_of(paragraph("Thank you."), header1=head, header2=head, footer1=paragraph("VAT 12") + paragraph("3"))
    assert text == "Mill Lane Bakery\n\nThank you.\n\nVAT 12\n"


def test_a_tables_cells_stay_under_their_headings():
    wide = '<w:tcPr><w:gridSpan w:val="2"/></w:tcPr>' + paragraph("All | day")
    first, below = '<w:tcPr><w:vMerge w:val="restart"/></w:tcPr>' + paragraph("Hall"), "<w:tcPr><w:vMerge/></w:tcPr>"
    document = converted_document(docx(table(["Room", "From", "To"], [first, wide], [below, "9", "11"])))
    assert document.text.splitlines()[2:] == ["| Hall | All \\| day |  |", "| Hall | 9 | 11 |"]
    assert (document.passages[-1].columns, document.passages[-1].text) == (("Room", "From", "To"), "Hall\n9\n11")


def test_a_table_that_only_lays_out_the_page_is_prose():
    assert text_of(table([paragraph("One.") + paragraph("Two."), "Three."])) == "One.\n\nTwo.\n\nThree.\n"


def test_a_transcript_in_a_word_file_has_its_speakers():
    turns = [("Host", "0:04", "Shall we start?"), ("Guest", "0:11", "Yes, do."), ("Host", "0:17", "Good.")]
    blocks = (paragraph(f"{name}   {time}", "<w:r><w:br/></w:r>", words) for name, time, words in turns)
    passages = converted_document(docx(*blocks)).passages
    assert [(each.speaker, each.text) for each in passages] == [(name, words) for name, _, words in turns]


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: docx(paragraph("Cut short"))[:-30], "damaged"),
        (lambda: docx("<w:p>"), "damaged"),
        (docx, "no text"),
        (lambda: docx(" " * 33 * 2**20), "unpacks to more than the limit of 32 MiB"),
        (lambda: b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "encrypted"),
        (lambda: b"\xd0\xcf\x11\xe0" + bytes(500), "old format"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(make, cause):
    with pytest.raises(InputError, match=f"^a.docx .*{cause}"):
        converted_document(make(), "a.docx")

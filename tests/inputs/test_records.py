import pytest

from llmkit import InputError, Records


def rows(text, **options):
    data = text if isinstance(text, bytes) else text.encode()
    records = Records([data], "csv", **options)
    return records, [(record.cells, not isinstance(record.text, InputError)) for record in records]


def test_a_header_cell_may_hold_a_line_end():
    records, found = rows('Report\n\n"Created\nat";"The\ntext"\n2026;Hi\n', template="{the text}", keep=["created at"])
    assert (records.table.header, found) == (["Created\nat", "The\ntext"], [(["2026", "Hi"], True)])
    assert [(record.text, record.kept) for record in records] == [("Hi", {"created at": "2026"})]


def test_quotes_in_a_tsv_are_characters_unless_they_enclose_a_cell():
    _, found = rows('id\ttext\n1\t"No," he said\n2\t"It runs\n3\ton."\n4\t5" nail\n5\t"two\nlines"\n')
    texts = ['"No," he said', '"It runs', 'on."', '5" nail', "two\nlines"]
    assert found == [([str(number), text], True) for number, text in enumerate(texts, 1)]


@pytest.mark.parametrize("bad", ['"never closed', '"closed" early'])
def test_a_bad_row_keeps_its_cells_and_spares_the_rest(bad):
    _, found = rows(f'id,text\n"a,b",{bad}\n2,Fine\n3,"Also, fine"\n')
    assert found == [(["a,b", bad], False), (["2", "Fine"], True), (["3", "Also, fine"], True)]


def test_a_row_with_a_bad_byte_keeps_its_cells():
    _, found = rows(b"id,text\n1,caf\xe9\n2,Fine\n", encoding="utf-8")
    assert found == [(["1", "caf\\xe9"], False), (["2", "Fine"], True)]


@pytest.mark.parametrize(("form", "data"), [("csv", b"text\na\nb\n"), ("jsonl", b'{"text": "a"}\n{"text": "b"}\n')])
def test_a_missing_field_to_keep_is_reported_once(form, data, caplog):
    assert [record.kept for record in Records([data], form, keep=["owner"])] == [{}, {}]
    assert ["'owner'" in message for message in caplog.messages] == [True]


@pytest.mark.parametrize("number", ["-5", "+3.5%", "-1 234,50", "-1'000", "-$5", "-5 €", "+44 20 7946 0000", "-1e-3"])
def test_a_signed_number_is_no_formula(number):
    records, _ = rows("text;x\n")
    assert records.table.row([number, "-1+cmd"], ["=A1"]) == f"{number};'-1+cmd;'=A1\r\n"


def test_a_files_encoding_is_decided_from_all_of_it(tmp_path):
    lines = ["Café."] + ["Plain."] * 20_000 + ["Dziękuję za pomoc. Spotkanie będzie w środę."]
    (tmp_path / "a.txt").write_bytes("\n".join(lines).encode("cp1250"))
    assert [record.text for record in Records(tmp_path / "a.txt", "lines")] == lines


STATEMENT = "03/02/2026,-41.20,GROCER\n04/02/2026,-2.80,BUS\n"


def test_a_table_without_a_header_loses_no_row():
    with pytest.raises(InputError, match=r"no header.*'\{3\}'"):
        rows(STATEMENT, template="{GROCER}")
    records, _ = rows(STATEMENT, template="{3}")
    assert [(record.id, record.text) for record in records] == [(1, "GROCER"), (2, "BUS")]
    assert [cells for cells, _ in rows("7;Good;2\n8;Bad;1\n", template="{2}")[1]] == [
        ["7", "Good", "2"],
        ["8", "Bad", "1"],
    ]


@pytest.mark.parametrize(
    ("header", "template"),
    [("text,01/01/2026,01/02/2026", "{text}"), ("text,2026.01,2026.02", "{text}"), ("0,1,2", "{1}")],
)
def test_a_header_may_be_made_of_dates_or_numbers(header, template):
    assert rows(f"{header}\nRent,900.00,950.00\n", template=template)[1] == [(["Rent", "900.00", "950.00"], True)]


@pytest.mark.parametrize("padding", ["", ";;"])
def test_a_long_preamble_may_name_the_wanted_column_too(padding):
    preamble = ["Account;12", *(f"Filter {number};" for number in range(30)), "Message;all", ";"]
    table = "".join(f"{line}{padding}\n" for line in preamble) + "Date;Message;Amount;Currency\n3 May;Bus;-2,80;EUR\n"
    assert rows(table, template="{Message}")[1] == [(["3 May", "Bus", "-2,80", "EUR"], True)]


def test_columns_of_one_name_are_joined():
    records, _ = rows("id,Comment,Comment,id,Comment\n7,It jams.,,8,Fixed.\n", template="{comment}", keep=["Comment"])
    assert [(each.id, each.text, each.kept["Comment"]) for each in records] == [("7", *["It jams.\nFixed."] * 2)]


@pytest.mark.parametrize(
    ("table", "written"),
    [
        ("text;sum\na;\nb;-1.240,50 €\n", "0,25"),
        ("text\tsum\na\t2,8\n", "0,25"),
        ("text;sum\na;1,240.50\n", "0.25"),
        ("text;day\na;03.02.2026\n", "0.25"),
        ('text,sum\na,"1,240"\n', "0.25"),
    ],
)
def test_a_number_is_written_with_the_tables_own_decimal_mark(table, written):
    records, _ = rows(table)
    assert records.table.row(["a", ""], [0.25, "v1.2"]).split(records.table.separator)[2:] == [written, "v1.2\r\n"]

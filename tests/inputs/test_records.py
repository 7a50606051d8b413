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

"""PDFs, Word files and workbooks through the commands, and a folder of them as a table."""

import csv
import json
import subprocess
from pathlib import Path

import pytest

from support.command import COMMAND, llmkit
from support.office import docx, paragraph, pdf, placed, xlsx

SCHEMA = json.dumps({"properties": {"kind": {"const": "café"}, "sum": {"const": 2.5}}, "required": ["kind", "sum"]})
FILES = {
    "a.pdf": pdf([placed(50, 80, "Um, the boiler is old.")]),
    "b.docx": docx(paragraph("Uh, the roof is new.")),
    "c.xlsx": xlsx(Sheet=[["text", "sum"], ["Um, it is shut.", (2.5, "0.00")]]),
}


@pytest.fixture(autouse=True)
def folder(tiny_model, monkeypatch):
    monkeypatch.setenv("LLMKIT_MODEL", str(tiny_model))
    Path("in").mkdir()
    for name, data in FILES.items():
        Path("in", name).write_bytes(data)
    yield
    assert {name: Path("in", name).read_bytes() for name in FILES} == FILES


def table(text):
    return list(csv.DictReader(text.removeprefix("\ufeff").splitlines()))


def test_cleanup_gives_their_text_and_a_bad_file_spares_the_rest():
    Path("in/bad.pdf").write_bytes(FILES["a.pdf"][:50])
    Path("in/note.rtf").write_text("{\\rtf1 Hi}")
    outcome = llmkit("cleanup", "in", "--output-dir", "out")
    assert outcome.code == 1 and "in/bad.pdf is damaged" in outcome.err and "note.rtf" in outcome.err
    assert sorted(path.name for path in Path("out").iterdir()) == [f"{name}.txt" for name in FILES]
    assert Path("out/a.pdf.txt").read_text() == "The boiler is old.\n"
    assert llmkit("cleanup", stdin=FILES["b.docx"]).out == "The roof is new.\n"
    assert llmkit("cleanup", "--lines", "in/a.pdf").out == "The boiler is old.\n"


def test_run_reads_a_piped_pdf_as_its_text():
    piped, plain = (
        llmkit("run", "--json", "--max-tokens", 4, "Go.", stdin=data).records
        for data in (FILES["a.pdf"], "Um, the boiler is old.\n")
    )
    assert piped[0]["prompt_tokens"] == plain[0]["prompt_tokens"] and piped[0]["text"] == plain[0]["text"]


def test_a_workbook_that_is_named_by_itself_is_rows():
    assert llmkit("cleanup", "--csv", "in/c.xlsx").out == (
        '\ufefftext,sum,result,error\r\n"Um, it is shut.",2.50,It is shut.,\r\n'
    )
    assert llmkit("cleanup", "--csv", "--sheet", "May", stdin=FILES["c.xlsx"]).fails(2, "no sheet 'May'")


def test_a_folder_becomes_a_table_with_a_row_for_each_document():
    Path("in/d.csv").write_text("a,b\n1,2\n3,4\n")
    Path("in/e.pdf").write_bytes(pdf([]))
    with Path("in/table.csv").open("wb") as file:
        done = subprocess.run([*COMMAND, "run", "-f", "in", "--csv", "--schema", SCHEMA, "Go."], stdout=file)
    rows = table(Path("in/table.csv").read_text())
    assert list(rows[0]) == ["file", "kind", "sum", "result", "finish_reason", "error"]
    assert [(row["file"], row["sum"]) for row in rows[:-1]] == [(f"in/{name}", "2.5") for name in [*FILES, "d.csv"]]
    assert (done.returncode, rows[-1]["file"], "OCR" in rows[-1]["error"]) == (1, "in/e.pdf", True)
    assert llmkit("run", "-f", "in", "--csv", "--template", "{a}", "Go.").fails(2, "leave out --template")


def test_an_output_file_named_csv_is_a_table_and_resumes():
    command = ("run", "-f", "in", "--schema", SCHEMA, "-o", "in/all.csv", "Go.")
    assert llmkit(*command).code == 0
    Path("in/z.txt").write_text("One more.")
    assert llmkit(*command).code == 0
    text = Path("in/all.csv").read_text(encoding="utf-8")
    assert text.startswith("\ufefffile,kind,")
    assert [(row["file"], row["kind"]) for row in table(text)] == [(f"in/{name}", "café") for name in [*FILES, "z.txt"]]
    assert llmkit(*command, "--json").fails(2, "another form of output")


def test_a_file_from_before_these_readers_goes_on_as_it_was_begun():
    Path("in/m.txt").write_text("One.")
    llmkit("cleanup", "in", "--exclude", "[abc].*", "--json", "-o", "out.csv")
    header, _, entries = Path("out.csv.job").read_text().partition("\n")
    older = {name: value for name, value in json.loads(header).items() if name != "form of output for files"}
    Path("out.csv.job").write_text(f"{json.dumps(older)}\n{entries}")
    Path("in/n.txt").write_text("Two.")
    outcome = llmkit("cleanup", "in", "-o", "out.csv")
    assert outcome.code == 0 and "in/a.pdf is skipped" in outcome.err
    assert [json.loads(line)["text"] for line in Path("out.csv").read_text().splitlines()] == ["One.", "Two."]


def test_writing_tags_names_them_as_skipped_once():
    first, second = (llmkit("tags", "in", "--write") for _ in range(2))
    assert (first.code, first.err.count("\n")) == (0, 1) and "in/a.pdf, in/b.docx, in/c.xlsx" in first.err
    assert (second.code, second.err) == (0, "")


def test_their_libraries_are_imported_only_for_them(monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    imported = llmkit("cleanup", "in/a.pdf").err
    assert "pypdfium2" in imported and "mammoth" not in imported and "openpyxl" not in imported

import errno
import os
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

import llmkit
from llmkit import Engine, NoteTagger, Tags
from llmkit.core.inputs.front_matter.note import Note
from llmkit.core.notes import note_cache
from support.command import llmkit as command
from support.notes import NEW, run, snapshot, undo, write


def test_a_second_run_does_nothing_even_after_a_rename(asked, home):
    note, own = write("a.md", "Loaf"), write("b.md", "Mine #own")
    assert [(result.changed, result.tags) for result in run()] == [(True, ("bread",)), (False, ("own",))]
    assert (note.read_text(), own.read_text()) == (f"{NEW}Loaf", "Mine #own")
    before = snapshot("notes", home)
    assert run() == [] and snapshot("notes", home) == before
    note.rename("notes/z.md")
    assert run() == [] and asked == ["Loaf"]
    assert [result.changed for result in run(add=True)] == [True]


def test_a_note_is_read_once_and_checked_once_before_the_write(asked, reads, monkeypatch):
    parsed, parse = [], Note.__init__
    monkeypatch.setattr(Note, "__init__", lambda self, text, *rest: parsed.append(text) or parse(self, text, *rest))
    write("a.md", "Loaf"), write("b.md", "Mine #own")
    Path("other.md").hardlink_to(write("linked.md", "Shared"))
    run(dry_run=True)
    assert reads == {"a.md": 1, "b.md": 1, "linked.md": 1}
    reads.clear(), parsed.clear()
    run()
    assert reads == {"a.md": 2, "b.md": 1, "linked.md": 2}
    assert parsed == ["Loaf", "Mine #own", "Shared", f"{NEW}Loaf", f"{NEW}Shared"]
    reads.clear()
    assert run() == [] and not reads


def test_a_note_beyond_the_cache_is_read_again_but_its_encoding_is_detected_once(asked, reads, monkeypatch, caplog):
    monkeypatch.setattr(note_cache, "MAX_CACHE_BYTES", 1500)
    for name in ("a.md", "b.md"):
        write(name, "").write_bytes(f"Café {name}".encode("cp1252"))
    assert [result.changed for result in run()] == [True, True]
    detected = [message.partition(" is not Unicode")[0] for message in caplog.messages]
    assert (reads, detected) == ({"a.md": 2, "b.md": 3}, ["notes/a.md", "notes/b.md"])


def test_a_run_with_nothing_new_loads_no_parser_lock_or_engine(asked):
    write("a.md", "Loaf")
    run()
    code = "import sys, llmkit; assert not list(llmkit.NoteTagger().tag(None, 'notes')); print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert not loaded & {"yaml", "markdown_it", "filelock", "numpy", "llama_cpp", "llmkit.core.engine.engine"}


@pytest.mark.parametrize(
    ("name", "settings"), [("app.json", '{"userIgnoreFilters": ["old/"]}'), ("templates.json", '{"folder": "old"}')]
)
def test_a_note_is_tagged_once_the_vault_no_longer_leaves_it_out(asked, name, settings):
    note, setting = write("old/a.md", "Loaf"), write(f".obsidian/{name}", settings)
    assert run() == []
    setting.unlink()
    assert [result.changed for result in run()] == [True]
    assert note.read_text() == f"{NEW}Loaf"


def test_a_deleted_tag_does_not_come_back(asked):
    note = write("a.md", "Loaf")
    run()
    note.write_text("Loaf")
    assert run() == []
    note.write_text("Loaf, edited")
    run(), run(force=True, add=True)
    assert (note.read_text(), len(asked)) == ("Loaf, edited", 3)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_the_encoding_line_ends_and_mode_stay(asked, encoding):
    note = write("a.md", "")
    note.write_bytes("---\r\ntitle: Café\r\n---\r\nLoaf".encode(encoding))
    note.chmod(0o640)
    run()
    assert note.read_bytes() == "---\r\ntitle: Café\r\ntags:\r\n  - bread\r\n---\r\nLoaf".encode(encoding)
    assert note.stat().st_mode & 0o777 == 0o640


def test_links_are_not_broken(asked):
    Path("real.md").write_text("Linked")
    Path("other.md").hardlink_to(write("hard.md", "Shared"))
    Path("long.md").hardlink_to(write("long.md", "x" * 5000))
    Path("notes/soft.md").symlink_to("../real.md")
    assert ["hard links" in str(result.error) for result in run()] == [False, True, False]
    assert Path("notes/soft.md").is_symlink()
    assert [Path(name).read_text() for name in ("real.md", "other.md")] == [f"{NEW}Linked", f"{NEW}Shared"]
    undo()
    assert Path("other.md").read_text() == "Shared"


def test_a_bad_note_is_reported_once_and_left_alone(asked):
    bad = write("a.md", "---\na: [\n---\n")
    write("b.md", "Loaf")
    assert [bool(result.error) for result in run()] == [True, False]
    assert (run(), bad.read_text()) == ([], "---\na: [\n---\n")
    bad.write_text("Mended")
    assert run()[0].changed


def test_a_dry_run_writes_nothing_but_the_cache(asked, home):
    write("a.md", "Loaf")
    before = snapshot("notes")
    assert "+  - bread" in run(dry_run=True)[0].diff
    assert snapshot("notes") == before and [path.name for path in home.iterdir()] == ["cache"]


def test_undo_takes_back_the_last_run_and_keeps_later_edits(asked):
    first = write("first.md", "Earlier")
    run()
    body, head, moved = write("body.md", "One"), write("head.md", "Two"), write("moved.md", "Three")
    run()
    body.write_text(f"{NEW}One more")
    head.write_text("---\ntags: [mine, bread]\nseen: 1\n---\nTwo")
    moved = moved.rename("notes/elsewhere.md")
    assert len(undo()) == 3
    expected = [f"{NEW}Earlier", "One more", "---\ntags: [mine]\nseen: 1\n---\nTwo", "Three"]
    assert [path.read_text() for path in (first, body, head, moved)] == expected
    assert [result.path for result in run()] == ["notes/body.md"]


def test_a_note_edited_during_inference_waits_for_the_next_run(asked, monkeypatch):
    note, steps = write("a.md", "Loaf"), Tags.steps

    def meddling(*args):
        note.write_text("Edited")
        return steps(*args)

    with monkeypatch.context() as patch:
        patch.setattr(Tags, "steps", meddling)
        assert not run()[0].changed and note.read_text() == "Edited"
    assert run()[0].changed and note.read_text() == f"{NEW}Edited"


def test_an_edit_while_the_new_note_is_flushed_is_kept(asked, monkeypatch):
    note = write("a.md", "Loaf")
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", lambda descriptor: note.write_text("Edited"))
        assert not run()[0].changed and note.read_text() == "Edited"
    assert run()[0].changed


def test_an_edit_just_after_the_write_is_seen_by_the_next_run(asked, monkeypatch):
    note, rename = write("a.md", "Loaf"), Path.replace
    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", lambda old, new: rename(old, new).write_text("Edited"))
        run()
    run()
    assert (asked, note.read_text()) == (["Loaf", "Edited"], "Edited")


def test_a_second_run_at_once_gives_way_in_silence(asked):
    write("a.md", "One"), write("b.md", "Two")
    first = NoteTagger().tag(Engine("absent.gguf"), "notes")
    next(first)
    quiet, loud = command("tags", "notes", "--write", "--force"), command("tags", "notes", "--write", "--force", "-v")
    assert (quiet.code, quiet.out, quiet.err, loud.code) == (0, "", "", 0) and "another run" in loud.err
    assert next(first).changed


def test_a_full_disk_leaves_the_note_whole_and_the_next_run_goes_on(asked, monkeypatch):
    note = write("a.md", "Loaf")

    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(llmkit.WriteError, match="No space"):
        patch.setattr(os, "fsync", full)
        run()
    assert (note.read_text(), list(note.parent.iterdir())) == ("Loaf", [note])
    assert run()[0].changed


KILLED_RUN = """
import os, shutil, signal, sys, llmkit
from pathlib import Path
from llmkit.core.notes import ledger
from llmkit.core.notes import tagging_run

def steps(self, engine, document):
    return llmkit.Tagged(("bread",))
    yield

llmkit.Tags.steps = steps

def tag(folder, kill_at=0):
    os.environ["LLMKIT_HOME"] = f"{folder}/.home"
    def trace(frame, event, value):
        nonlocal kill_at
        if not frame.f_code.co_filename.endswith(("note_file.py", "ledger.py", "index.py")):
            return None
        if event == "line" and not (kill_at := kill_at - 1):
            os.kill(os.getpid(), signal.SIGKILL)
        return trace
    sys.settrace(trace if kill_at else None)
    return list(llmkit.NoteTagger().tag(llmkit.Engine("absent.gguf"), folder))

for kill_at in range(1, 10_000, 3):
    folder = Path(shutil.copytree("notes", f"trial{kill_at}"))
    if not (child := os.fork()):
        tag(folder, kill_at)
        os._exit(0)
    if not os.waitpid(child, 0)[1]:
        break
    texts = lambda: [path.read_text() for path in sorted(folder.glob("*.md"))]
    assert [text.removeprefix(sys.argv[1]) for text in texts()] == ["One", "Two"], kill_at
    tag(folder)
    assert texts() == [sys.argv[1] + "One", sys.argv[1] + "Two"], kill_at
    assert not list(folder.glob(".llmkit*")) and not tag(folder), kill_at
    while list(llmkit.NoteTagger().undo(folder)):
        pass
    assert texts() == ["One", "Two"], kill_at
print(kill_at)
"""


@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="needs fork and kill")
@pytest.mark.slow
def test_a_kill_at_any_line_leaves_each_note_old_or_new():
    write("a.md", "One"), write("b.md", "Two")
    done = subprocess.run(
        [sys.executable, "-Wignore::DeprecationWarning", "-c", KILLED_RUN, NEW], capture_output=True, text=True
    )
    assert done.stderr == "" and int(done.stdout) > 200


def test_a_damaged_index_is_rebuilt_and_a_newer_one_is_kept(asked, home, caplog):
    note = write("a.md", "Loaf")
    run()
    (home / "tag-index.sqlite").write_bytes(b"not a database" * 100)
    assert [result.changed for result in run()] == [False] and note.read_text() == f"{NEW}Loaf"
    assert "built again" in caplog.text
    sqlite3.connect(home / "tag-index.sqlite").execute("PRAGMA user_version = 99")
    with pytest.raises(llmkit.UsageError, match="upgrade"):
        run()


@pytest.mark.parametrize(
    "damage",
    [
        "notes SET tags = '[oops'",
        "notes SET tags = '7'",
        "notes SET tags = CAST(x'ff' AS TEXT)",
        "changes SET undo = '[1]'",
    ],
)
def test_a_damaged_row_leads_to_a_rebuild(asked, home, caplog, damage):
    write("a.md", "Loaf")
    run()
    with closing(sqlite3.connect(home / "tag-index.sqlite")) as index, index:
        index.execute(f"UPDATE {damage}")
    note = write("b.md", "Another loaf")
    run(vocabulary=["bread"])
    assert note.read_text() == f"{NEW}Another loaf" and "built again" in caplog.text


def test_an_index_of_format_1_keeps_its_history_and_its_notes_are_read_again(asked, home):
    tagged, coloured = write("a.md", "Loaf"), write("b.md", "Painted the tin #fff")
    run()
    with closing(sqlite3.connect(home / "tag-index.sqlite")) as index:
        index.executescript("""
            DROP TABLE verdicts;
            CREATE TABLE vectors (content TEXT PRIMARY KEY, vector BLOB NOT NULL);
            UPDATE notes SET tags = '["fff"]' WHERE CAST(path AS TEXT) LIKE '%b.md';
            PRAGMA user_version = 1;
        """)
    assert run() == []
    with closing(sqlite3.connect(home / "tag-index.sqlite")) as index:
        assert index.execute("SELECT tags FROM notes").fetchall() == [('["bread"]',)] * 2
    undo()
    assert (tagged.read_text(), coloured.read_text()) == ("Loaf", "Painted the tin #fff")


def test_a_folder_that_cannot_be_written_is_reported_once_and_the_others_are_tagged(asked, monkeypatch):
    write("a/one.md", "One"), write("a/two.md", "Two"), write("b/three.md", "Three")
    os_open = os.open

    def refusing(path, *args, **options):  # Permissions would not stop a test that runs as root.
        if Path(path).parent.name == "a":
            raise PermissionError(errno.EACCES, "Permission denied")
        return os_open(path, *args, **options)

    with monkeypatch.context() as patch:
        patch.setattr(os, "open", refusing)
        refused, tagged = run()
    assert "make it writable" in str(refused.error) and (tagged.path, tagged.changed) == ("notes/b/three.md", True)
    assert [result.path for result in run() if result.changed] == ["notes/a/one.md", "notes/a/two.md"]


def test_no_time_left_means_nothing_is_begun_and_the_rest_is_counted(asked):
    write("a.md", "Loaf"), write("b.md", "Bun")
    loud, quiet = (command("tags", "notes", "--write", "--max-time", "0", *flag) for flag in ([], ["--quiet"]))
    assert (loud.code, loud.out, quiet.code, quiet.err) == (0, "", 0, "") and "2 notes left" in loud.err
    assert run(max_seconds=0) == [] and run()[0].changed


def test_a_named_encoding_is_used_to_read_and_to_write(asked):
    Path("a.md").write_bytes("Köln\n".encode("mac-roman"))
    list(NoteTagger(["bread"], encoding="mac-roman").tag(Engine("absent.gguf"), "a.md"))
    assert (asked, Path("a.md").read_bytes()) == (["Köln"], f"{NEW}Köln\n".encode("mac-roman"))


@pytest.mark.parametrize("is_moved", [False, True])
def test_a_moved_folder_can_be_undone_and_a_deleted_copy_gives_the_original_no_history(asked, is_moved):
    note = write("a.md", "Loaf")
    run()
    Path("notes").rename("other")
    if not is_moved:  # The same bytes, which the author wrote long ago.
        os.utime("other/a.md", (1e9, 1e9))
    list(llmkit.NoteTagger().undo("other"))
    assert Path("other", note.name).read_text() == ("Loaf" if is_moved else f"{NEW}Loaf")

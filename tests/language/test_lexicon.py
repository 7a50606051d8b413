import re
import shutil
import tomllib
from dataclasses import fields
from datetime import date

import pytest

from llmkit import Cleanup, Engine, ExtractTasks, Task
from llmkit.core.jobs.tasks.phrasing import Phrasing
from llmkit.core.language import lexicon
from llmkit.core.language.language import Language
from llmkit.core.language.language_file import parse_language
from llmkit.core.language.pattern import Pattern
from llmkit.core.language.spelling import keys

SECTIONS = [field.name for field in fields(Language) if field.name != "code"]
MADE_UP = r"""
[parts]
must = 'skal|skol'

[signs]
words = "mi zo vel"

[anywhere]
todo_labels = 'farendo'

[fillers]
sounds = 'blo+p'

[repeats]
never_doubled = "mi"

[cues]
certain = ["nix da"]

[tasks]
lead_in = '(?:(?P<self>mi)|(?P<named>\w+)) {must} (?P<action>.+)'
next_task = ' ok (?=\w+ {must})'

[dates]
due = '(?P<weekday>\w+dago)'
weekdays = "un du tri kvar kvin ses sep"
"""


@pytest.mark.parametrize("language", lexicon.languages().values(), ids=repr)
def test_every_pattern_compiles_and_every_word_is_lower_case(language):
    for name in SECTIONS:
        section = getattr(language, name)
        for value in (getattr(section, key) for key in section.key_types()):
            if isinstance(value, Pattern):
                re.compile(value.source)
            elif not isinstance(value, bool):
                assert all(word == word.lower() for word in value)


def test_the_english_file_shows_every_key():
    english = tomllib.loads((lexicon.FOLDER / "en.toml").read_text(encoding="utf-8"))
    for name in SECTIONS:
        assert set(english[name]) == set(getattr(lexicon.UNKNOWN, name).key_types())


@pytest.mark.parametrize(
    ("toml", "named"),
    [
        ("[filers]", "filers"),
        ("[fillers]\nsonds = 'a'", "fillers.sonds"),
        ("[fillers]\nasides = 3", "fillers.asides"),
        ("[fillers]\nsounds = '{hum}'", "{hum}"),
    ],
)
def test_a_mistake_in_a_file_is_named(toml, named):
    with pytest.raises(ValueError, match=f"xx.toml: .*{re.escape(named)}"):
        parse_language("xx", toml)


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("Um, that is all", "en"),
        ("Er kommt um acht", "de"),
        ("Eu tenho um carro", "pt"),
        ("Milk", "en"),
        ("Привет, мир", "ru"),
        ("明日行きます", "ja"),
        ("我们下周再谈", "zh"),
        ("Καλημέρα κόσμε", "und"),
    ],
)
def test_the_language_is_told_by_common_words_or_else_by_letters(text, code):
    assert lexicon.detect(keys(text)).code == code


@pytest.fixture
def made_up_language(tmp_path, monkeypatch):
    folder = shutil.copytree(lexicon.FOLDER, tmp_path / "words")
    (folder / "xx.toml").write_text(MADE_UP)
    monkeypatch.setattr(lexicon, "FOLDER", folder)
    lexicon.languages.cache_clear()
    lexicon.anywhere.cache_clear()
    yield
    lexicon.languages.cache_clear()
    lexicon.anywhere.cache_clear()


@pytest.mark.parametrize(
    ("said", "meant"),
    [
        ("Bloop, mi vel zo tarn.", "Mi vel zo tarn."),
        ("Mi mi vel zo zo tarn.", "Mi vel zo zo tarn."),
        ("Mi vel 3, nix da, 4 tarn.", "Mi vel 4 tarn."),
        ("The bloop is 3, nix da, 4.", "The bloop is 3, nix da, 4."),
    ],
)
def test_a_file_alone_teaches_cleanup_a_language(made_up_language, said, meant):
    assert Cleanup().run(Engine("absent.gguf"), said).text == meant


def test_a_file_alone_teaches_extract_tasks_a_language(made_up_language):
    text = "# Farendo\n- Oda skal brin zo tarn kvindago\n"
    expected = Task("Brin zo tarn kvindago", "Oda skal brin zo tarn kvindago", "Oda", "kvindago", date(2026, 5, 15))
    assert ExtractTasks(today=date(2026, 5, 13)).run(Engine("absent.gguf"), text) == (expected,)
    assert Phrasing.of("Mi skol brin").directive("Mi skol brin").is_speakers


def test_a_second_task_in_a_sentence_is_found_in_a_new_language(made_up_language):
    job = ExtractTasks(feedback="+ Mi skal brin tarn\n+ Oda skol vel pim")
    tasks = job.run(Engine("absent.gguf"), "Mi skal brin tarn ok Oda skol vel pim.")
    assert [task.task for task in tasks] == ["Brin tarn", "Vel pim"]

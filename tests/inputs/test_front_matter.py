import json
import subprocess
import sys
import tomllib

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from llmkit import InputError
from llmkit.core.inputs.edits import applied, inverted
from llmkit.core.inputs.front_matter.locate import body_start
from llmkit.core.inputs.front_matter.note import Note


def tagged(text, tags=("new",)):
    return Note(text).add_tags(tags).result.text


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "marked",
    [
        "«---\ntags:\n  - new\n---\n»Text\n---\nmore",
        "\ufeff«---\ntags:\n  - new\n---\n»{{< shortcode >}}",
        "---\n«tags:\n  - new\n»---",
        "--- \na:\t1 # why\nb:\n- x\n«tags:\n- new\n»...\n",
        "---\naliases: [x]\n«tags: [new]\n»---\n",
        "---\ntags:\n    - 'a' # first\n«    - 'new'\n»\nz: 2020-13-45\n---\n",
        "---\nTags: # none yet\n«  - new\n»z: 1\n---\n",
        '---\n"tags": [ "a","b"«,"new"» ]\n---\n',
        "---\ntags: [\n  a,\n  b«,\n  new»,\n]\n---\n",
        "---\ntags: [«new»]\n---\n",
        "---\ntags: a b« new»\n---\n",
        '---\ntags: "a, b«, new»"\n---\n',
        "---\ntag: «[»a«, new]»\n---\n",
        "+++\ntitle = 'tags = [x]'\ntags = [\n  'a', # b\n  'c'«,\n  'new'»,\n]\n+++\n",
        '+++\na = 1\n«tags = ["new"]\n»\n# about\n[extra]\ntags = []\n+++\n',
        '+++\n[taxonomies]\n«tags = ["new"]\n»kinds = []\n+++\n',
        '{\n\t"a": 1«,\n\t"tags": ["new"]»\n}\nText',
        '---json\n{"tags": [«"new"»]}\n---\n',
    ],
)
def test_a_tag_is_added_in_the_notes_own_style(marked, newline):
    parts = marked.replace("\n", newline).replace("»", "«").split("«")
    old, expected = "".join(parts[::2]), "".join(parts)
    if newline not in old:
        expected = expected.replace(newline, "\n")
    assert tagged(old) == expected
    assert body_start(expected) == len(Note(expected).head)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("---\na: [\n---\n", "line 2"),
        ("---\na: 1\n", "never closed"),
        ("---\njust text\n---\n", "keys and values"),
        ("---\ntags: a\ntags: b\n---\n", "twice"),
        ("---\ntags: {a: 1}\n---\n", "list of words"),
        ("---\ntags: &t [a]\nkinds: *t\n---\n", "anchor"),
        ("+++\na = \n+++\n", "Invalid value"),
        ("---js\n{}\n---\n", "written in js"),
        ("---\na: " + "[" * 5000 + "\n---\n", "too deeply"),
    ],
)
def test_what_cannot_be_parsed_is_refused_with_its_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        tagged(text)


TAG = st.sampled_from(
    ["no", "1.0", "c++", "a: b", "null", "it's", 'q"q', "a,b", "日本語", "#x", "two words", "2020-01-01", "~", "x"]
)
VALUE = st.recursive(
    st.text("ab :#\n-'é", max_size=8) | st.integers(0, 9),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["tags", "k"]), inner),
    max_leaves=4,
)


@settings(max_examples=300)
@given(
    st.dictionaries(st.sampled_from(["title", "a", "b"]), VALUE),
    st.none() | st.lists(TAG, max_size=3, unique=True),
    st.lists(TAG, min_size=1, max_size=3, unique=True),
    st.sampled_from(["block", "flow", "mixed", "toml", "json"]),
    st.sampled_from(["\n", "\r\n"]),
)
def test_generated_front_matter_gains_its_tags_and_nothing_else(values, old, new, style, newline):
    import tomlkit

    values = values | ({} if old is None else {"tags": old})
    new = [tag for tag in new if tag not in (old or [])] or ["fresh"]
    if style == "toml":
        fence, source, load = "+++\n", tomlkit.dumps(values), tomllib.loads
    elif style == "json":
        fence, source, load = ";;;\n", json.dumps(values, indent=2) + "\n", json.loads
    else:
        flow = {"block": False, "flow": True, "mixed": None}[style]
        fence, source, load = "---\n", yaml.dump(values, default_flow_style=flow, allow_unicode=True), yaml.safe_load
    text = f"{fence}{source}{fence}Body".replace("\n", newline)
    assert text[body_start(text) :] == "Body"
    edits = Note(text).add_tags(new).edits
    result = applied(text, edits)
    assert all(edit.start == edit.end for edit in edits)
    assert load(result.replace(newline, "\n")[4 : -len(f"{fence}Body")]) == values | {"tags": [*(old or []), *new]}
    assert applied(result, inverted(text, edits)) == text
    for tag in new:
        result = Note(result).without_tag(tag).text
    assert Note(result).tags == (old or [])


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("head", "body"),
    [
        ("---\ntitle: A\n---\n", "Text\n\n---\nmore"),
        ("\ufeff--- \n\n# A comment\n\n'title':\tA\n...\n", "Text"),
        ("\n\n---\ntitle: A\n---\n", "Text"),
        ("---\n---\n", "Text"),
        ("---\ndate created: today\nsee also:\n- a\n---", ""),
        ("---\nsee also: [\n  a,\n]\n---\n", "Text"),
        ("---\n標題: A\n---\n", "Text"),
        ('---\n{\n  "title": "A"\n}\n---\n', "Text"),
        ("---toml\n[extra]\na = 1\n---\n", "Text"),
        ("---js\n{}\n---\n", "Text"),
        ("= yaml =\ntitle: A\n= yaml =\n", "Text"),
        ("+++\n[taxonomies]\n+++\n", "Text"),
        (';;;\n{"a": 1}\n;;;\n', "Text"),
        ('{\n"a": 1\n}', "\nText"),
        # A syntax error inside.
        ("---\ntags: [a\nb: c: d\n---\n", "Text"),
        ('---\ntitle "A"\ntags:[a]\n---\n', "Text"),
        ("+++\na = \n+++\n", "Text"),
        # No front matter.
        ("", ""),
        ("", "\ufeffText\n---\na: 1\n---\n"),
        ("", "---\ntitle: never closed\n"),
        ("", "---\nCall the dentist.\n\nTime: noon\n---\n"),
        ("", "---\n\n# Monday\n\nAs she put it: we ship\nand then we rest.\n\n---\n"),
        ("", "---\n- milk\n- eggs\n---\n"),
        ("", "---\nhttps://example.org\n---\n"),
        ("", "---\n{{< figure >}}\n---\n"),
        ("", '{"a": 1, and so on}'),
        pytest.param("", '{"a":' * 100_000, id="deep"),
    ],
)
def test_the_body_begins_after_the_front_matter(head, body, newline):
    head, body = head.replace("\n", newline), body.replace("\n", newline)
    assert body_start(head + body) == len(head)


def test_skipping_front_matter_loads_no_parser():
    code = "import sys, llmkit.core.inputs.front_matter.locate; print({'yaml', 'markdown_it'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"

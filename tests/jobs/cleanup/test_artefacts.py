import json

import pytest

from llmkit import Cleanup, Engine


def cleaned(text):
    return Cleanup().run(Engine("absent.gguf"), text)


def cues(*lines):
    return "WEBVTT\n" + "".join(f"\n00:0{n}.000 --> 00:0{n + 1}.000\n{line}\n" for n, line in enumerate(lines))


@pytest.mark.parametrize(
    "text",
    [
        " Lock the gate.\n [BLANK_AUDIO]\n",
        "[ Silence ] Lock the gate.",
        "Lock the gate.\n\n[BLANK_AUDIO]\n",
        cues("Lock the gate.", "[BLANK_AUDIO]"),
        "[00:00:00.000 --> 00:00:02.000]  Lock the gate.\n[00:00:02.000 --> 00:00:09.000]  [BLANK_AUDIO]\n",
        json.dumps(
            {
                "segments": [
                    {"start": 0, "end": 1, "text": " Lock the gate."},
                    {"start": 1, "end": 2, "text": " [BLANK_AUDIO]"},
                ]
            }
        ),
    ],
)
def test_the_mark_for_silence_goes_with_its_reason(text):
    result = cleaned(text)
    (gone,) = result.removed
    assert gone.reason == "blank_audio" and text[gone.start : gone.end] in ("[BLANK_AUDIO]", "[ Silence ]")
    assert "Lock the gate." in result.text and gone.text not in result.text


@pytest.mark.parametrize(
    "text", ["It prints `[BLANK_AUDIO]` then.", "See [silence](notes.md) too.", cues("[Music]", "Hello.")]
)
def test_other_brackets_stay(text):
    assert cleaned(text).text == text


@pytest.mark.parametrize("joined", [" ".join, "\n\n".join, lambda lines: cues(*lines)])
def test_a_looped_sentence_stays_once(joined):
    result = cleaned(joined(["The pump is old.", *["Thanks for watching."] * 5, "We can mend it."]))
    assert result.text.count("Thanks for watching.") == 1 and "pump is old" in result.text and "mend it" in result.text
    assert {each.reason for each in result.removed} == {"loop"}


@pytest.mark.parametrize(
    "text",
    [
        "Come here. Come here.",
        "No. No. No.",
        "The PIN is 0 0 0 0 0 0 0 0.",
        "Ann: I vote for it.\nBo: I vote for it.\nCy: I vote for it.\nAnn: Good.\n",
        "- Check the oil level.\n- Check the oil level.\n- Check the oil level.\n",
    ],
)
def test_what_people_do_repeat_stays(text):
    assert cleaned(text).text == text

from llmkit import Cleanup, Engine

SENTENCES = [f"The survey of plot {number} found heavy and very wet soil." for number in range(30)]


def read(text):
    return Cleanup(paragraphs=True).run(Engine("absent.gguf"), text).text


def cues(*lines):
    return "WEBVTT\n" + "".join(f"\n00:{n:02}.000 --> 00:{n + 1:02}.000\n{line}\n" for n, line in enumerate(lines))


def test_a_speakers_turns_are_merged_under_name_and_time():
    text = cues(
        "<v Ilse>Um, the hedge is", "<v Ilse>too <i>high</i>.", "<v Raj>Uh.", "<v Ilse>Cut it.", "<v Raj>I will."
    )
    assert read(text) == "[00:00:00] Ilse: The hedge is too high. Cut it.\n\n[00:00:04] Raj: I will.\n"


def test_a_long_turn_is_broken_between_sentences_and_loses_none():
    paragraphs = read(cues(*(f"<v Ilse>{each}" for each in SENTENCES))).strip().split("\n\n")
    assert len(paragraphs) == 3 and " ".join(paragraphs) == "[00:00:00] Ilse: " + " ".join(SENTENCES)


def test_without_names_each_paragraph_has_its_time():
    assert [each[:10] for each in read(cues(*SENTENCES)).split("\n\n")] == ["[00:00:00]", "[00:00:10]", "[00:00:20]"]


def test_a_transcript_without_times():
    assert read("Ann: It is late.\nAnn: We should go.\nBo: Yes.\n") == "Ann: It is late. We should go.\n\nBo: Yes.\n"


def test_in_a_note_only_long_paragraphs_are_broken():
    note = "# Soil\n\n{}\n\n- a list\n\n```\ncode\n```\n"
    thirds = "\n\n".join(" ".join(SENTENCES[start : start + 10]) for start in (0, 10, 20))
    assert read(note.format(" ".join(SENTENCES))) == note.format(thirds)

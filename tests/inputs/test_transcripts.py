import json

import pytest

from llmkit import Cleanup, Document, Edit, Engine, InputError
from support import formats

NO_MODEL = Engine("absent.gguf")
CUT = [("Ann Lee", "Hello. And please do not"), ("Ann Lee", "delete the backups."), ("ravi-k", "Fine, I won't.")]


def sentences(text):
    return [
        (passage.speaker, passage.time_at(start), passage.text[start:end])
        for passage in Document(text).passages
        for start, end in passage.sentences()
    ]


def cleaned(text):
    return Cleanup().run(NO_MODEL, text).text


@pytest.mark.parametrize("name", formats.TRANSCRIPTS)
def test_a_sentence_runs_on_across_cues(name):
    ann, ravi = ("Ann Lee", "ravi-k") if name in formats.WITH_SPEAKERS else (None, None)
    assert sentences(formats.TRANSCRIPTS[name](CUT)) == [
        (ann, 0, "Hello."),
        (ann, 0, "And please do not delete the backups."),
        (ravi, 6, "Fine, I won't."),
    ]


@pytest.mark.parametrize("name", formats.TRANSCRIPTS)
def test_cleaning_gives_the_file_that_clean_speech_would_have_given(name):
    said = [("Ann Lee", "We ran the, um, the orders with"), ("Ann Lee", "other sizes, uh, last week."), CUT[2]]
    meant = [("Ann Lee", "We ran the orders with"), ("Ann Lee", "other sizes last week."), CUT[2]]
    write = formats.TRANSCRIPTS[name]
    if name == "youtube.json3":  # Each word has a time of its own there, and that stays.
        assert sentences(cleaned(write(said))) == sentences(write(meant))
    else:
        assert cleaned(write(said)).split() == write(meant).split()


@pytest.mark.parametrize(
    ("label", "speaker"),
    [
        ("lightclient", "lightclient"),
        ("Émile van der Berg", "Émile van der Berg"),
        ("Nadia Rahman (she/her)", "Nadia Rahman"),
        ("milen | Acme Labs", "milen | Acme Labs"),
        ("Bo’s iPhone", "Bo’s iPhone"),
        ("0xBonk", "0xBonk"),
        ("@Nadia Rahman", "Nadia Rahman"),
        ("Rahman, Nadia", "Rahman, Nadia"),
        ("王小明", "王小明"),
    ],
)
def test_a_speaker_is_any_display_name(label, speaker):
    cues = [("Ann Lee", "Hello."), (label, "Um, good morning.")]
    for write in formats.WITH_SPEAKERS.values():
        assert sentences(write(cues))[1] == (speaker, 3, "Um, good morning.")


def test_words_before_a_colon_are_no_speaker_where_nobody_is_named():
    cues = [(None, "Good morning."), (None, "Remember: lock the door."), (None, "Thanks.")]
    assert sentences(formats.srt(cues))[1] == (None, 3, "Remember: lock the door.")


@pytest.mark.parametrize("mark", [".", "…", "..."])
def test_a_recognisers_mark_at_a_pause_ends_no_sentence(mark):
    text = formats.zoom_vtt([("Ann", f"Please do not{mark}"), ("Ann", "delete it. Thanks.")])
    assert [sentence for _, _, sentence in sentences(text)] == [f"Please do not{mark} delete it.", "Thanks."]
    assert cleaned(text) == text


def test_a_short_interjection_does_not_cut_a_sentence():
    cues = [("Ann", "I will send the"), ("Bo", "Yeah."), ("Ann", "budget today.")]
    assert sentences(formats.zoom_vtt(cues)) == [("Ann", 0, "I will send the budget today."), ("Bo", 3, "Yeah.")]


@pytest.mark.parametrize("second", ["- Not yet.", ">> Not yet.", "(speaker 1) Not yet.", "[SPEAKER_01]: Not yet."])
def test_a_change_of_speaker_ends_a_turn(second):
    text = f"1\n00:00:01,000 --> 00:00:02,000\nIs it\n{second}\n\n2\n00:00:02,000 --> 00:00:03,000\n[Music]\n"
    assert [passage.text for passage in Document(text).passages] == ["Is it", "Not yet."]


def test_a_cue_that_is_emptied_keeps_its_number_time_and_label():
    cues = [("Ann", "Um."), ("Bo", "Hello.")]
    assert cleaned(formats.zoom_vtt(cues)) == formats.zoom_vtt([("Ann", ""), ("Bo", "Hello.")])
    assert cleaned(formats.srt(cues)).startswith("1\n00:00:00,000 --> 00:00:03,000\n{\\an8}\n\n2\n")


def test_a_recognisers_loop_is_not_taken_for_rolling_captions():
    text = formats.whisper_console([(None, "Go on.")] * 3)
    assert len(sentences(text)) == len(sentences(formats.srt([(None, "Go on.")] * 3))) == 3


def test_the_messages_of_a_chat_stand_alone():
    text = "00:06:48\tbo-k:\tgm all\n00:06:54\tbo-k:\tsend it\n00:07:00 From Ann to Everyone:\n\tok\n"
    text = text.replace("send it", 'Replying to "Pay me."\n\nsend it')
    assert sentences(text) == [("bo-k", 408, "gm all"), ("bo-k", 414, "send it"), ("Ann", 420, "ok")]


def test_an_exports_title_and_keywords_are_not_punctuated():
    text = "Weekly sync\n\nSUMMARY KEYWORDS\nvan, boxes\n\n" + formats.otter(CUT)
    assert cleaned(text) == text


def test_a_timetable_is_no_transcript():
    assert [speaker for speaker, _, _ in sentences("Dentist  10:30\nLunch  12:30\n\nI will pay.")] == [None] * 3


def test_a_comma_put_into_a_bare_cell_does_not_split_it():
    document = Document("start,end,text\n0,900,well no\n")
    (passage,) = document.passages
    assert document.edited(document.place(passage, [Edit(4, 4, ",")])) == 'start,end,text\n0,900,"well, no"\n'


def test_whispers_whole_text_is_cleaned_with_its_segments():
    result = json.loads(cleaned(formats.whisper_json([(None, "Um, the café is shut.")])))
    assert result["text"] == result["segments"][0]["text"] == " The café is shut."


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.txt", '{"name": "um", "size": 1}', "JSON"),
        ("a.txt", '{"text": " um so", "segments": [{"id": 0, "sta', "JSON"),
        ("a.txt", '{"a": 1}\n{"a": 2}\n', "JSON Lines.*--jsonl"),
        ("a.txt", '["um", "uh"]', "JSON"),
        ("a.txt", '<?xml version="1.0"?>\n<a>um</a>', "XML"),
        ("a.txt", "<notes>\n <note>um</note>\n</notes>\n", "XML"),
        ("a.txt", "<!DOCTYPE html><p>um", "HTML"),
        ("a.txt", "{\\rtf1\\ansi um}", "RTF"),
        ("a.txt", "BEGIN:VCALENDAR\nSUMMARY:um\n", "a calendar"),
        ("a.txt", "id,text\n1,um so\n", "a table.*--csv"),
        ("a.csv", "text\num so\n", "a table.*--csv"),
        ("a.yml", "key: um so\n", "YAML"),
    ],
)
def test_data_that_no_reader_knows_is_refused_by_name(name, text, cause):
    with pytest.raises(InputError, match=f"{name} is {cause}"):
        Cleanup().run(NO_MODEL, Document(text, name=name))


@pytest.mark.parametrize(
    "text", ["[Laughs] It is late.", "{name} is late.", "Yes, it is.\nNo, it is not.\n", "<i>Late.</i>"]
)
def test_prose_that_begins_like_data_is_read(text):
    assert cleaned(text) == text


def test_teams_copied_from_the_page():
    text = (
        "AL\n\nAnn Lee\n0 minutes 3 seconds0:03\nAnn Lee 0 minutes 3 seconds\nPlease do not\n"
        "Ann Lee 0 minutes 6 seconds\ndelete it.\n"
        "BK\n\nKim, Bo\n1 hour 1 minute1:01:00\nKim, Bo 1 hour 1 minute\nFine.\n"
    )
    assert sentences(text) == [("Ann Lee", 3, "Please do not delete it."), ("Kim, Bo", 3660, "Fine.")]


def test_a_name_and_a_time_head_speech_only_if_the_recording_starts_there():
    assert sentences("Ann Lee 0:03\nHello.\n\nBo 1:10\nHi.\n") == [("Ann Lee", 3, "Hello."), ("Bo", 70, "Hi.")]
    diary = sentences("Dentist 9:30\nBring the card.\n\nLunch 12:00\nBook a table.\n")
    assert {speaker for speaker, _, _ in diary} == {None}


def test_captions_that_roll_up_over_three_rows_are_read_and_edited_once():
    rows = ["We will, um, vote", "on the budget", "next week.", "Thank you."]
    shown = ["\n".join(rows[max(0, at - 2) : at + 1]) for at in range(len(rows))]
    text = "WEBVTT\n\n" + "".join(f"00:0{at}.000 --> 00:0{at + 1}.000\n{cue}\n\n" for at, cue in enumerate(shown))
    assert [said for _, _, said in sentences(text)] == ["We will, um, vote on the budget next week.", "Thank you."]
    assert cleaned(text) == text.replace(", um,", "")


def test_a_silent_recording_has_no_passages():
    assert sentences('{"segments": [], "word_segments": []}') == []


TURNS = [
    ("Ann Lee", "3:24", "Hello."),
    ("bo k", "3:38", "Um, hi."),
    ("Ann Lee", "4:10", "Well."),
    ("bo k", "4:21", "Bye."),
]
TURN_FORMS = [
    "{time} - {name}\n  {words}\n\n",
    "@{time} - {name}\n{words}\n\n",
    "{name}: {time} \n {words}\n\n",
    "{name} - {time}\n{words}\n\n",
    "### {name} - {time}\n\n{words}\n\n",
    "**{name}** {time}\n{words}\n\n",
    "**{name}** {time} {words}\n",
    "{name} 00:0{time} {words}\n",
    "{name}\n{time}\n{words}\n",
    "S\n{name}\n{time}\n{words}\xa0\n",
]


def in_form(form, turns):
    return "".join(form.format(name=name, time=time, words=words) for name, time, words in turns)


@pytest.mark.parametrize("form", TURN_FORMS)
def test_people_who_take_turns_are_speakers_in_any_layout(form):
    text = in_form(form, TURNS)
    assert sentences(text) == [
        ("Ann Lee", 204, "Hello."),
        ("bo k", 218, "Um, hi."),
        ("Ann Lee", 250, "Well."),
        ("bo k", 261, "Bye."),
    ]
    assert cleaned(text) == text.replace("Um, hi.", "Hi.")


@pytest.mark.parametrize(
    "text",
    [
        "9:00 - Talk\nOn bees.\n\n9:45 - Break\nTea.\n\n10:00 - Talk\nOn ants.\n\n10:45 - Break\nCake.\n",
        "4:12 - Intro\nWhy bees.\n\n7:31 - Hives\nWhich to buy.\n\n9:58 - Honey\nWhen to take it.\n",
        "Run 24:13 In the rain.\nRun 23:41 Felt good.\nRun 22:58 With Bo.\n",
        "INFO 10:32:11 started\nINFO 10:32:14 listening\nINFO 10:33:02 stopped\n",
    ],
    ids=["programme", "chapters", "diary", "log"],
)
def test_names_and_times_alone_make_no_transcript(text):
    assert {speaker for speaker, _, _ in sentences(text)} == {None}


@pytest.mark.parametrize("said", ["Monday 10:30 suits me.", "We could meet at 3:40 too."])
def test_speech_that_names_a_time_opens_no_turn(said):
    turns = [TURNS[0], ("bo k", "3:38", f"Hi.\n{said}"), *TURNS[2:], ("Ann Lee", "4:27", "Bye.")]
    assert ("bo k", 218, said) in sentences(in_form("{name} {time} {words}\n", turns))


def test_an_apps_notes_are_set_apart_from_the_speech_around_them():
    link = " - WATCH: https://example.org/share/a?timestamp=218.9"
    notes = f"Hi.\n  SCREEN SHARING: Bo started screen sharing{link}\n  ACTION ITEM: Book the van{link}  Go on."
    text = in_form(TURN_FORMS[0], [TURNS[0], ("bo k", "3:38", notes), *TURNS[2:]])
    assert sentences(text)[1:4] == [("bo k", 218, "Hi."), ("bo k", 218, "Go on."), (None, 218, "Book the van")]
    assert Document(text).passages[2].label == "ACTION ITEM"

"""Speech written out in each format that llmkit reads, as the programs that make these files write them.

Each writer takes cues, as pairs of a speaker and words, and gives the file's text.
"""

import html
import json
import textwrap
from email.message import EmailMessage


def clock(seconds, mark="."):
    return f"{int(seconds) // 3600:02}:{int(seconds) // 60 % 60:02}:{seconds % 60:06.3f}".replace(".", mark)


def timed(cues):
    return [(3 * number, name, words) for number, (name, words) in enumerate(cues)]


def srt(cues):
    return "".join(
        f"{at // 3 + 1}\n{clock(at, ',')} --> {clock(at + 3, ',')}\n{{\\an8}}<i>{textwrap.fill(words, 30)}</i>\n\n"
        for at, _, words in timed(cues)
    )


def zoom_vtt(cues):
    return "WEBVTT\n\n" + "".join(
        f"{at // 3 + 1}\n{clock(at)} --> {clock(at + 3)}\n{name}: {words}\n\n" for at, name, words in timed(cues)
    )


def teams_vtt(cues):
    return "WEBVTT\n\nNOTE um, made by a program\n\n" + "".join(
        f"5d1c-77/{at}-0\n{clock(at)} --> {clock(at + 3)}\n<v {name}>{html.escape(textwrap.fill(words, 30))}</v>\n\n"
        for at, name, words in timed(cues)
    )


def teams_text(cues):
    return "".join(f"0:0:{at}.0 --> 0:0:{at + 3}.0\n{name}\n{words}\n" for at, name, words in timed(cues))


def youtube_vtt(cues):
    text, shown = "WEBVTT\nKind: captions\nLanguage: en\n\n", " "
    for at, _, words in timed(cues):
        first, *rest = html.escape(words).split()
        tagged = first + "".join(f"<{clock(at + 1)}><c> {word}</c>" for word in rest)
        text += f"{clock(at)} --> {clock(at + 2.99)} align:start position:0%\n{shown}\n{tagged}\n\n"
        shown = html.escape(words)
        text += f"{clock(at + 2.99)} --> {clock(at + 3)} align:start position:0%\n{shown}\n \n\n"
    return text


def youtube_sbv(cues):
    return "".join(f"{clock(at)[1:]},{clock(at + 3)[1:]}\n{words}\n\n" for at, _, words in timed(cues))


def youtube_json(cues):
    events = [
        {"tStartMs": 1000 * at, "segs": [{"utf8": f" {word}"} for word in words.split()]}
        for at, _, words in timed(cues)
    ]
    return json.dumps({"wireMagic": "pb3", "events": [{"tStartMs": 0, "id": 1}, *events]}, indent=1)


def youtube_page(cues):
    return "".join(f"0:{at:02}\n{words}\n" for at, _, words in timed(cues))


def whisper_json(cues):
    segments = [
        {"id": at, "start": at, "end": at + 3, "text": f" {words}", "tokens": [7]} for at, _, words in timed(cues)
    ]
    return json.dumps({"text": "".join(each["text"] for each in segments), "segments": segments, "language": "en"})


def whisper_cpp_json(cues):
    segments = [
        {"offsets": {"from": 1000 * at, "to": 1000 * at + 3000}, "text": f" {words}"} for at, _, words in timed(cues)
    ]
    return json.dumps({"systeminfo": "um = 1", "transcription": segments}, indent="\t", ensure_ascii=False)


def whisper_tsv(cues):
    return "start\tend\ttext\n" + "".join(f"{1000 * at}\t{1000 * at + 3000}\t{words}\n" for at, _, words in timed(cues))


def whisper_cpp_csv(cues):
    rows = ((1000 * at, words.replace('"', '""')) for at, _, words in timed(cues))
    return "start,end,text\n" + "".join(f'{at},{at + 3000}," {words}"\n' for at, words in rows)


def whisper_console(cues):
    return "".join(f"[{clock(at)} --> {clock(at + 3)}]   {words}\n" for at, _, words in timed(cues))


def zoom_captions(cues):
    return "".join(f"[{name}] {clock(at)[:8]}\n{words}\n\n" for at, name, words in timed(cues))


def otter(cues):
    turns = "".join(f"{name}  0:{at:02}  \n{words}\n\n" for at, name, words in timed(cues))
    return f"{turns}Transcribed by https://otter.ai\n"


def markdown(cues):
    forms = ("- [ ] {}\n", "> {}\n", "**{}**\n", "1. {} ^block-1\n", "{}\n\n```\num uh\n```\n")
    blocks = (forms[number % len(forms)].format(words) for number, (_, words) in enumerate(cues))
    return "---\ntitle: um\n---\n<!-- uh -->\n\n" + "\n".join(blocks)


def mail(cues, *, as_html=False, with_html=False, **options):
    message = EmailMessage()
    message["From"], message["Subject"] = "Zoë Ng <z@example.org>", "Re: Plans"
    plain = "".join(f"{words}\n\n" for _, words in cues) + "On 3 May 2026, Bo <b@example.org> wrote:\n> Um, old.\n"
    page = "".join(f"<p style='a:b'>{html.escape(words)}</p>\n" for _, words in cues) + "<blockquote>Old.</blockquote>"
    message.set_content(page if as_html else plain, subtype="html" if as_html else "plain", **options)
    if with_html:
        message.add_alternative(page, subtype="html", **options)
    message.add_attachment(b"\0\1um", "application", "octet-stream")
    for number, part in enumerate(message.walk()):
        if part.is_multipart():
            part.set_boundary(f"part-{number}")
    return message.as_bytes()


WITH_SPEAKERS = {"zoom.vtt": zoom_vtt, "teams.vtt": teams_vtt, "teams.txt": teams_text}
WITH_SPEAKERS |= {"zoom.txt": zoom_captions, "otter.txt": otter}
TRANSCRIPTS = WITH_SPEAKERS | {
    "film.srt": srt,
    "youtube.vtt": youtube_vtt,
    "youtube.sbv": youtube_sbv,
    "youtube.json3": youtube_json,
    "youtube.txt": youtube_page,
    "whisper.json": whisper_json,
    "whisper.tsv": whisper_tsv,
    "whisper.txt": whisper_console,
    "cpp.json": whisper_cpp_json,
    "cpp.csv": whisper_cpp_csv,
}
TEXTS = TRANSCRIPTS | {"note.md": markdown}
MAILS = {
    "8bit": lambda cues: mail(cues, cte="8bit"),
    "base64": lambda cues: mail(cues, cte="base64"),
    "quoted-printable": lambda cues: mail(cues, cte="quoted-printable", with_html=True),
    "html": lambda cues: mail(cues, cte="quoted-printable", as_html=True),
}

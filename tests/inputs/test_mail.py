import email
import email.policy
from datetime import date
from email.message import EmailMessage
from pathlib import Path

import pytest

from llmkit import Cleanup, Document, Edit, Engine, ExtractTasks, InputError, read_document, read_documents
from llmkit.core.inputs.mail.message import read_mail

SENT = date(2026, 5, 12)


def message(body, subject="Re: Plans", sender="Zoë <z@example.org>", sent="Tue, 12 May 2026 23:00:00 -0700", **options):
    mail = EmailMessage()
    mail["From"], mail["Date"], mail["Subject"] = sender, sent, subject
    mail.set_content(body, **options)
    return mail


def document(mail):
    Path("m.eml").write_bytes(mail if isinstance(mail, bytes) else mail.as_bytes())
    return read_document("m.eml")


def voices(mail):
    return [(passage.speaker, passage.date, passage.text) for passage in document(mail).passages]


@pytest.mark.parametrize(
    "history",
    [
        "On Monday, Bo wrote:\n> Pay me.",
        "On Mon, 11 May 2026 at 09:30, Bo Lind <\nbo@example.org> wrote:\n\n> Pay me.",
        "On 11 May 2026 09:30, Bo wrote:\nPay me.",
        "ma 11. toukok. 2026 klo 9.30 Bo Lind (bo@example.org) kirjoitti:\n> Pay me.",
        "2026年5月11日(月) 9:30 Bo <bo@example.org>:\n\n> Pay me.",
        "-----Original Message-----\nPay me.",
        "--- On Mon, 5/11/26, Bo Lind <bo@example.org> wrote:\n\nPay me.",
        "От: Bo Lind\nОтправлено: понедельник, 11 мая 2026 г. 9:30\nКому: Zoë\n\nPay me.",
        "---- On Mon, 11 May 2026 09:30:00 +0530 bo@example.org wrote ----\n\nPay me.",
        "_" * 32 + "\nVon: Lind, Bo\nGesendet: Montag, 11. Mai 2026 09:30\nBetreff: Plan\n\nPay me.",
        "From: Bo Lind <bo@example.org>\nDate: Monday, May 11, 2026 at 9:30 AM\nSubject: Plans\n\nPay me.",
        "*From:* Bo Lind\n*Sent:* Monday\n*To:* Zoë\n*Subject:* Plans\n\nPay me.",
        "Od: Bo Lind <bo@example.org>\nWysłano: 11 maja 2026 09:30\nDo: Zoë\nTemat: Plan\nPay me.",
        "发件人： Bo <bo@example.org>\n发送时间： 2026年5月11日 9:30\n主题： 计划\n\nPay me.",
        "-- \nZoë, Pay me Ltd",
        "#" * 72 + "\n\nTo unsubscribe, click here:\nhttps://example.org\n",
    ],
)
def test_quoted_history_is_left_out(history):
    assert document(message(f"Café at nine.\n\n{history}\n")) == Document("Café at nine.\n", SENT, "Zoë")


@pytest.mark.parametrize(
    "own",
    [
        "On the board she wrote:\nPay me.",
        "From: Leeds\nTo: York\nDate: 3 May 2026 10:00\n\nPay me.",
        "When: 3 May 2026 10:00\nWhere: Room 2\nContact: bo@example.org\n\nPay me.",
        "-----\nPay me.",
        "I forwarded this:\nPay me.",
    ],
)
def test_the_senders_own_text_is_not_taken_for_history(own):
    assert document(message(f"Hello.\n\n{own}\n")).text == f"Hello.\n\n{own}\n"


@pytest.mark.parametrize("attribution", ["On Monday, Bo wrote:", "11.05.2026 9:30 Bo <\nbo@example.org> kirjoitti:"])
def test_the_line_right_above_an_attribution_is_kept(attribution):
    assert document(message(f"On my way\n{attribution}\n> Pay me.\n")).text == "On my way\n"


def test_answers_between_quotes_are_kept():
    body = "On 11 May 2026, Bo wrote:\n> When?\nAt nine.\n\nPlease fix this:\n> Wehre?\n\nThanks.\n"
    assert [text for _, _, text in voices(message(body))] == ["At nine.", "Please fix this:", "Thanks."]


@pytest.mark.parametrize(
    ("subject", "forwarded"),
    [
        (
            "Look",
            "---------- Forwarded message ---------\nFrom: {}\nDate: Tue, Feb 10, 2026 at 3:31 PM\nTo: Z\n\nI will.",
        ),
        (
            "Fwd: x",
            "> Begin forwarded message:\n>\n> From: {}\n> Subject: x\n> Date: 10 February 2026 at 15:31\n>\n> I will.",
        ),
        ("WG: x", "Von: {}\nGesendet: Dienstag, 10. Februar 2026 15:31\nAn: Z\nBetreff: x\n\nI will."),
        ("PD: x", "Od: {}\nData: wtorek, 10 lutego 2026 o 15:31\nDo: Z\nTemat: x\nI will."),
        ("FW: x", "On 10/02/2026 15:31, {} wrote:\n\n    I will."),
        (
            "Fw: x",
            "----- Forwarded Message ----- From: {}To: ZSent: Tuesday, February 10, 2026, 03:31 PMSubject: x\nI will.",
        ),
    ],
)
def test_a_forwarded_mail_keeps_its_sender_and_date_and_loses_its_history(subject, forwarded):
    history = "\n\nOn 9 Feb 2026, Al <al@example.org> wrote:\n>> Pay me."
    body = "See below.\n\n" + forwarded.format("Paul Weiss <paul@example.net>") + history
    assert voices(message(body, subject)) == [("Zoë", SENT, "See below."), ("Paul Weiss", date(2026, 2, 10), "I will.")]


def test_a_mail_that_is_attached_keeps_its_sender_and_date():
    mail = message("See this.")
    mail.add_attachment(message("I will.", sender="Paul <p@example.net>", sent="Tue, 10 Feb 2026 15:31:00 +0000"))
    assert voices(mail) == [("Zoë", SENT, "See this."), ("Paul", date(2026, 2, 10), "I will.")]


def test_every_text_part_is_read_but_no_attachment():
    mail = message("One.")
    mail.add_attachment(b"\x89PNG", "image", "png", disposition="inline")
    mail.add_attachment("Two.", disposition="inline")
    mail.add_attachment("A log.", filename="log.txt")
    assert document(mail).text == "One.\n\nTwo.\n"


def test_the_html_part_is_read_where_the_plain_one_is_blank():
    page = (
        "<head><style>p{}</style></head><div style='display:none'>Preview</div><table><tr><td>Caf&eacute; at\n <b>nine"
        "</b>.</td><td><ul><li>Bring <a href='u'>it</a></ul></td></tr></table><blockquote>Pay me.</blockquote>"
    )
    mail = message(" \n")
    mail.add_alternative(page, subtype="html")
    assert [(passage.kind, passage.text) for passage in document(mail).passages] == [
        ("paragraph", "Café at nine."),
        ("item", "Bring it"),
    ]


def test_both_alternatives_are_cleaned_and_the_greeting_and_name_are_not_punctuated():
    mail = message("Hi Bo\n\nUm, the café is shut.\n\nBest,\nZoë\n", cte="quoted-printable")
    mail.add_alternative("<p>Hi Bo</p><p>Um, <b>the</b> caf&eacute; is shut.</p><p>Best,<br>Zoë</p>", subtype="html")
    read = document(mail)
    written = read.to_bytes(Cleanup().run(Engine("absent.gguf"), read).edits)
    assert [
        part.get_content() for part in email.message_from_bytes(written, policy=email.policy.default).iter_parts()
    ] == [
        "Hi Bo\n\nThe café is shut.\n\nBest,\nZoë\n",
        "<p>Hi Bo</p><p><b>The</b> caf&eacute; is shut.</p><p>Best,<br>Zoë</p>\n",
    ]


def test_a_greeting_and_a_closing_are_no_tasks():
    assert ExtractTasks().run(Engine("absent.gguf"), document(message("Dear Bo,\n\nBest regards,\nZoë\n"))) == ()


@pytest.mark.parametrize("charset", [b"unheard-of", b"us-ascii", b"ut\0f"])
def test_a_mails_wrong_charset_is_guessed(charset):
    assert document(b"Content-Type: text/plain; charset=" + charset + "\n\nCafé".encode()).text == "Café\n"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_mail_that_an_editor_saved_again_is_read_and_written_back(encoding):
    data = message("Café at nine.", cte="8bit").as_bytes().decode().encode(encoding)
    assert (document(data).text, document(data).to_bytes()) == ("Café at nine.\n", data)


def test_a_mail_is_known_by_its_headers_and_a_pasted_one_keeps_them_from_the_job():
    (record,) = read_documents([message("Hello.").as_bytes()])
    assert record.text == Document("Hello.\n", SENT, "Zoë")
    pasted = Document("From: Bo <bo@example.org>\nDate: 11 May 2026 09:30\nSubject: Send it\n\nI will.\n")
    assert [(each.speaker, each.date, each.text) for each in pasted.passages] == [("Bo", date(2026, 5, 11), "I will.")]


def test_a_mailbox_gives_each_message_and_a_bad_one_spares_the_rest():
    picture = message(b"\x89PNG", maintype="image", subtype="png")
    mails = [message("One.\n>From here on, two.\nFrom 9:00 to 10:00\nRoom: 4\n"), picture, message("Three.")]
    Path("inbox").write_bytes(b"".join(b"From z Tue May 12 23:00:00 2026\n" + m.as_bytes() + b"\n" for m in mails))
    first, second, third = read_documents("inbox")
    assert (first.id, first.text.text) == ("inbox#1", "One.\nFrom here on, two.\nFrom 9:00 to 10:00\nRoom: 4\n")
    assert isinstance(second.text, InputError) and "inbox#2 has no text part" in str(second.text)
    assert third.text.text == "Three.\n"


@pytest.mark.parametrize("divider", ["~~~~~~~~", "~~~ News ~~~"])
def test_a_line_of_tildes_hides_nothing(divider):
    body = f"Hello all.\n{divider}\nPay the rent.\n{divider}\nLock the door.\n"
    assert [text for _, _, text in voices(message(body))] == ["Hello all.", "Pay the rent.", "Lock the door."]


def test_preformatted_html_is_prose_unless_it_is_code():
    body = "<pre>Pay the rent.\n\n&gt; Pay me.\n</pre><pre><code>um uh</code></pre>"
    assert [text for _, _, text in voices(message(body, subtype="html"))] == ["Pay the rent."]


def test_a_boundary_needs_no_quotes():
    mail = b"From: a@example.org\nContent-Type: multipart/mixed; boundary=--=_P1\n\n----=_P1\n\nPay me.\n----=_P1--\n"
    assert document(mail).prose == "Pay me."


def flowed(body, parameters=""):
    return f"From: a@example.org\nContent-Type: text/plain; format=flowed{parameters}\n\n{body}".encode()


@pytest.mark.parametrize(
    ("body", "parameters", "prose"),
    [
        ("Send the rep \nort today.\n", "; DelSp=Yes", ["Send the report today."]),
        (
            "We meet in room \n4. Bring the keys \n- both of them.\n",
            "",
            ["We meet in room 4. Bring the keys - both of them."],
        ),
        (" >5 items need a label.\n\n> Quoted and \n> wrapped.\n", "", [">5 items need a label."]),
        ("It is done. \n-- \nAnn\n", "", ["It is done."]),
    ],
)
def test_flowed_lines_are_joined(body, parameters, prose):
    assert [passage.text for passage in read_mail(flowed(body, parameters), "m.eml").passages] == prose


def test_an_edit_to_flowed_text_keeps_the_other_breaks():
    document = read_mail(flowed("One \ntwo um \nthree \nfour.\n"), "m.eml")
    start = document.text.index("um")
    assert document.to_bytes([Edit(start, start + 3)]) == flowed("One \ntwo three \nfour.\n")

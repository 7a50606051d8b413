import pytest

from llmkit import InputError, UsageError, decode_lines, decode_text

TEXT = "Café at 5 – “don’t be late”\nsecond line\n"


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
def test_text_reads_the_same_however_it_was_saved(encoding, line_end):
    data = TEXT.replace("\n", line_end).encode(encoding)
    assert decode_text(data) == TEXT
    assert list(decode_lines(data[at : at + 3] for at in range(0, len(data), 3))) == TEXT.splitlines()


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Proszę wysłać umowę jeszcze dziś.", "cp1250"),
        ("Pošlete mi prosím účet během týdne.", "cp1250"),
        ("Yarın sabah toplantı için çağrı yapacağım.", "cp1254"),
        ("Пришлите отчёт до пятницы.", "cp1251"),
        ("Grüße aus Köln, für 5 €.", "cp1252"),
        ("明日は会議です。", "cp932"),
    ],
)
def test_a_code_page_is_read_rightly_with_one_notice(text, encoding, caplog):
    whole = "A line in plain English.\n" * 500 + f"{text}\n" * 2
    assert decode_text(whole.encode(encoding), "memo") == whole
    assert list(decode_lines(whole.encode(encoding).splitlines(keepends=True), "memo")) == whole.splitlines()
    assert ["memo is not Unicode" in message for message in caplog.messages] == [True, True]


@pytest.mark.parametrize("text", ["BMW’s new plant", "\x1b[31mred\x1b[0m", "é", "# coding: latin-1 é", "a+AOk-b"])
def test_utf8_is_never_taken_for_something_else(text, caplog):
    assert (decode_text(text.encode()), caplog.messages) == (text, [])


def test_a_named_encoding_overrules_detection(caplog):
    assert (decode_text("Köln".encode("mac-roman"), encoding="mac-roman"), caplog.messages) == ("Köln", [])
    with pytest.raises(UsageError, match="no encoding 'hex'"):
        decode_text(b"00", encoding="hex")


@pytest.mark.parametrize(
    ("data", "encoding", "cause"),
    [
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", None, "binary"),
        (bytes(range(256)), None, "binary"),
        ("żółć".encode() + b"\xff", "utf-8", "damaged UTF-8"),
        ("text".encode("utf-16")[:-1], None, "damaged UTF-16"),
    ],
)
def test_what_is_not_text_is_refused_by_name(data, encoding, cause):
    with pytest.raises(InputError, match=f"memo is {cause}"):
        decode_text(data, "memo", encoding)


def test_a_stream_keeps_its_encoding_and_one_bad_line_spares_the_others():
    first, second, third = decode_lines(["żółć\n".encode(), b"caf\xe9\nthird"])
    assert (first, isinstance(second, InputError), third) == ("żółć", True, "third")


def test_a_line_is_given_before_the_next_is_read():
    def chunks():
        yield b"one\n"
        yield "café\n".encode()
        raise AssertionError("read too far")

    lines = decode_lines(chunks())
    assert (next(lines), next(lines)) == ("one", "café")

import pytest

from llmkit import InputError, decode_lines, decode_text

TEXT = "Café at 5 – “don’t be late”\nsecond line\n"


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
def test_text_reads_the_same_however_it_was_saved(encoding, line_end):
    data = TEXT.replace("\n", line_end).encode(encoding)
    assert decode_text(data) == TEXT
    assert list(decode_lines(data[at : at + 3] for at in range(0, len(data), 3))) == TEXT.splitlines()


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"%PDF-1.7 text", "binary"),
        (b"abc\0\x01\x02defghij", "binary"),
        ("żółć".encode() + b"\xff", "damaged UTF-8"),
        ("text".encode("utf-16")[:-1], "damaged UTF-16"),
    ],
)
def test_what_is_not_text_is_refused_by_name(data, cause):
    with pytest.raises(InputError, match=f"memo is {cause}"):
        decode_text(data, "memo")


def test_one_bad_line_spares_the_others():
    first, second, third = decode_lines([b"first line\n\x89PNG\nthird"])
    assert (first, type(second), third) == ("first line", InputError, "third")

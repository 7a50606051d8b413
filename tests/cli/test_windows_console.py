"""Only Python's own streams speak Unicode to Windows' console. Here they are stood in for."""

from io import BytesIO
from types import SimpleNamespace

from llmkit.cli import output, stdin, windows_console


def test_a_console_is_written_and_read_through_pythons_streams(monkeypatch):
    out, err, typed = (SimpleNamespace(buffer=BytesIO(data)) for data in (b"", b"", "thé\n".encode()))
    monkeypatch.setattr(
        windows_console, "sys", SimpleNamespace(platform="win32", __stdout__=out, __stderr__=err, stdin=typed)
    )
    monkeypatch.setattr(windows_console, "os", SimpleNamespace(isatty=lambda descriptor: True))
    output.write("世界")
    output.write_error("é")
    assert (out.buffer.getvalue().decode(), err.buffer.getvalue().decode(), stdin.whole("", None, None)) == (
        "世界",
        "é\n",
        "thé\n",
    )

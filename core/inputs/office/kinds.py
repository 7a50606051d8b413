"""Telling these files by their content, and refusing those that cannot be read before a library sees them."""

from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from typing import Literal, TypeAlias

from llmkit.core.errors import InputError
from llmkit.core.inputs.decoding import require_within_limit

Kind: TypeAlias = Literal["PDF", "Word file", "workbook"]
KINDS: dict[str, Kind] = {".pdf": "PDF", ".docx": "Word file", ".xlsx": "workbook"}
OFFICE_SUFFIXES = tuple(KINDS)

_PDF, _ZIP, _COMPOUND_FILE = b"%PDF-", b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_PDF_LEAD_BYTES = 1024  # Viewers allow this much in front of the signature.
_FOLDERS: dict[str, Kind] = {"word": "Word file", "xl": "workbook"}
_MOST_UNPACKED_BYTES = 256 * 2**20
_MOST_WORD_XML_BYTES = 32 * 2**20  # It is parsed whole, into about thirty times its size.


def may_be_office_file(start: bytes, name: str) -> bool:
    """By its first bytes, so that a stream of text need not be read to its end."""
    return start.startswith((_PDF, _ZIP, _COMPOUND_FILE)) or name.lower().endswith(OFFICE_SUFFIXES)


def office_kind(data: bytes, name: str) -> Kind | None:
    """None for any other file. One that only has the name of such a file is an error."""
    if not may_be_office_file(data, name):
        return None
    require_within_limit(len(data), name)
    if data.startswith(_COMPOUND_FILE):  # Office keeps an encrypted file in the container of its old formats.
        if "EncryptedPackage".encode("utf-16-le") in data:
            raise encrypted(name)
        raise InputError(f"{name} is in an old format of Office; save it as .docx or .xlsx")
    kind = None
    if data.startswith(_ZIP):
        kind = _archive_kind(data, name)
    elif _PDF in data[: _PDF_LEAD_BYTES + len(_PDF)]:
        kind = "PDF"
    if not kind and (named := KINDS.get(name[name.rfind(".") :].lower())):
        raise InputError(f"{name} is no {named}, though its name says so; save it again, or correct its suffix")
    return kind


def encrypted(name: str) -> InputError:
    return InputError(f"{name} is encrypted; save a copy without its password")


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Report what a library raises as damage. Their errors on a bad file are of every kind, and none documents them."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"{name} is damaged ({str(error)[:80]}); save or download it again") from error


def _archive_kind(data: bytes, name: str) -> Kind | None:
    from zipfile import ZipFile

    with reading(name), ZipFile(BytesIO(data)) as archive:
        parts = archive.infolist()
    folders = {part.filename.partition("/")[0] for part in parts}
    kind = next((kind for folder, kind in _FOLDERS.items() if folder in folders), None)
    if kind and "[Content_Types].xml" in folders:
        # zipfile never unpacks more than the size that a part declares.
        _require_within(sum(part.file_size for part in parts), _MOST_UNPACKED_BYTES, name)
        if kind == "Word file":
            _require_within(sum(p.file_size for p in parts if p.filename.endswith(".xml")), _MOST_WORD_XML_BYTES, name)
        return kind
    return None


def _require_within(size: int, limit: int, name: str) -> None:
    if size > limit:
        raise InputError(f"{name} unpacks to more than the limit of {limit // 2**20} MiB; split it")

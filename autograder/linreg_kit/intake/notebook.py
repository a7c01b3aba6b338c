"""Reads the cells of a notebook or script. Outputs are skipped without being decoded."""

import codecs
import json
import re
from contextlib import suppress
from dataclasses import dataclass, field

import msgspec

from ..errors import Unreadable
from ..wire import Cell
from .entries import to_text

MAX_CELLS = 10_000
MAX_CODE_CHARACTERS = 2_000_000
_MAX_SOURCE_BYTES = 2 * MAX_CODE_CHARACTERS
_TOO_MUCH_CODE = f"it has more than the limit of {MAX_CODE_CHARACTERS:,} characters of code"
# Python's json module would take NaN and half an emoji, as Jupyter does, but it holds every saved
# output in memory, at many times its size. So these are blanked for a stricter parser.
_BLANKED = {
    rb"NaN(?=,?\r?\n)": b"0",
    rb"Infinity(?=,?\r?\n)": b"0",
    rb"\\u(?<!\\\\u)(?i:d[89ab]\w\w(?!\\ud[c-f])|(?<!\\ud[89ab]\w\w\\u)d[c-f]\w\w)": rb"\\ufffd",
}
_PASTED_PICTURE = re.compile(rb";base64,[\w+/=]{200,}")
# Colab's scripts turn a whole `%%time` cell into comments.
_COMMENTED_CELL = re.compile(r"(?m)^# %%(?:time|capture)\b.*((?:\n#.*)+)")
_NOT_JSON = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)
_OPENS_AN_OBJECT = re.compile(rb'\s*\{\s*("|$)')
_OTHER_FILES = {
    rb"%PDF": "a PDF, not a notebook",
    rb"PK[\3\5]": "a damaged zip, or an office document",
    rb"\x89PNG|\xff\xd8\xff": "a picture, not a notebook",
    rb"\s*<": "a web page, not a notebook",
    rb"7z\xbc\xaf": "a 7z archive, and only zips are opened",
    rb"Rar!\x1a": "a RAR archive, and only zips are opened",
    rb"(?s).{257}ustar": "a tar archive, and only zips are opened",
    rb"\x1f\x8b": "a gzip archive (.tar.gz or .gz), and only zips are opened",
    rb"BZh\d1AY|\xfd7zXZ|\(\xb5/\xfd": "a compressed tar archive, and only zips are opened",
}
_SOURCE = msgspec.json.Decoder(str | list[str] | None)


class _Cell(msgspec.Struct):
    cell_type: str
    source: msgspec.Raw = msgspec.Raw(b'""')
    # Where versions 2 and 3 of the format keep a cell's code.
    input: msgspec.Raw = msgspec.Raw()
    outputs: msgspec.Raw = msgspec.Raw(b"[]")


class _Shown(msgspec.Struct, rename={"text": "text/plain"}):
    text: str | list[str] = ""


class _Output(msgspec.Struct):
    data: _Shown = msgspec.field(default_factory=_Shown)
    text: str | list[str] = ""


class _Worksheet(msgspec.Struct):
    cells: list[_Cell] | None = None


class _Notebook(_Worksheet):
    worksheets: tuple[_Worksheet, ...] = ()
    metadata: msgspec.Raw = msgspec.Raw(b"{}")


class _Mark(msgspec.Struct):
    course: str = ""


class _Metadata(msgspec.Struct):
    linreg_kit: _Mark = msgspec.field(default_factory=_Mark)


@dataclass(frozen=True)
class Notebook:
    code: list[Cell]
    prose: list[Cell]
    # The saved plain-text output of each cell that calls the checker.
    saved_checks: list[str] = field(default_factory=list)
    # The course that it was released from, if it still says.
    course: str = ""


def read_notebook(name: str, data: bytes) -> Notebook:
    for signature, kind in _OTHER_FILES.items():
        if re.match(signature, data):
            raise Unreadable(f"it is {kind}")
    # Text can take four times the memory of its bytes, so a UTF-8 file stays as it is.
    is_utf8 = json.detect_encoding(data).startswith("utf-8")
    content = data.removeprefix(codecs.BOM_UTF8) if is_utf8 else to_text(data).encode()
    try:
        is_json = _OPENS_AN_OBJECT.match(content)
        notebook = _from_json(content) if is_json else _from_script(name, content)
    except _NOT_JSON as error:
        if "truncated" in str(error):
            raise Unreadable("the file ends early, as after a broken upload") from None
        raise Unreadable(f"the notebook is damaged ({error})") from None
    if sum(len(cell.source) for cell in notebook.code) > MAX_CODE_CHARACTERS:
        raise Unreadable(_TOO_MUCH_CODE)
    return notebook


def _from_script(name: str, content: bytes) -> Notebook:
    text = _with_plain_line_ends(to_text(content[:_MAX_SOURCE_BYTES]))
    if not text.strip():
        raise Unreadable("the file is empty")
    if not (re.search(r"(?i)\.py\b", name) or re.search(r"(?m)^def \w+\(", text)):
        raise Unreadable("it is not a notebook or a Python script")
    if len(content) > _MAX_SOURCE_BYTES:
        raise Unreadable(_TOO_MUCH_CODE)
    if re.search(r"(?m)^app = \w+\.App\(", text) and re.search(r"(?m)^import marimo\b", text):
        raise Unreadable("it is a marimo notebook; convert it with `marimo export ipynb`")
    code = _COMMENTED_CELL.sub(lambda cell: re.sub(r"\n# ?", "\n", cell[1]), text)
    return Notebook([Cell(0, code)], [])


def _from_json(content: bytes) -> Notebook:
    for pattern, blank in _BLANKED.items():
        content = re.sub(pattern, blank, content)
    parsed = msgspec.json.decode(content, type=_Notebook)
    if parsed.cells is None and not parsed.worksheets:
        raise Unreadable("it is JSON, but not a notebook")
    cells = [cell for sheet in (parsed, *parsed.worksheets) for cell in sheet.cells or ()]
    if len(cells) > MAX_CELLS:
        raise Unreadable(f"it has more than the limit of {MAX_CELLS:,} cells")
    notebook = Notebook([], [], course=_course(parsed.metadata))
    for number, cell in enumerate(cells, 1):
        source, is_code = _source(cell, is_old=parsed.cells is None), cell.cell_type == "code"
        (notebook.code if is_code else notebook.prose).append(Cell(number, source))
        if is_code and "grader.check" in source:
            with suppress(*_NOT_JSON):
                for output in msgspec.json.decode(cell.outputs, type=list[_Output]):
                    notebook.saved_checks.append("".join(output.data.text or output.text))
    return notebook


def _course(metadata: msgspec.Raw) -> str:
    try:
        return msgspec.json.decode(metadata, type=_Metadata).linreg_kit.course
    except _NOT_JSON:
        return ""


def _source(cell: _Cell, is_old: bool) -> str:
    is_code, raw = cell.cell_type == "code", cell.input or cell.source
    kept = raw if is_code else _PASTED_PICTURE.sub(b";base64,", raw)
    if len(kept) > _MAX_SOURCE_BYTES:
        if is_code:
            raise Unreadable(_TOO_MUCH_CODE)
        return "[This cell is too long to show.]"
    lines = _SOURCE.decode(to_text(bytes(kept))) or ""
    # Formats 2 and 3 may store lines without their ends. This is nbformat's test for it.
    if is_old and isinstance(lines, list) and lines and not lines[0].endswith(("\n", "\r")):
        lines = "\n".join(lines)
    return _with_plain_line_ends("".join(lines))


def _with_plain_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")

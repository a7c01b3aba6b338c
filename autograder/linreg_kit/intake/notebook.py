"""Reads the cells of a notebook or script. Outputs are skipped without being decoded."""

import codecs
import re
from contextlib import suppress
from dataclasses import dataclass, field

import msgspec

from ..errors import Unreadable
from ..wire import Cell
from .entries import to_text

MAX_CELLS = 10_000
MAX_CODE_CHARACTERS = 2_000_000
_NOT_JSON_NUMBER = re.compile(rb"(?m)(NaN|-?Infinity)(?=,?\r?$)")
_HALF_A_CHARACTER = re.compile(
    rb"\\u[dD](?i:[89ab]\w\w(?!\\ud[c-f])|(?<!\\ud[89ab]\w\w\\ud)[c-f]\w\w)"
)
# Colab's scripts turn a whole `%%time` cell into comments.
_COMMENTED_CELL = re.compile(r"(?m)^# %%(?:time|capture)\b.*((?:\n#.*)+)")
_NOT_JSON = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)
_OPENS_AN_OBJECT = re.compile(rb'\s*\{\s*("|$)')
_SIGNATURES = {
    b"%PDF": "it is a PDF, not a notebook",
    b"PK": "it is a damaged zip, or an office document",
    b"\x89PNG": "it is a picture, not a notebook",
    b"\xff\xd8\xff": "it is a picture, not a notebook",
    b"<": "it is a web page, not a notebook",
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
    try:
        # Most files are clean, and as bytes their saved pictures need no memory of their own.
        notebook = _from_json(data)
    except _NOT_JSON:
        notebook = _from_other_forms(name, data)
    if sum(len(cell.source) for cell in notebook.code) > MAX_CODE_CHARACTERS:
        raise Unreadable(
            f"it has more than the limit of {MAX_CODE_CHARACTERS:,} characters of code"
        )
    return notebook


def _from_other_forms(name: str, data: bytes) -> Notebook:
    for signature, cause in _SIGNATURES.items():
        if data[:100].lstrip().startswith(signature):
            raise Unreadable(cause)
    # Text can take four times the memory of its bytes, so it is made only where needed.
    data = data.removeprefix(codecs.BOM_UTF8)
    if not _OPENS_AN_OBJECT.match(data):
        text = to_text(data)
        if not text or text.isspace():
            raise Unreadable("the file is empty")
        data = text.encode()
        if not _OPENS_AN_OBJECT.match(data):
            return _from_script(name, _with_plain_line_ends(text))
    # Saved outputs can hold NaN or half an emoji, which Jupyter accepts and JSON does not.
    data = _HALF_A_CHARACTER.sub(rb"\\ufffd", _NOT_JSON_NUMBER.sub(b"null", data))
    try:
        return _from_json(data)
    except _NOT_JSON as error:
        if "truncated" in str(error):
            raise Unreadable("the file ends early, as after a broken upload") from None
    try:
        return _from_json(to_text(data).encode())
    except _NOT_JSON as error:
        raise Unreadable(f"the notebook is damaged ({error})") from None


def _from_script(name: str, text: str) -> Notebook:
    if not (re.search(r"(?i)\.py\b", name) or re.search(r"(?m)^def \w+\(", text)):
        raise Unreadable("it is not a notebook or a Python script")
    code = _COMMENTED_CELL.sub(lambda cell: re.sub(r"\n# ?", "\n", cell[1]), text)
    return Notebook([Cell(0, code)], [])


def _from_json(content: bytes) -> Notebook:
    parsed = msgspec.json.decode(content, type=_Notebook)
    if parsed.cells is None and not parsed.worksheets:
        raise Unreadable("it is JSON, but not a notebook")
    cells = [cell for sheet in (parsed, *parsed.worksheets) for cell in sheet.cells or ()]
    if len(cells) > MAX_CELLS:
        raise Unreadable(f"it has more than the limit of {MAX_CELLS:,} cells")
    course = ""
    with suppress(*_NOT_JSON):
        course = msgspec.json.decode(parsed.metadata, type=_Metadata).linreg_kit.course
    notebook = Notebook([], [], course=course)
    for number, cell in enumerate(cells, 1):
        raw, is_code = cell.input or cell.source, cell.cell_type == "code"
        # Prose this long is a pasted picture. Code this long is refused by the caller.
        if len(raw) > 2 * MAX_CODE_CHARACTERS:
            source = " " * is_code * (MAX_CODE_CHARACTERS + 1)
        else:
            source = "".join(_SOURCE.decode(raw) or "")
        kept = notebook.code if is_code else notebook.prose
        kept.append(Cell(number, _with_plain_line_ends(source)))
        if is_code and "grader.check" in source:
            with suppress(*_NOT_JSON):
                for output in msgspec.json.decode(cell.outputs, type=list[_Output]):
                    notebook.saved_checks.append("".join(output.data.text or output.text))
    return notebook


def _with_plain_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")

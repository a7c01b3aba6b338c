"""Splits a notebook's code into top-level statements, and finds those that bind a name."""

import ast
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

from IPython.core.inputtransformer2 import TransformerManager

from ..wire import Cell

# Cell magics that run their body as ordinary code in the notebook's namespace.
TRANSPARENT_MAGICS = ("time", "capture", "prun")
# How many unindented lines of a string or bracket are tried, in a cell that has a syntax error.
MAX_CONTINUATION = 200

_STARTS_BLOCK = re.compile(r"(?!(else|elif|except|finally)\b)[^\s#)\]}]")
_DEFINES = re.compile(r"(?m)^\s*(?:def|Def|class)\s+(\w+)|^(\w+)\s*=\s*lambda\b")
_TIMED = re.compile(r"(?m)(^[ \t]*|= *)%time +")
_WORTH_PARSING = re.compile(
    r"""=|\b([Dd]ef|class|import|as|append|extend|update)\b|'''|\"\"\"|[(\[{]\s*$"""
)
_UNFINISHED = re.compile(r"never closed|unterminated triple|EOF")
# Every word that a cell could be binding: all but those that are only called or quoted.
_MAY_BIND = re.compile(
    r"""(?i:def|class)\s+(\w+)|import\s*(\*)|(?<![\w."])(\w+)\b(?![("]|\.(?!append|extend|update)\w+\()"""
)


class Kind(IntEnum):
    """How a statement binds a name, in the order in which bindings are preferred."""

    DEFINITION = 0
    IMPORT = 1
    NESTED_IMPORT = 2
    BROKEN = 3
    DATA = 4
    STUB = 5


@dataclass(eq=False)
class Statement:
    cell: Cell
    # Where it stands in the notebook: the cell's number, then the order within the cell.
    position: tuple[int, int]
    lines: tuple[int, int]
    node: ast.stmt | SyntaxError

    @property
    def source(self) -> str:
        return "\n".join(self.cell.source.split("\n")[self.lines[0] - 1 : self.lines[1]])

    @property
    def parameters(self) -> list[str]:
        nodes = ast.walk(self.node) if isinstance(self.node, ast.AST) else ()
        found = next((node for node in nodes if isinstance(node, ast.arguments)), None)
        return [argument.arg for argument in found.posonlyargs + found.args] if found else []

    @cached_property
    def binds(self) -> dict[str, Kind]:
        if isinstance(self.node, SyntaxError):
            return {a or b: Kind.BROKEN for a, b in _DEFINES.findall(self.source)}
        # Where a statement binds a name in several ways, the preferred kind is written last.
        return dict(sorted(_bindings(self.node, nested=False), key=lambda pair: -pair[1]))


Binder = tuple[Kind, Statement]


def file_name(cell: Cell) -> str:
    return f"cell {cell.number}" if cell.number else "script"


class Program:
    """A cell is parsed only when a name that it may bind is asked for."""

    def __init__(self, cells: Sequence[Cell]) -> None:
        self.cells = cells
        self._statements: dict[int, list[Statement]] = {}
        self._may_bind: dict[int, set[str]] = {}
        self._binders: dict[str, list[Binder]] = {}

    def binders(self, name: str) -> list[Binder]:
        """Return the statements that bind `name`, in notebook order. `*` finds star imports."""
        if name not in self._binders:
            self._binders[name] = []
            for cell in self.cells:
                if (name in cell.source or not name.isascii()) and name in self._words(cell):
                    found = [s for s in self._parsed(cell) if name in s.binds]
                    self._binders[name] += [(self._kind(s, name), s) for s in found]
        return self._binders[name]

    def answers(self, name: str) -> list[Statement]:
        """Return what may be the student's answer, best first: the last definition they wrote."""
        own = [
            pair
            for pair in reversed(self.binders(name))
            if pair[0] not in (Kind.IMPORT, Kind.NESTED_IMPORT)
        ]
        return [statement for _, statement in sorted(own, key=lambda pair: pair[0])]

    def _kind(self, statement: Statement, name: str) -> Kind:
        """`predict = my_predict` is a definition if `my_predict` is one."""
        node = statement.node
        if isinstance(node, ast.Assign) and isinstance(node.value, ast.Name):
            kinds = [kind for kind, _ in self.binders(node.value.id)]
            if node.value.id != name and Kind.DEFINITION in kinds:
                return Kind.DEFINITION
        return statement.binds[name]

    def _words(self, cell: Cell) -> set[str]:
        if cell.number not in self._may_bind:
            # A script's `%%time` cells are strings, whose line breaks are spelt out.
            source = unicodedata.normalize("NFKC", cell.source.replace("\\n", " "))
            self._may_bind[cell.number] = set(map("".join, _MAY_BIND.findall(source)))
        return self._may_bind[cell.number]

    def _parsed(self, cell: Cell) -> list[Statement]:
        if cell.number not in self._statements:
            self._statements[cell.number] = [
                Statement(cell, (cell.number, order), lines, node)
                for order, (lines, node) in enumerate(_pieces(cell.source, 0, file_name(cell)))
            ]
        return self._statements[cell.number]


Piece = tuple[tuple[int, int], ast.stmt | SyntaxError]


def _parse(source: str, skipped_lines: int, file: str) -> list[ast.stmt] | SyntaxError:
    try:
        body = ast.parse("\n" * skipped_lines + source, file).body
    except SyntaxError as error:
        return error
    except (ValueError, RecursionError, MemoryError) as error:
        return SyntaxError(str(error) or "too deeply nested", (file, skipped_lines + 1, 1, ""))
    for node in body:
        if isinstance(node, ast.Return):
            text = source.split("\n")[node.lineno - skipped_lines - 1]
            return SyntaxError("'return' outside function", (file, node.lineno, 1, text))
    return body


def _pieces(source: str, skipped_lines: int, file: str) -> Iterator[Piece]:
    body = _parse(source, skipped_lines, file)
    if isinstance(body, SyntaxError):
        blank = re.match(r"(?:[ \t]*\n)*", source)[0]  # type: ignore[index]
        skipped_lines += blank.count("\n")
        source = _without_magics(source[len(blank) :])
        body = _parse(source, skipped_lines, file)
    if isinstance(body, SyntaxError):
        yield from _salvage(source, skipped_lines, file)
    else:
        yield from _split(body, file)


def _without_magics(source: str) -> str:
    try:
        return str(TransformerManager().transform_cell(_TIMED.sub(r"\1", source)))
    except Exception:
        # IPython gives up on some broken code. The syntax error is then reported as it stands.
        return source


def _split(body: list[ast.stmt], file: str) -> Iterator[Piece]:
    for node in body:
        first = min(n.lineno for n in (node, *getattr(node, "decorator_list", ())))
        lines = first, node.end_lineno or first
        match node:
            case ast.Expr(
                ast.Call(
                    ast.Attribute(attr="run_cell_magic"),
                    [ast.Constant(magic), _, ast.Constant(str(inner))],
                )
            ):
                yield from _pieces(inner, first, file) if magic in TRANSPARENT_MAGICS else ()
            # One statement per name, so that a missing package does not take the others with it.
            case ast.Import(names):
                yield from ((lines, ast.copy_location(ast.Import([n]), node)) for n in names)
            case ast.ImportFrom(module, names, level):
                for one in names:
                    yield lines, ast.copy_location(ast.ImportFrom(module, [one], level), node)
            case _:
                yield lines, node


def _salvage(source: str, skipped_lines: int, file: str) -> Iterator[Piece]:
    """Parse block by block, so that a syntax error costs only the block that it is in."""
    lines = source.split("\n")
    starts, last_def = [0], None
    for number, line in enumerate(lines):
        if number and _STARTS_BLOCK.match(line) and not lines[number - 1].startswith("@"):
            starts.append(number)
        if line.startswith(("def ", "class ")):
            last_def = len(starts)
        elif last_def and re.match(r"\s*return\b", line):
            # A function whose indentation slipped still reaches as far as its `return`.
            del starts[last_def:]
    starts.append(len(lines))
    index = 0
    while index < len(starts) - 1:
        start, reached = starts[index], index + 1
        block = "\n".join(lines[start : starts[reached]])
        # Pasted output can run to thousands of lines, none of which binds a name.
        if not _WORTH_PARSING.search(block):
            index = reached
            continue
        result = _parse(block, skipped_lines + start, file)
        attempt = result
        for end in range(index + 2, min(len(starts), index + MAX_CONTINUATION)):
            if not (isinstance(attempt, SyntaxError) and _UNFINISHED.search(attempt.msg)):
                break
            attempt = _parse("\n".join(lines[start : starts[end]]), skipped_lines + start, file)
            if not isinstance(attempt, SyntaxError):
                result, reached = attempt, end
        if isinstance(result, SyntaxError):
            yield (skipped_lines + start + 1, skipped_lines + starts[reached]), result
        else:
            yield from _split(result, file)
        index = reached


def _bindings(node: ast.AST, nested: bool) -> Iterator[tuple[str, Kind]]:
    match node:
        case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
            yield name, Kind.STUB if _is_stub(node.body) else Kind.DEFINITION
        case ast.Import(names) | ast.ImportFrom(names=names):
            for alias in names:
                bound = alias.asname or alias.name.partition(".")[0]
                yield bound, Kind.NESTED_IMPORT if nested else Kind.IMPORT
        case ast.Assign([ast.Name(name), *_], ast.Lambda()) | ast.AnnAssign(
            ast.Name(name), value=ast.Lambda()
        ):
            yield name, Kind.DEFINITION
        # Filling in a table, as in `T["k"] = 2` or `T.append(2)`, is part of defining it.
        case (
            ast.Name(name, ast.Store())
            | ast.Subscript(ast.Name(name), ctx=ast.Store())
            | ast.Attribute(ast.Name(name), ctx=ast.Store())
            | ast.Expr(ast.Call(ast.Attribute(ast.Name(name), "append" | "extend" | "update")))
        ):
            yield name, Kind.DATA
        case _:
            for child in ast.iter_child_nodes(node):
                # Of the expressions, only assignment targets bind, so the rest are not walked.
                if not isinstance(child, ast.expr) or type(getattr(child, "ctx", 0)) is ast.Store:
                    yield from _bindings(child, nested=True)


def _is_stub(body: list[ast.stmt]) -> bool:
    for node in body:
        match node:
            case ast.Pass() | ast.Expr(ast.Constant()):
                pass
            case ast.Raise(
                ast.Name("NotImplementedError") | ast.Call(ast.Name("NotImplementedError"))
            ):
                pass
            case _:
                return False
    return True

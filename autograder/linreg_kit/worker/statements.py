"""Splits a cell into its top-level statements, as far as they parse."""

import ast
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from ..checks.failure import Error, Line, Reason, printable
from ..wire import Cell, Position

# How many unindented lines of a string or bracket are tried, in a cell that has a syntax error.
MAX_CONTINUATION = 200
DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
IMPORTS = (ast.Import, ast.ImportFrom)
_MAY_BE_SLOW = (ast.Call, ast.For, ast.While, ast.comprehension)

# A line that needs IPython: a magic, a shell command, help, a pasted prompt or an indented cell.
IPYTHON_SYNTAX = re.compile(r"(?m)^[ \t]*([%!?]|>>>|In \[)|= *[%!]|\w\?+$|\A\s*?[ \t]\S")
# These run their body as ordinary code. Without the first line, its statements keep their places.
_TRANSPARENT_MAGIC = re.compile(r"\A(\s*)%%(time|capture|prun)\b.*")
_STARTS_BLOCK = re.compile(r"(?!(else|elif|except|finally)\b)[^\s#)\]}]")
_DEFINES = re.compile(r"(?m)^\s*(?:def|Def|class)\s+(\w+)|^(\w+)\s*=")
# Pasted output can run to thousands of lines, none of which binds a name.
_WORTH_PARSING = re.compile(r"""=|\b([Dd]ef|class|import)\b|'''|\"\"\"|[(\[{]\s*$""")
_WAITS = re.compile(r"if\b.*\bready\(")
_UNFINISHED = re.compile(r"never closed|unterminated triple|EOF")


@dataclass(frozen=True, eq=False)
class Statement:
    cell: Cell
    lines: tuple[int, int]
    text: str
    node: ast.stmt | Error

    @property
    def position(self) -> Position:
        return self.cell.number, self.lines[0], getattr(self.node, "col_offset", 0)

    @cached_property
    def binds(self) -> set[str]:
        """The names that it sets or changes. `*` stands for a star import's."""
        if isinstance(self.node, Error):
            return {defined or assigned for defined, assigned in _DEFINES.findall(self.text)}
        return set(_bound_names(self.node))

    @property
    def is_empty_function(self) -> bool:
        return isinstance(self.node, ast.FunctionDef) and all(map(_does_nothing, self.node.body))

    @property
    def imports(self) -> bool:
        return any(isinstance(node, IMPORTS) for node in (self.node, *_parts(self.node)))

    @property
    def waits_for_an_answer(self) -> bool:
        return bool(_WAITS.match(self.text))

    @property
    def loop_variables(self) -> set[str]:
        return set(_bound_names(self.node.target)) if isinstance(self.node, ast.For) else set()

    @cached_property
    def sets_an_attribute(self) -> bool:
        nodes = ast.walk(self.node) if isinstance(self.node, ast.AST) else ()
        return "setattr" in self.text or any(
            isinstance(node, ast.Attribute) and not isinstance(node.ctx, ast.Load) for node in nodes
        )

    def is_dispensable(self, wanted: set[str]) -> bool:
        """Say whether it may be slow, and defines nothing, and sets none of the `wanted` names."""
        nodes = list(ast.walk(self.node)) if isinstance(self.node, ast.AST) else []
        if self.binds & wanted or any(isinstance(node, DEFINITIONS + IMPORTS) for node in nodes):
            return False
        return any(isinstance(node, _MAY_BE_SLOW) for node in nodes)

    def parts(self) -> Iterator["Statement"]:
        """Yield the imports, definitions and constants inside it, each able to run alone."""
        for node in _parts(self.node):
            yield Statement(self.cell, _lines(node), "", node)


def split(cell: Cell) -> tuple[list[Statement], Error | None]:
    """Return the statements, and the syntax error that keeps the cell from running, if any."""
    source = _TRANSPARENT_MAGIC.sub(r"\1", cell.source)
    body = _parse(source, cell)
    if isinstance(body, Error) and IPYTHON_SYNTAX.search(source):
        source = _as_python(source)
        body = _parse(source, cell)
    lines = source.split("\n")
    pieces = _blocks(lines, cell) if isinstance(body, Error) else ((_lines(n), n) for n in body)
    statements = [
        Statement(cell, (first, last), "\n".join(lines[first - 1 : last]), node)
        for (first, last), node in pieces
    ]
    return statements, body if isinstance(body, Error) else None


def read_by_functions(statements: Iterable[Statement]) -> set[str]:
    """Return the names that these statements' functions read and do not set for themselves."""
    names: set[str] = set()
    for node in (statement.node for statement in statements):
        for function in ast.walk(node) if isinstance(node, ast.AST) else ():
            if isinstance(function, (ast.FunctionDef, ast.Lambda)):
                inside = list(ast.walk(function))
                own = {n.arg for n in inside if isinstance(n, ast.arg)}
                used = [n for n in inside if isinstance(n, ast.Name)]
                own |= {n.id for n in used if isinstance(n.ctx, ast.Store)}
                names |= {n.id for n in used} - own
    return names


def syntax_error(error: SyntaxError, cell: Cell, skipped_lines: int = 0) -> Error:
    line = Line(cell.label, skipped_lines + (error.lineno or 1), printable(error.text or ""))
    return Error(Reason.SYNTAX, message=printable(error.msg), lines=(line,))


def _parse(source: str, cell: Cell, skipped_lines: int = 0) -> list[ast.stmt] | Error:
    try:
        module = ast.parse(source)
    except SyntaxError as error:
        return syntax_error(error, cell, skipped_lines)
    except (ValueError, RecursionError, MemoryError) as error:
        return syntax_error(SyntaxError(str(error) or "too deeply nested"), cell, skipped_lines)
    return (ast.increment_lineno(module, skipped_lines) if skipped_lines else module).body


def _as_python(source: str) -> str:
    from IPython.core.inputtransformer2 import TransformerManager

    # IPython drops leading blank lines, which would shift every line number.
    body = re.sub(r"\A(?:[ \t]*\n)+", "", source)
    blank_lines = source.count("\n") - body.count("\n")
    # As on Colab, whose IPython takes the first line's indent off every line that has it.
    indent = body[: len(body) - len(body.lstrip(" \t"))]
    body = re.sub(f"(?m)^{indent}", "", body)
    try:
        return "\n" * blank_lines + str(TransformerManager().transform_cell(body))
    except Exception:
        # It gives up on some broken code. The syntax error is then reported as it stands.
        return source


def _lines(node: ast.stmt) -> tuple[int, int]:
    first = min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))
    return first, node.end_lineno or first


def _blocks(lines: list[str], cell: Cell) -> Iterator[tuple[tuple[int, int], ast.stmt | Error]]:
    """Parse block by block, so that a syntax error costs only the block that it is in."""
    starts, index = _block_starts(lines), 0

    def parsed(end: int) -> list[ast.stmt] | Error:
        return _parse("\n".join(lines[starts[index] : starts[end]]), cell, starts[index])

    while index < len(starts) - 1:
        reached = index + 1
        if _WORTH_PARSING.search("\n".join(lines[starts[index] : starts[reached]])):
            result = attempt = parsed(reached)
            for end in range(index + 2, min(len(starts), index + MAX_CONTINUATION)):
                if not (isinstance(attempt, Error) and _UNFINISHED.search(attempt.message)):
                    break
                if not isinstance(attempt := parsed(end), Error):
                    result, reached = attempt, end
            if isinstance(result, Error):
                yield (starts[index] + 1, starts[reached]), result
            else:
                yield from ((_lines(node), node) for node in result)
        index = reached


def _block_starts(lines: list[str]) -> list[int]:
    starts, open_function = [0], None
    for number, line in enumerate(lines):
        if number and _STARTS_BLOCK.match(line) and not lines[number - 1].startswith("@"):
            starts.append(number)
        if line.startswith(("def ", "class ")):
            open_function = len(starts)
        elif open_function and re.match(r"\s*return\b", line):
            # A function whose indentation slipped still reaches as far as its `return`.
            del starts[open_function:]
    return [*starts, len(lines)]


def _bound_names(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
            yield name
        case ast.alias(name, asname):
            yield asname or name.partition(".")[0]
        case ast.Name(name, ast.Store() | ast.Del()):
            yield name
        # Filling in a table, as in `T["k"] = 2` or `T.append(2)`, is part of making it.
        case (
            ast.Subscript(table, ctx=ast.Store())
            | ast.Attribute(table, ctx=ast.Store())
            | ast.Expr(ast.Call(ast.Attribute(table, "append" | "extend" | "update")))
        ):
            yield from [part.id for part in ast.walk(table) if isinstance(part, ast.Name)][:1]
        case ast.comprehension():
            return
        case _:
            for child in ast.iter_child_nodes(node):
                yield from _bound_names(child)


def _parts(node: ast.AST | Error) -> Iterator[ast.stmt]:
    match node:
        case ast.FunctionDef() | ast.ClassDef() | ast.Assign(value=ast.Constant() | ast.Lambda()):
            yield node
        # One statement for each name, so that a missing package does not take the others with it.
        case ast.Import(names):
            yield from (ast.copy_location(ast.Import([name]), node) for name in names)
        case ast.ImportFrom(module, names, level):
            yield from (ast.copy_location(ast.ImportFrom(module, [n], level), node) for n in names)
        case ast.If(body=body) | ast.Try(body=body) | ast.With(body=body):
            for inner in body:
                yield from _parts(inner)


def _does_nothing(node: ast.stmt) -> bool:
    match node:
        case ast.Pass() | ast.Expr(ast.Constant()):
            return True
        case ast.Raise(ast.Name(name) | ast.Call(ast.Name(name))):
            return name == "NotImplementedError"
    return False

"""Searches a student release for answers, hidden cases and model answers."""

import ast
import re
from collections.abc import Iterator

from ..course.folder import Course
from ..course.trees import Files
from ..errors import KitError

# Finds these whatever a lesson's author forgot to mark.
_PRIVATE_TEXT = {
    "a hidden test case": r"hidden=True",
    "the reference": r"importreference|fromreferenceimport",
    "a model answer or rubric": r"\*\*(Modelanswer|Rubric)",
}


def _squeezed(text: str) -> str:
    """Drop layout, including the line breaks between a notebook's JSON strings."""
    return re.sub(r'\\n",\s*"|\\n|\s', "", text)


def refuse_leaks(course: Course, release: Files) -> None:
    patterns = list(_PRIVATE_TEXT.items())
    for name in course.settings.questions:
        function = course.reference.functions[name]
        patterns += [(f"part of the answer to `{name}`", p) for p in _formulas(function)]
    for file, content in release.items():
        text = _squeezed(content.decode("utf-8", "replace"))
        for what, pattern in patterns:
            if found := re.search(pattern, text):
                raise KitError(f"{what} would reach students in assignment/{file}: {found[0]}")
        for name in course.settings.questions:
            if text.count(f"def{name}(") > (file == course.settings.notebook):
                raise KitError(
                    f"an answer to `{name}` would reach students in assignment/{file}, which "
                    "defines it outside its stub."
                )


def _formulas(function: ast.FunctionDef) -> Iterator[str]:
    """Yield a pattern for each telling expression, which also matches it with variables renamed."""
    variables = {n.arg for n in ast.walk(function) if isinstance(n, ast.arg)}
    variables |= {
        n.id for n in ast.walk(function) if isinstance(n, ast.Name) and type(n.ctx) is ast.Store
    }
    pending = [
        node.value
        for node in ast.walk(function)
        if isinstance(node, (ast.Assign, ast.Return, ast.Expr)) and node.value
    ]
    while pending:
        match expression := pending.pop():
            case ast.Tuple(parts) | ast.Call(ast.Name("float"), parts):
                pending += parts
                continue
        calls = sum(isinstance(n, (ast.Call, ast.MatMult)) for n in ast.walk(expression))
        operators = sum(isinstance(n, ast.BinOp) for n in ast.walk(expression))
        if calls + operators >= 2:
            tokens = re.findall(r"\w+|\S", ast.unparse(expression))
            # Bare arithmetic would match almost anything if its names were free.
            free = variables if calls else set()
            yield "".join(
                (r"\w+" if position else r"\w") if token in free else re.escape(token)
                for position, token in enumerate(tokens)
            )

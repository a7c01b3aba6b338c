"""Cuts solutions/reference.py into what may be handed out: stubs, and the source of helpers."""

import ast
import copy
from functools import lru_cache
from pathlib import Path

from ..errors import KitError

Names = tuple[str, ...]


class Reference:
    def __init__(self, path: Path) -> None:
        try:
            self.source = path.read_text(encoding="utf-8-sig")
            self._body = ast.parse(self.source).body
        except (SyntaxError, UnicodeError) as error:
            raise KitError(f"{path} cannot be read as Python: {error}") from None
        self.functions = {n.name: n for n in self._body if isinstance(n, ast.FunctionDef)}
        self.provided: tuple[str, ...] = next(
            (ast.literal_eval(n.value) for n in self._body if "PROVIDED" in _binds(n)),  # type: ignore[attr-defined]
            (),
        )

    def stub(self, name: str) -> str:
        """Keep the signature and docstring only, so no marker has to be remembered."""
        function = self.functions[name]
        docstring = function.body[0] if ast.get_docstring(function) else None
        lines = [_signature(function)]
        lines += [f"    {ast.get_source_segment(self.source, docstring)}"] if docstring else []
        return "\n".join([*lines, f'    raise NotImplementedError("{name} is not written yet")'])

    def function(self, name: str) -> str:
        """Return a function as a student would write it, without type annotations."""
        function = self.functions[name]
        first, last = function.body[0], function.body[-1]
        if first.lineno == function.lineno:
            return ast.unparse(_unannotated(function))
        body = self.source.split("\n")[first.lineno - 1 : last.end_lineno]
        return "\n".join([_signature(function), *body])

    @lru_cache(maxsize=256)  # noqa: B019
    def with_needs(self, names: Names, skip: Names = ()) -> str:
        """Return source for `names` and all that they use, except `skip` and what only it uses."""
        wanted, seen = list(names), set(skip)
        kept: set[ast.stmt] = set()
        while wanted:
            name = wanted.pop()
            for node in self._body if name not in seen else ():
                if name in _binds(node):
                    kept.add(node)
                    bare = _unannotated(node) if isinstance(node, ast.FunctionDef) else node
                    wanted += [n.id for n in ast.walk(bare) if isinstance(n, ast.Name)]
            seen.add(name)
        return "\n\n\n".join(
            self.function(node.name) if isinstance(node, ast.FunctionDef) else ast.unparse(node)
            for node in self._body
            if node in kept
        )


def _binds(node: ast.stmt) -> list[str]:
    if isinstance(node, (ast.FunctionDef, ast.ClassDef)):
        return [node.name]
    if isinstance(node, (ast.Import, ast.ImportFrom)):
        return [alias.asname or alias.name.partition(".")[0] for alias in node.names]
    return [n.id for n in ast.walk(node) if isinstance(n, ast.Name) and type(n.ctx) is ast.Store]


def _unannotated(function: ast.FunctionDef) -> ast.FunctionDef:
    bare = copy.deepcopy(function)
    bare.returns = None
    for node in ast.walk(bare.args):
        if isinstance(node, ast.arg):
            node.annotation = None
    return bare


def _signature(function: ast.FunctionDef) -> str:
    return f"def {function.name}({ast.unparse(_unannotated(function).args)}):"

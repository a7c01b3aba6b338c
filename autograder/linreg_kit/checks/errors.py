"""Explains a call that gave no result."""

import re

from .failure import Error, Reason
from .spec import Mistake, Spec

# Reasons that need no example: (diagnosis, message).
_ABOUT_THE_ANSWER = {
    Reason.NOT_WRITTEN: ("not-written", "`{name}` is not written yet, or no longer has that name."),
    Reason.NOT_DEFINED: (
        "not-written",
        "`{name}` is not defined. Run its cell, fix any error that it shows, and keep the name.",
    ),
    Reason.REPLACED: (
        "name-replaced",
        "The name `{name}` no longer refers to your function: a later import or assignment took "
        "it. Run the cell that defines it again.",
    ),
    Reason.MARKDOWN: (
        "markdown-cell",
        "`{name}` was not scored because it is in a Markdown cell ({line.file}), which does not "
        "run. Change the cell's type to Code.",
    ),
    Reason.SYNTAX: (
        "syntax-error",
        "`{name}` cannot run because of a syntax error at {line.place}: {error.message}."
        "\n    {line.code}",
    ),
}

_TOO_SLOW = (
    "time-limit",
    "was stopped at the time limit of {:g} seconds",
    "Look for a loop that never ends, or a wait.",
)
_TOO_LARGE = "Look for a list that grows without end, or a huge array."
_NEEDS_NOTHING = "An answer needs no files, threads or other programs."
# Reasons why code was stopped from outside: (diagnosis, what happened at the limit, hint).
STOPS = {
    Reason.TIMEOUT: _TOO_SLOW,
    Reason.WALL_CLOCK: _TOO_SLOW,
    Reason.CRASH: (
        "crash",
        "ended the process it ran in",
        "Look for `os._exit`, or for code that crashes Python itself.",
    ),
    Reason.MEMORY: ("memory-limit", "was stopped at the memory limit of {:g} MB", _TOO_LARGE),
    Reason.THREADS: (
        "resource-limit",
        "was stopped at the limit of {:g} threads or processes",
        _NEEDS_NOTHING,
    ),
    Reason.SCRATCH: (
        "resource-limit",
        "was stopped at the limit of {:g} MB of scratch files",
        _NEEDS_NOTHING,
    ),
}

# (exception, text in its message, diagnosis, hint); the first match is used.
_EXCEPTIONS = [
    ("NotImplementedError", "", "not-written", "It relies on something that is not written yet."),
    ("MemoryError", "", "memory-limit", _TOO_LARGE),
    ("RecursionError", "", "recursion", "It keeps calling itself, directly or through a helper."),
    ("SystemExit", "", "exit", "Use `return` to finish a function; `exit()` ends the program."),
    ("EOFError|StdinNotImplementedError", "", "input", "Nobody can type an `input()` here."),
    (
        "ModuleNotFoundError",
        "",
        "missing-package",
        "It needs the package `{error.missing}`, which the grader cannot import.",
    ),
    ("PermissionError", "", "not-allowed", "Answers cannot use the network or outside files."),
    ("NameError", "", "undefined-name", "Check its spelling, and that it is set before this line."),
    (
        "UnboundLocalError",
        "",
        "undefined-name",
        "That name has no value yet on this path. Is it set only inside a loop or an `if`?",
    ),
    (
        "LinAlgError",
        "square|dimension",
        "matrix-not-square",
        "That routine needs a square matrix. Print the shape of the one you pass.",
    ),
    (
        "LinAlgError",
        "(?i)singular|positive definite",
        "singular-matrix",
        "This example has one best fit, so look at how that matrix is built.",
    ),
    (
        "ValueError|TypeError",
        "unpack",
        "unpacking",
        "The names on the left do not match the number of values on the right.",
    ),
    (
        "ValueError",
        "shape|dimension|mismatch|broadcast",
        "shapes-do-not-fit",
        "Two shapes do not fit. Print each `.shape`, and check that every size comes "
        "from the right axis of the arguments.",
    ),
    (
        "IndexError|AxisError",
        "out of|too many",
        "index-out-of-range",
        "Check that every size and loop range comes from the right axis of the arguments.",
    ),
    ("ZeroDivisionError", "", "division-by-zero", "This input is valid, so check that divisor."),
    (
        "TypeError",
        "ufunc 'bitwise_xor'|for \\^",
        "caret-for-power",
        "In Python a power is `**`, not `^`.",
    ),
    (
        "TypeError",
        "converted to Python scalars",
        "array-for-number",
        "That line needs a single number but has an array. Is a reduction missing?",
    ),
    (
        "TypeError",
        "positional argument|keyword argument",
        "wrong-arguments",
        "Compare the arguments of that call with the function's signature.",
    ),
    (
        "UFuncTypeError",
        "int",
        "integer-array",
        "That array holds integers, so it cannot take decimals. Create it with floats.",
    ),
    (
        "TypeError",
        "builtin_function_or_method|'method'",
        "method-not-called",
        "A method on that line is named but not called. Are its brackets missing?",
    ),
    (
        "TypeError",
        "takes exactly one argument",
        "wrong-arguments",
        "That call takes one value. To pass several as one, put them in a tuple.",
    ),
    ("TypeError", "must derive from", "raise-for-return", "Should that `raise` be a `return`?"),
    (
        "TypeError",
        "not callable",
        "not-callable",
        "Is a `*` missing before a bracket, or was a function's name reused?",
    ),
    (
        "AttributeError",
        "module|numpy",
        "unknown-attribute",
        "Check the spelling of that name, and the type of the value before the dot.",
    ),
    ("RuntimeError", "new thread", "resource-limit", _NEEDS_NOTHING),
    ("OSError", "too large", "resource-limit", _NEEDS_NOTHING),
    (
        "TypeError|AttributeError",
        "NoneType",
        "none-used",
        "A value on that line is `None`. Does a function that you call lack a `return`?",
    ),
]


def what_stopped(error: Error) -> str:
    return STOPS[error.reason][1].format(error.limit)


def explain_error(spec: Spec, label: str, error: Error, about_the_call: str = "") -> Mistake:
    name, lines = spec.name, error.lines
    if error.family == "NotImplementedError" and len(lines) == 1:
        message = f"`{name}` is not written yet. Add your code, and delete the `raise` line."
        return Mistake(message, "not-written")
    if error.reason in _ABOUT_THE_ANSWER:
        diagnosis, template = _ABOUT_THE_ANSWER[error.reason]
        message = template.format(name=name, error=error, line=lines[0] if lines else None)
        return Mistake(message.strip(), diagnosis)
    if error.reason in STOPS:
        diagnosis, _, hint = STOPS[error.reason]
        subject = f"`{name}` needs {lines[0].place}, which" if lines else f"`{name}`"
        return Mistake(f"{subject} {what_stopped(error)}. {hint}", diagnosis)
    happened = f"On {label}, `{name}` raised {error.exception}"
    happened += f" at {lines[0].place}" if lines else ""
    happened += f": {error.message.rstrip('.')}." if error.message else "."
    quoted = [line.code for line in lines[:1] if line.code]
    quoted += [f"in {line.function} at {line.place}: {line.code}" for line in lines[1:]]
    happened += "".join(f"\n    {line}" for line in quoted) + ("\n" if quoted else " ")
    named, hint = _hint(spec, error)
    return Mistake((happened + hint).strip() + about_the_call, named)


def _hint(spec: Spec, error: Error) -> tuple[str | None, str]:
    if error.family == "TypeError" and not error.lines and "argument" in error.message:
        signature = f"{spec.name}({', '.join(spec.parameters)})"
        return "signature", f"It must accept the arguments of `{signature}`."
    for families, text, diagnosis, hint in _EXCEPTIONS:
        if re.fullmatch(families, error.family) and re.search(text, error.message):
            return diagnosis, hint.format(error=error)
    if error.lines and error.lines[-1].code.startswith(("assert ", "raise ")):
        return (
            "own-test-failed",
            "The input is valid: that test is too strict, or an earlier line is wrong.",
        )
    return None, ""

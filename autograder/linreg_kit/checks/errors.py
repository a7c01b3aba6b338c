"""Explains a call that gave no result."""

import re

from .observe import Error, printable
from .spec import Mistake, Spec

# Reasons that need no example: kind -> (diagnosis, message).
_ABOUT_THE_ANSWER = {
    "NotWritten": ("not-written", "`{name}` is not written yet, or no longer has that name."),
    "NotDefined": (
        "not-written",
        "`{name}` is not defined. Run its cell, fix any error that it shows, and keep the name.",
    ),
    "Replaced": (
        "name-replaced",
        "The name `{name}` no longer refers to your function: a later import or assignment took "
        "it. Run the cell that defines it again.",
    ),
    "Markdown": (
        "markdown-cell",
        "`{name}` was not scored because it is in a Markdown cell ({error.place}), which does not "
        "run. Change the cell's type to Code.",
    ),
    "SyntaxError": (
        "syntax-error",
        "`{name}` cannot run because of a syntax error at {error.place}: {error.message}."
        "\n    {error.code}",
    ),
}

# Reasons why the grader stopped a worker: kind -> (diagnosis, hint).
STOPS = {
    "Timeout": ("time-limit", "Look for a loop that never ends, or a wait."),
    "Backstop": ("time-limit", "Look for a loop that never ends, or a wait."),
    "Crash": ("crash", "Look for `os._exit`, or for code that crashes Python itself."),
    "Memory": ("memory-limit", "Look for a list that grows without end, or a huge array."),
    "Limit": ("resource-limit", "An answer needs no files, threads or other programs."),
}

# (exception, text in its message, diagnosis, hint); the first match is used.
_EXCEPTIONS = [
    ("NotImplementedError", "", "not-written", "It relies on something that is not written yet."),
    ("MemoryError", "", *STOPS["Memory"]),
    ("RecursionError", "", "recursion", "It keeps calling itself, directly or through a helper."),
    ("SystemExit", "", "exit", "Use `return` to finish a function; `exit()` ends the program."),
    ("EOFError|StdinNotImplementedError", "", "input", "Nobody can type an `input()` here."),
    ("ModuleNotFoundError", "", "missing-package", "That package is not installed in the grader."),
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
        "UFuncTypeError|_UFuncOutputCastingError",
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
    ("RuntimeError", "new thread", *STOPS["Limit"]),
    ("OSError", "too large", *STOPS["Limit"]),
    (
        "TypeError|AttributeError",
        "NoneType",
        "none-used",
        "A value on that line is `None`. Does a function that you call lack a `return`?",
    ),
]


def explain_error(spec: Spec, label: str, error: Error) -> Mistake:
    name = spec.name
    if error.kind == "NotImplementedError" and not error.inner and error.code:
        message = f"`{name}` is not written yet. Add your code, and delete the `raise` line."
        return Mistake(message, "not-written")
    if error.kind in _ABOUT_THE_ANSWER:
        diagnosis, template = _ABOUT_THE_ANSWER[error.kind]
        return Mistake(template.format(name=name, error=error).strip(), diagnosis)
    if error.kind in STOPS:
        diagnosis, hint = STOPS[error.kind]
        return Mistake(f"`{name}` {error.message}. {hint}", diagnosis)
    happened = f"On {label}, `{name}` raised {printable(error.kind)}"
    happened += f" at {error.place}" if error.place else ""
    happened += f": {error.message.rstrip('.')}." if error.message else "."
    lines = [f"\n    {line}" for line in (error.code, error.inner) if line]
    happened += "".join(lines) + ("\n" if lines else " ")
    if error.kind == "TypeError" and not error.place and "argument" in error.message:
        signature = f"{name}({', '.join(spec.parameters)})"
        return Mistake(f"{happened}It must accept the arguments of `{signature}`.", "signature")
    for kinds, text, diagnosis, hint in _EXCEPTIONS:
        if re.fullmatch(kinds, error.kind) and re.search(text, error.message):
            return Mistake(happened + hint, diagnosis)
    last_line = error.inner.partition(": ")[2] or error.code
    if last_line.startswith(("assert ", "raise ")):
        return Mistake(
            f"{happened}The input is valid: that test is too strict, or an earlier line is wrong.",
            "own-test-failed",
        )
    return Mistake(happened.strip())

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
        "it. The grader still finds your definition. To check it here, run its cell again.",
    ),
    Reason.MARKDOWN: (
        "markdown-cell",
        "`{name}` was not scored because it is in a Markdown cell ({line.file}), which does not "
        "run. Change the cell's type to Code.",
    ),
    Reason.TIMED: (
        "timeit-cell",
        "`{name}` is not defined by {line.file}, because `%%timeit` throws away all that its cell "
        "defines. Remove that line, and run the cell again.",
    ),
    Reason.CELL_FAILED: (
        "cell-failed",
        "`{name}` was not checked: {line.file} stopped with {error.exception} before it reached "
        "your definition. Fix that, and run the cell again.",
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

_NUMBER = r"'(numpy\.)?(int|float)\d*'"
_ONE_NUMBER = "That line needs a single number but has an array. Is a sum or an index missing?"
# (exception, text in its message, diagnosis, hint); the first match is used.
_EXCEPTIONS = [
    ("NotImplementedError", "", "not-written", "It relies on something that is not written yet."),
    ("MemoryError", "", "memory-limit", _TOO_LARGE),
    ("RecursionError", "", "recursion", "It keeps calling itself, directly or through a helper."),
    ("SystemExit", "", "exit", "Use `return` to finish a function; `exit()` ends the program."),
    ("EOFError|StdinNotImplementedError", "", "input", "Nobody can type an `input()` here."),
    ("BdbQuit", "", "debugger", "Nobody can type to a debugger here. Remove its `set_trace()`."),
    (
        "ModuleNotFoundError",
        "",
        "missing-package",
        "It needs the package `{error.missing}`, which is not installed.",
    ),
    ("PermissionError", "", "not-allowed", "Answers cannot use the network or outside files."),
    ("NameError", "", "undefined-name", "Check its spelling, and that it is set before this line."),
    (
        "UnboundLocalError",
        "",
        "undefined-name",
        "The function sets that name, so it needs a value of its own before this line, even when "
        "a loop or an `if` is skipped.",
    ),
    (
        "LinAlgError",
        "square|dimension",
        "matrix-not-square",
        "That routine needs a square matrix. Check the shape of the one you pass.",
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
        "TypeError|AttributeError",
        "NoneType",
        "none-used",
        "A value on that line is `None`. Does a call give nothing back, as `.append` does, or a "
        "function without a `return`?",
    ),
    ("ValueError", "with a sequence", "array-for-number", _ONE_NUMBER),
    ("ValueError", "truth value", "array-in-condition", "A condition there is a whole array."),
    (
        "ValueError",
        "shape|dimension|mismatch|broadcast",
        "shapes-do-not-fit",
        "The shapes on that line do not fit together. Compare them with the ones you intended.",
    ),
    (
        "IndexError|AxisError",
        "out of|too many",
        "index-out-of-range",
        "An index does not fit. Is it written in, or is its range from the wrong axis?",
    ),
    ("ZeroDivisionError", "", "division-by-zero", "This input is valid, so check that divisor."),
    (
        "TypeError",
        "ufunc 'bitwise_xor'|for \\^",
        "caret-for-power",
        "In Python a power is `**`, not `^`.",
    ),
    ("TypeError", "converted to Python scalars", "array-for-number", _ONE_NUMBER),
    (
        "TypeError",
        "'int' object is not iterable",
        "number-for-sequence",
        "A whole number has no items to go through. To count up to it, use `range(...)`.",
    ),
    (
        "TypeError|IndexError",
        f"{_NUMBER} (object is not (iter|subscript)|has no len)|to scalar variable|unsized|0-d",
        "number-for-sequence",
        "That line needs an array or a list, but has a single number.",
    ),
    (
        "AttributeError",
        f"{_NUMBER} object has no attribute 'copy'",
        "number-for-array",
        "That is a plain number. It cannot be changed in place, so it needs no `.copy()`.",
    ),
    (
        "AttributeError",
        f"{_NUMBER} object",
        "number-for-array",
        "The value before the dot is a plain number, not an array or a list.",
    ),
    (
        "TypeError|AttributeError",
        "'(list|tuple)' object has no|operand.*'(list|tuple)'|multiply sequence|only concatenate",
        "list-for-array",
        "A value on that line is a list or a tuple, and does not work as an array or number does.",
    ),
    (
        "TypeError|IndexError",
        "as an integer|only integer|indices must be|used as indices",
        "whole-number-needed",
        "A size, an index or a `range` needs a whole number, and that line gives something else.",
    ),
    (
        "TypeError",
        "as a data type",
        "shape-not-a-tuple",
        "A shape is one argument, so it needs brackets of its own, as in `np.zeros((2, 3))`.",
    ),
    (
        "TypeError",
        "'tuple' object is not callable",
        "not-callable",
        "A tuple, such as `.shape`, is indexed with square brackets, and cannot be called.",
    ),
    (
        "TypeError",
        "positional argument|keyword argument|multiple values for|required argument",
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
        "builtin_function_or_method|'method'|'function'",
        "method-not-called",
        "A function or method on that line is named but not called. Are its brackets missing?",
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
]


def what_stopped(error: Error) -> str:
    return STOPS[error.reason][1].format(error.limit)


def explain_error(
    spec: Spec, label: str, error: Error, details: str, cause: tuple[str, str] | None
) -> Mistake:
    """`cause` is a diagnosis and hint that the other examples support."""
    name, lines = spec.name, error.lines
    if error.family == "NotImplementedError" and len(lines) == 1:
        advice = "Add your code, delete the `raise` line, and run the cell."
        return Mistake(f"`{name}` is not written yet. {advice}", "not-written")
    if error.reason in _ABOUT_THE_ANSWER:
        diagnosis, template = _ABOUT_THE_ANSWER[error.reason]
        message = template.format(name=name, error=error, line=lines[0] if lines else None)
        return Mistake(message.strip(), diagnosis)
    happened = f"raised {error.exception}"
    if error.reason in STOPS:
        diagnosis, _, hint = STOPS[error.reason]
        # Only the student's own check can see into the call that it stops.
        if not lines or not lines[0].function:
            subject = f"`{name}` needs {lines[0].place}, which" if lines else f"`{name}`"
            return Mistake(f"{subject} {what_stopped(error)}. {hint}", diagnosis)
        happened, cause = f"{what_stopped(error)},", (diagnosis, hint)
    happened = f"On {label}, `{name}` {happened}" + (f" at {lines[0].place}" if lines else "")
    happened += f": {error.message.rstrip('.')}." if error.message else "."
    quoted = [line.code for line in lines[:1] if line.code]
    quoted += [f"in {line.function} at {line.place}: {line.code}" for line in lines[1:]]
    happened += "".join(f"\n    {line}" for line in quoted) + ("\n" if quoted else " ")
    named, hint = cause or _hint(spec, error)
    return Mistake((happened + hint).strip() + details, named)


def _hint(spec: Spec, error: Error) -> tuple[str | None, str]:
    if error.family == "TypeError" and not error.lines and "argument" in error.message:
        signature = f"{spec.name}({', '.join(spec.parameters)})"
        return "signature", f"It must accept the arguments of `{signature}`."
    called = re.findall(r"(?<![\w.])(\w+)\(", error.lines[-1].code if error.lines else "")
    if error.family == "UnboundLocalError" and error.missing in called:
        return "function-name-reused", (
            f"`{error.missing}` is also a variable in this function, which hides the function of "
            "that name. Give the variable another name."
        )
    for families, text, diagnosis, hint in _EXCEPTIONS:
        if re.fullmatch(families, error.family) and re.search(text, error.message):
            return diagnosis, hint.format(error=error)
    if error.lines and error.lines[-1].code.startswith(("assert ", "raise ")):
        return (
            "own-test-failed",
            "The input is valid: that test is too strict, or an earlier line is wrong.",
        )
    return None, ""

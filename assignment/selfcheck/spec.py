"""What a check knows about a question. For public checks it is all literal data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

# Right answers differ from the reference by up to 4e-12 of the largest entry.
DEFAULT_RTOL = 1e-9
# Lets an expected value of exactly 0 be met, on data whose entries are near 1.
DEFAULT_ATOL = 1e-11


@dataclass(frozen=True)
class Tolerance:
    rtol: float = DEFAULT_RTOL
    atol: float = DEFAULT_ATOL
    # Measure each entry against its own size, not against the largest entry beside it.
    per_entry: bool = False


@dataclass(frozen=True, eq=False)
class Example:
    """One call and its result. A tuple holds a result's parts, and a list of tuples is a table."""

    label: str
    args: tuple[Any, ...]
    kwargs: Mapping[str, Any]
    expected: Any
    # By position in `Spec.hints`: what that mistake returns, or None where it gives no result.
    # A mistake that happens to be right on this example is left out.
    wrong: Mapping[int, Any] = field(default_factory=dict)
    # A diagnosis and hint for an answer that gets every earlier example right and this one wrong.
    if_first_wrong: tuple[str, str] | None = None
    # The result is so small that the absolute tolerance would accept 0, and is not applied.
    minute: bool = False
    # A long or large call is made only if the answer's code holds a number in this range, as it
    # must in order to change its method at such a size. Other answers are spared the time.
    aimed_at: tuple[int, int] | None = None


@dataclass(frozen=True, eq=False)
class Spec:
    name: str
    parameters: Sequence[str]
    # Names of the parts of a tuple result, and of the columns of a table inside it.
    parts: Sequence[str]
    columns: Sequence[str]
    tolerance: Tolerance
    # Says where expected values come from, when that is worth telling.
    source: str
    banned: Sequence[str]
    builds_on: Sequence["Spec"]
    hints: Sequence[tuple[str, str]]
    examples: Sequence[Example]


class Mistake(AssertionError):
    """A failed check, with the id of its diagnosis where there is one."""

    def __init__(self, message: str, diagnosis: str | None = None) -> None:
        super().__init__(message)
        self.diagnosis = diagnosis

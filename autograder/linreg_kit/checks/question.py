"""What a test file is written with: calls, the reference's results and a catalogue of mistakes."""

import inspect
import json
import warnings
from collections import UserString
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from ..grading.follow_through import NO_CREDIT_NEEDED, SITTINGS, Sitting
from .attempt import attempt, worth_making
from .compare import difference
from .spec import Example, Spec, Tolerance
from .stand_ins import Decoy, Env, Function
from .trial import Trial
from .values import plain, with_lists

__all__ = ["Call", "Env", "Question", "Tolerance", "settings_beside"]

# Some wrong formulas build an n-by-n table, so the catalogue is not run on larger inputs.
MAX_CATALOGUE_ROWS = 500


@dataclass(frozen=True, eq=False)
class Call:
    """Arguments for one call. `label` completes the sentence "On ..., `f` returned"."""

    label: str
    args: tuple[Any, ...]
    kwargs: Mapping[str, Any] = field(default_factory=dict)
    # A result from elsewhere to compare with, in place of the reference's.
    expected: Any = None
    # Takes this call's place for a method that is right but needs too much memory for it.
    smaller: "Call | None" = None
    # These three are as in `Example`.
    if_first_wrong: tuple[str, str] | None = None
    minute: bool = False
    aimed_at: tuple[int, int] | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.args, tuple):
            raise TypeError(f'the arguments of "{self.label}" must be a tuple, such as (X,)')

    def suggests(self, diagnosis: str, hint: str) -> "Call":
        return replace(self, if_first_wrong=(diagnosis, hint))

    def expecting(self, expected: Any) -> "Call":
        smaller = self.smaller and self.smaller.expecting(expected)
        return replace(self, expected=expected, smaller=smaller)


def settings_beside(answer: Function) -> dict[str, Any]:
    """Read the settings of the course whose reference holds `answer`."""
    course = Path(inspect.getfile(answer)).parents[1]
    return dict(json.loads((course / "otter_config.json").read_bytes()))


class Question:
    """The checks of one function. `docs/changing.md` walks through writing one."""

    def __init__(
        self,
        answer: Function,
        *,
        examples: Sequence[Call],
        builds_on: Sequence["Question"] = (),
        parts: Sequence[str] = (),
        columns: Sequence[str] = (),
        tolerance: Tolerance | None = None,
        source: str = "",
    ) -> None:
        if not all(isinstance(other, Question) for other in builds_on):
            raise TypeError("builds_on takes questions, such as `predict.question`")
        settings = settings_beside(answer)
        self.answer: Function = answer
        self.catalogue: list[tuple[str, str, Function]] = []
        # A question that the settings leave out has no public check, but still gets put right.
        self.helpers: dict[str, Function] = {q.answer.__name__: q.answer for q in builds_on}
        self._builds_on = [q for q in builds_on if q.answer.__name__ in settings["questions"]]
        self._others = [name for name in settings["questions"] if name != answer.__name__]
        self._public_calls = examples
        self._examples: dict[Call, Example] = {}
        self._catalogued: dict[Call, Example] = {}
        self._outline = Spec(
            name=answer.__name__,
            parameters=list(inspect.signature(answer).parameters),
            parts=parts,
            columns=columns,
            tolerance=tolerance or Tolerance(),
            source=source,
            banned=settings["banned_libraries"],
            builds_on=(),
            hints=(),
            examples=(),
        )
        # Stock Otter fixes a case's success message when it loads the file, so this is mutable.
        # It loads the file anew for each student. Our own grader never writes here.
        self.credit_note: Any = UserString(NO_CREDIT_NEEDED)

    def mistake(self, diagnosis: str, hint: str, *formulas: Function) -> None:
        """Catalogue a mistake. Students get only its outputs on the public examples and `hint`."""
        self.catalogue += [(diagnosis, hint, formula) for formula in formulas]

    @cached_property
    def spec(self) -> Spec:
        return replace(
            self._outline,
            builds_on=[other.spec for other in self._builds_on],
            hints=[(diagnosis, hint) for diagnosis, hint, _ in self.catalogue],
            examples=[self._with_catalogue(call) for call in self._public_calls],
        )

    def sitting(self, env: Env, note: UserString | None = None) -> Sitting:
        """Return what is known of one student's answer. It is kept in that student's `env`."""
        sittings: dict[Question, Sitting] = env.setdefault(SITTINGS, {})
        if self not in sittings:
            # An answer may print another's result without building on it.
            decoys = dict.fromkeys(self._others, Decoy())
            note = self.credit_note if note is None else note
            sittings[self] = Sitting(env, self.spec, self.helpers, decoys, note)
        return sittings[self]

    def check_examples(self, env: Env) -> None:
        """The public case: what `grader.check` runs."""
        if mistake := self.sitting(env).public_verdict:
            raise mistake

    def check(
        self,
        env: Env,
        calls: Iterable[Call],
        *,
        only: Collection[str] = (),
        within: float | None = None,
        unchanged: bool = False,
        also: Callable[[Any], bool] | None = None,
    ) -> None:
        """A hidden case: every call must give the expected result.

        `only` limits the comparison to some parts, and `within` loosens it to that share of the
        largest entry. `unchanged` also requires untouched arguments and earlier results, and
        `also` is a further test of the last call's result.
        """
        sitting = self.sitting(env)
        if calls is self._public_calls:
            if not also and not sitting.public_verdict:
                return
            # A change of method at some size is charged once, by the hidden call of that size.
            calls = [call for call in calls if not call.aimed_at]
        calls = worth_making(env, self.spec.name, list(calls))
        spec = replace(self.spec, tolerance=Tolerance(within)) if within else self.spec
        positions = [self.spec.parts.index(part) for part in only]

        def first_failure(helpers: Mapping[str, Function]) -> Trial | None:
            examples = list(map(self._example, calls))
            for call, trial in zip(calls, attempt(env, spec, examples, helpers, positions)):
                if call.smaller and trial.outcome.error and trial.outcome.error.out_of_memory:
                    (trial,) = attempt(env, spec, [self._example(call.smaller)], helpers, positions)
                if trial.wrong or (unchanged and trial.untidy):
                    break
            else:
                if not also or also(with_lists(trial.outcome.value)):
                    return None
            return replace(trial, example=self._with_catalogue(call))

        sitting.judge(first_failure)

    def _example(self, call: Call) -> Example:
        if call not in self._examples:
            expected = call.expected
            if expected is None:
                expected = self.answer(*call.args, **call.kwargs)
            self._require_names(expected)
            marks = call.if_first_wrong, call.minute, call.aimed_at
            self._examples[call] = Example(call.label, call.args, call.kwargs, expected, {}, *marks)
        return self._examples[call]

    def _require_names(self, expected: Any) -> None:
        """Messages use these names, so a missing one would surface only on a wrong answer."""
        parts = expected if isinstance(expected, tuple) else ()
        if len(parts) != len(self._outline.parts):
            raise TypeError(f"the result has {len(parts)} parts; name each in Question(parts=...)")
        for part in parts or (expected,):
            entry = part[0] if isinstance(part, list) and part else None
            if isinstance(entry, tuple) and len(entry) != len(self._outline.columns):
                raise TypeError("name each column of the list of tuples in Question(columns=...)")

    def _with_catalogue(self, call: Call) -> Example:
        if call not in self._catalogued:
            example = self._example(call)
            wrong = {}
            # A hidden call with a hint of its own is a long or large one.
            worth_it = call in self._public_calls or not call.if_first_wrong
            small = not call.aimed_at and len(np.atleast_1d(call.args[0])) <= MAX_CATALOGUE_ROWS
            if worth_it and small:
                for index, (_, _, formula) in enumerate(self.catalogue):
                    output = _output_of(formula, call)
                    if difference(plain(output), example.expected, self._outline.tolerance):
                        wrong[index] = output
            self._catalogued[call] = replace(example, wrong=wrong)
        return self._catalogued[call]


def _output_of(formula: Function, call: Call) -> Any:
    """Return None where a wrong formula is undefined for these arguments."""
    try:
        with np.errstate(all="raise", under="ignore"), warnings.catch_warnings():
            warnings.simplefilter("error")
            return formula(*call.args, **call.kwargs)
    except (ArithmeticError, ValueError, IndexError, RuntimeWarning):
        return None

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

from .attempt import attempt, attempt_examples, broken_helper, helpers_used, self_check
from .compare import difference
from .diagnose import Trial, diagnose
from .errors import STOPS
from .observe import Env, Function, plain
from .spec import Example, Mistake, Spec, Tolerance

__all__ = ["Call", "Env", "Question", "Tolerance", "settings_beside"]

NO_CREDIT_NEEDED = "Passed."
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
    # See `Example.if_first_wrong`.
    if_first_wrong: tuple[str, str] | None = None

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
        settings = settings_beside(answer)
        included = [other for other in builds_on if other.answer.__name__ in settings["questions"]]
        self.answer: Function = answer
        self.catalogue: list[tuple[str, str, Function]] = []
        self._builds_on = included
        self._helpers = {other.answer.__name__: other.answer for other in included}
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
        # Otter fixes a case's success message when it loads the file, so this one is mutable.
        self.credit_note: Any = UserString(NO_CREDIT_NEEDED)
        self._explained: Mistake | None = None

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

    def next_student(self) -> None:
        self.credit_note.data = NO_CREDIT_NEEDED
        self._explained = None

    def check_examples(self, env: Env) -> None:
        """The public case: what `grader.check` runs."""
        self_check(env, self.spec)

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
        largest entry. `unchanged` also requires untouched arguments, and `also` is a further test
        of the last call's result.
        """
        calls = list(calls)
        spec = replace(self.spec, tolerance=Tolerance(within)) if within else self.spec
        positions = [self.spec.parts.index(part) for part in only]

        def run(helpers: Mapping[str, Function]) -> tuple[Call, Trial] | None:
            for call in calls:
                trial = attempt(env, spec, self._example(call), helpers, positions)
                if (
                    call.smaller
                    and trial.outcome.error
                    and trial.outcome.error.kind == "MemoryError"
                ):
                    trial = attempt(env, spec, self._example(call.smaller), helpers, positions)
                if trial.wrong or (unchanged and trial.outcome.changed):
                    return call, trial
            return (call, trial) if also and not also(trial.outcome.value) else None

        own = run({})
        if own is None:
            return
        error = own[1].outcome.error
        absent = error and error.kind in ("NotWritten", "NotDefined", "Markdown")
        helped = run(self._helpers) if self._helpers and not absent else own
        if helped is None:
            self._note_credit(env, own[1])
            return
        self._explained = self._explained or self._explain(env, own, helped)
        raise Mistake(str(self._explained), self._explained.diagnosis)

    def _note_credit(self, env: Env, failed: Trial) -> None:
        if self.credit_note == NO_CREDIT_NEEDED:
            used = helpers_used(self.spec, [failed]) or self.spec.builds_on
            culprit = broken_helper(env, self.spec, [failed])
            names = f"`{culprit}`" if culprit else " and ".join(f"`{h.name}`" for h in used)
            self.credit_note.data = (
                f"Follow-through credit: `{self.spec.name}` was checked again with a right "
                f"{names} in place, and you keep the points that it then earned. Fix {names} first."
            )

    def _explain(self, env: Env, own: tuple[Call, Trial], helped: tuple[Call, Trial]) -> Mistake:
        """Prefer the student's own run, whose text may be shown, unless a helper spoilt it."""
        culprit = broken_helper(env, self.spec, [own[1]])
        call, failed = helped if culprit else own
        trials = [replace(failed, example=self._with_catalogue(call))]
        if not (failed.outcome.error and failed.outcome.error.kind in STOPS):
            # Public examples can be worked by hand, so a failure there is the one to show.
            helpers = self._helpers if culprit else {}
            trials[:0] = attempt_examples(env, self.spec, helpers)
        mistake = diagnose(self.spec, trials) or Mistake(
            f"On {call.label}, the result of `{self.spec.name}` is close to the expected one but "
            "does not reach the expected score."
        )
        preface = f"With a right `{culprit}` in place, this problem remains. " if culprit else ""
        return Mistake(preface + str(mistake), mistake.diagnosis)

    def _example(self, call: Call) -> Example:
        if call not in self._examples:
            expected = call.expected
            if expected is None:
                expected = self.answer(*call.args, **call.kwargs)
            self._examples[call] = Example(
                call.label, call.args, call.kwargs, expected, {}, call.if_first_wrong
            )
        return self._examples[call]

    def _with_catalogue(self, call: Call) -> Example:
        if call not in self._catalogued:
            example = self._example(call)
            wrong = {}
            if len(np.atleast_1d(call.args[0])) <= MAX_CATALOGUE_ROWS:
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

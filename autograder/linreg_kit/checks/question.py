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

from .attempt import attempt, attempt_examples, broken_helper, self_check
from .compare import difference
from .decoys import Decoy
from .diagnose import BANNED, Trial, diagnose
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
    # These two are as in `Example`.
    if_first_wrong: tuple[str, str] | None = None
    minute: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.args, tuple):
            raise TypeError(f'the arguments of "{self.label}" must be a tuple, such as (X,)')

    def suggests(self, diagnosis: str, hint: str) -> "Call":
        return replace(self, if_first_wrong=(diagnosis, hint))

    def expecting(self, expected: Any) -> "Call":
        smaller = self.smaller and self.smaller.expecting(expected)
        return replace(self, expected=expected, smaller=smaller)


Failure = tuple[Call, Trial]


def _error_kind(trial: Trial) -> str:
    return trial.outcome.error.kind if trial.outcome.error else ""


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
        # An answer may print another's result without building on it. A decoy gives nothing away.
        others = [name for name in settings["questions"] if name != answer.__name__]
        self._all_replaced: dict[str, Any] = {**dict.fromkeys(others, Decoy()), **self.helpers}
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
        self._public_verdict: tuple[Env, Mistake | None] | None = None
        self.next_student()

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

    def next_student(self, right: Collection[str] = (), hangs: bool = False) -> None:
        """Forget the last student. Knowing which earlier answers are `right`, and whether this one
        `hangs` even on tiny inputs, lets the grader skip retries that could not help."""
        self.credit_note.data = NO_CREDIT_NEEDED
        self._explained = None
        self._suspects = {name: f for name, f in self.helpers.items() if name not in right}
        self._hangs = hangs
        self._rescued_by: Mapping[str, Function] = {}

    def check_examples(self, env: Env) -> None:
        """The public case: what `grader.check` runs."""
        self._public_verdict = None
        try:
            self_check(env, self.spec)
        except Mistake as mistake:
            self._public_verdict = env, mistake
            raise
        self._public_verdict = env, None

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
        if self._public_verdict and self._public_verdict[0] is env:
            public = self._public_verdict[1]
            if public and public.diagnosis == BANNED:
                raise Mistake(str(public), BANNED)
            if not public and calls is self._public_calls and not also:
                return
        calls = list(calls)
        spec = replace(self.spec, tolerance=Tolerance(within)) if within else self.spec
        positions = [self.spec.parts.index(part) for part in only]

        def run(helpers: Mapping[str, Function]) -> Failure | None:
            examples = list(map(self._example, calls))
            for call, trial in zip(calls, attempt(env, spec, examples, helpers, positions)):
                if call.smaller and _error_kind(trial) == "MemoryError":
                    (trial,) = attempt(env, spec, [self._example(call.smaller)], helpers, positions)
                if trial.wrong or (unchanged and trial.outcome.changed):
                    return call, trial
            return (call, trial) if also and not also(trial.outcome.value) else None

        # Either run earns the case, so start with the one that earned the last.
        if self._rescued_by and not run(self._rescued_by):
            return
        own = helped = run({})
        if own is None:
            return
        helpers: Mapping[str, Function] = {}
        if _error_kind(own[1]) not in ("NotWritten", "NotDefined", "Markdown"):
            if self._suspects:
                helped = run(helpers := self._suspects)
            # A right helper can still cause an error, by being slow or by returning a list.
            if helped and _error_kind(helped[1]) and not self._hangs:
                helped = run(helpers := self._all_replaced)
        if helped is None:
            self._note_credit(env, own[1], helpers)
            return
        self._explained = self._explained or self._explain(env, own, helped, helpers)
        raise Mistake(str(self._explained), self._explained.diagnosis)

    def _note_credit(self, env: Env, failed: Trial, helpers: Mapping[str, Function]) -> None:
        self._rescued_by = helpers
        if self.credit_note == NO_CREDIT_NEEDED:
            used = [name for name in helpers if name in failed.outcome.reads]
            used = used or list(self.helpers or helpers)
            culprit = broken_helper(env, self.spec, [failed])
            bystanders = [name for name in used if name not in self.helpers]
            names = " and ".join(
                f"`{name}`" for name in ([culprit] if culprit else bystanders or used)
            )
            self.credit_note.data = (
                f"Follow-through credit: `{self.spec.name}` was checked again with the other "
                "functions put right, and you keep the points that it then earned. "
                f"Fix {names} first."
            )

    def _explain(
        self, env: Env, own: Failure, helped: Failure, helpers: Mapping[str, Function]
    ) -> Mistake:
        """Prefer the student's own run, whose text may be shown, unless a helper spoilt it."""
        culprit = broken_helper(env, self.spec, [own[1]]) if helpers else None
        call, failed = helped if culprit else own
        trials = [replace(failed, example=self._with_catalogue(call))]
        if _error_kind(failed) not in STOPS:
            # Public examples can be worked by hand, so a failure there is the one to show.
            trials[:0] = attempt_examples(env, self.spec, helpers if culprit else {})
        mistake = diagnose(self.spec, trials) or Mistake(
            f"On {call.label}, the result of `{self.spec.name}` is close to the expected one but "
            "does not reach the expected score."
        )
        preface = "With the earlier functions put right, this problem remains. " if culprit else ""
        return Mistake(preface + str(mistake), mistake.diagnosis)

    def _example(self, call: Call) -> Example:
        if call not in self._examples:
            expected = call.expected
            if expected is None:
                expected = self.answer(*call.args, **call.kwargs)
            self._require_names(expected)
            self._examples[call] = Example(
                call.label, call.args, call.kwargs, expected, {}, call.if_first_wrong, call.minute
            )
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
            if worth_it and len(np.atleast_1d(call.args[0])) <= MAX_CATALOGUE_ROWS:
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

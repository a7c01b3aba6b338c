"""Follow-through credit: a case that fails is tried again with the earlier answers put right."""

from collections import UserString
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from ..checks.attempt import attempt_examples, broken_helper, public_verdict
from ..checks.compare import misses
from ..checks.diagnose import BANNED, diagnose
from ..checks.errors import STOPS
from ..checks.failure import Reason
from ..checks.spec import Mistake, Spec, Tolerance
from ..checks.stand_ins import Env, Function
from ..checks.trial import Trial

NO_CREDIT_NEEDED = "Passed."
# Where a student's `env` keeps their sittings.
SITTINGS = "__sittings__"
_ABSENT = (Reason.NOT_WRITTEN, Reason.NOT_DEFINED, Reason.MARKDOWN, Reason.TIMED)
# What a right helper's own rounding, as in finite differences, can grow to in a diverging run.
_AMPLIFIED_ROUNDING = Tolerance(rtol=1e-5)

Helpers = Mapping[str, Function]


@dataclass
class Sitting:
    """One student's answer to one question, over all of its cases."""

    env: Env
    spec: Spec
    # The right versions of the functions that it may build on, and decoys for every other answer.
    helpers: Helpers
    decoys: Helpers
    note: UserString
    # Earlier answers with full marks. Putting those right could not mend a plainly wrong value.
    right: Collection[str] = ()
    _rescued_by: Helpers | None = None
    _explained: Mistake | None = None

    @cached_property
    def public_trials(self) -> list[Trial]:
        return attempt_examples(self.env, self.spec)

    @cached_property
    def public_verdict(self) -> Mistake | None:
        return public_verdict(self.env, self.spec, self.public_trials)

    def judge(self, first_failure: Callable[[Helpers], Trial | None]) -> None:
        """Raise the answer's one `Mistake`, unless it passes a case by itself or with help."""
        if self.public_verdict and self.public_verdict.diagnosis == BANNED:
            raise Mistake(str(self.public_verdict), BANNED)
        # Either run earns the case, so start with the one that earned the last.
        if self._rescued_by and not first_failure(self._rescued_by):
            return
        if (own := first_failure({})) is None:
            return
        helpers, helped = self._retry(first_failure, own)
        if helped is None:
            self._rescued_by = helpers
            self._note_credit(own, helpers)
            return
        if helped.outcome.banned or not self._explained:
            self._explained = self._explain(own, helped, helpers)
        raise Mistake(str(self._explained), self._explained.diagnosis)

    def _retry(
        self, first_failure: Callable[[Helpers], Trial | None], own: Trial
    ) -> tuple[Helpers, Trial | None]:
        if _reason(own) in _ABSENT:
            return {}, own
        gap = own.difference if own.difference and own.difference.kind == "value" else None
        near = gap and not misses(gap.got, gap.expected, _AMPLIFIED_ROUNDING).any()
        suspects = {name: f for name, f in self.helpers.items() if near or name not in self.right}
        if any(_reason(trial) in STOPS for trial in self.public_trials):
            return self._retry_a_hang(first_failure, own, suspects)
        helped = first_failure(suspects) if suspects else own
        # A right helper can still cause an error, by being slow or by returning a list.
        everything = {**self.decoys, **self.helpers}
        alone = _reason(own) in STOPS and everything.keys().isdisjoint(own.outcome.reads)
        if helped and helped.outcome.error and not alone:
            return everything, first_failure(everything)
        return suspects, helped

    def _retry_a_hang(
        self, first_failure: Callable[[Helpers], Trial | None], own: Trial, suspects: Helpers
    ) -> tuple[Helpers, Trial | None]:
        """Only a wrong value from a helper can be why an answer hangs on a tiny example."""
        if not suspects:
            return {}, own
        # These get little time, and once the answer is stopped, nothing more is asked of it.
        attempt_examples(self.env, self.spec, suspects)
        return suspects, first_failure(suspects)

    def _note_credit(self, failed: Trial, helpers: Helpers) -> None:
        if self.note != NO_CREDIT_NEEDED:
            return
        used = [name for name in helpers if name in failed.outcome.reads]
        used = used or list(self.helpers or helpers)
        culprit = broken_helper(self.env, self.spec, [failed])
        to_fix = [culprit] if culprit else [name for name in used if name not in self.helpers]
        self.note.data = (
            f"Follow-through credit: `{self.spec.name}` was checked again with the other "
            "functions put right, and you keep the points that it then earned. "
            f"Fix {' and '.join(f'`{name}`' for name in to_fix or used)} first."
        )

    def _explain(self, own: Trial, helped: Trial, helpers: Helpers) -> Mistake:
        """Prefer the student's own run, whose text may be shown, unless a helper spoilt it."""
        spoilt = helpers and broken_helper(self.env, self.spec, [own])
        # Public examples can be worked by hand, so a failure there is the one to show.
        if not spoilt:
            trials = [*self.public_trials, own]
        elif _reason(helped) in STOPS:
            trials = [helped]
        else:
            retried = attempt_examples(self.env, self.spec, helpers)
            trials = [*map(_with_its_cause, retried, self.public_trials * 2), helped]
        mistake = diagnose(self.spec, trials) or Mistake(
            f"On {trials[-1].example.label}, the result of `{self.spec.name}` is close to the "
            "expected one but does not reach the expected score."
        )
        preface = "With the earlier functions put right, this problem remains. " if spoilt else ""
        return Mistake(preface + str(mistake), mistake.diagnosis)


def _reason(trial: Trial) -> Reason | None:
    return trial.outcome.error.reason if trial.outcome.error else None


def _with_its_cause(retried: Trial, own: Trial) -> Trial:
    """A retry's text is withheld, but the student's own run often has the very same error."""
    errors = [error for error in (retried.outcome.error, own.outcome.error) if error]
    marks = {(error.family, *(line.place for line in error.lines)) for error in errors}
    if len(errors) == 2 and len(marks) == 1:
        return replace(retried, outcome=own.outcome)
    return retried

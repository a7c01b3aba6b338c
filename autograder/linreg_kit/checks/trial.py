"""One example, with what an answer did on it."""

from dataclasses import dataclass

from .compare import Difference
from .errors import STOPS
from .observe import Outcome
from .spec import Example


@dataclass(frozen=True)
class Trial:
    example: Example
    outcome: Outcome
    difference: Difference | None

    @property
    def wrong(self) -> bool:
        return bool(self.outcome.error or self.difference or self.outcome.banned)

    @property
    def untidy(self) -> bool:
        return bool(self.outcome.changed or self.outcome.overwrote)

    @property
    def fails(self) -> bool:
        """A public check allows neither fault."""
        return self.wrong or self.untidy

    @property
    def stopped(self) -> bool:
        error = self.outcome.error
        return bool(error and (error.reason in STOPS or error.out_of_memory))

    @property
    def manner(self) -> object:
        """Equal for two trials that go wrong in the same way."""
        error, found = self.outcome.error, self.difference
        return error and (error.family, error.lines), found and (found.kind, found.part)

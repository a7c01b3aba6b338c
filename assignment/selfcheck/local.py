"""Observes an answer that shares this process: in the student's notebook or under stock Otter."""

import io
import sys
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import redirect_stdout
from functools import partial
from types import FrameType

from .failure import Error, Reason
from .names import is_own_function, kinds_of, names_read
from .observe import Outcome, observe
from .spec import Example, Spec
from .stand_ins import FORWARDING, Env, Function, swapped

MAX_PRINTED = 600


def observe_here(
    env: Env, spec: Spec, examples: Sequence[Example], helpers: Mapping[str, Function]
) -> Iterator[Outcome]:
    if not is_own_function(answer := env.get(spec.name)):
        error = Error(Reason.REPLACED if spec.name in env else Reason.NOT_DEFINED)
        yield from (Outcome(error=error) for _ in examples)
        return
    reads = kinds_of(names_read(answer, env), env)
    for example in examples:
        with (
            swapped(env, helpers),
            redirect_stdout(io.StringIO()) as output,
            warnings.catch_warnings(),
        ):
            warnings.simplefilter("ignore")
            locate = partial(_cell_of, env)
            outcome = observe(env[spec.name], example.args, example.kwargs, locate, spec.banned)
        outcome.printed, outcome.reads = output.getvalue()[:MAX_PRINTED], reads
        yield outcome


def _cell_of(env: Env, frame: FrameType) -> str | None:
    if frame.f_globals is not env or frame.f_code is FORWARDING:
        return None
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    # Colab's IPython 7 has this table, but not `format_code_name`, which reads it.
    count = getattr(shell and shell.compile, "_filename_map", {}).get(frame.f_code.co_filename)
    return f"cell In[{count}]" if count else ""

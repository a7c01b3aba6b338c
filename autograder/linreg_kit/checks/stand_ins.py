"""Puts other functions in the place of a student's own, for the length of a retry."""

import dis
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from types import FunctionType
from typing import Any

import numpy as np

Env = dict[str, Any]
Function = Callable[..., Any]


class Decoy:
    """Goes along with whatever is done to it, and yields no usable number.

    It stands for something that an answer may print but must not get its result from.
    """

    def __getattr__(self, name: str) -> "Decoy":
        if name.startswith("_"):
            raise AttributeError(name)
        return self

    def __iter__(self) -> Iterator["Decoy"]:
        # As many as the caller is unpacking, so that `w, b = normal_equation(X, y)` works.
        caller = sys._getframe(1)
        operation, count = caller.f_code.co_code[caller.f_lasti : caller.f_lasti + 2]
        return iter([self] * (count if operation == dis.opmap["UNPACK_SEQUENCE"] else 2))

    def __float__(self) -> float:
        return np.nan

    def __format__(self, spec: str) -> str:
        return "nan"

    def __array__(self, *args: Any, **kwargs: Any) -> Any:
        return np.array(np.nan)

    def _absorb(self, *args: Any, **kwargs: Any) -> "Decoy":
        return self

    __call__ = __getitem__ = __array_ufunc__ = __array_function__ = _absorb
    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __pow__ = _absorb
    __truediv__ = __rtruediv__ = __matmul__ = __rmatmul__ = __neg__ = __abs__ = __round__ = _absorb
    __lt__ = __le__ = __gt__ = __ge__ = _absorb


@contextmanager
def swapped(env: Env, helpers: Mapping[str, Function]) -> Iterator[None]:
    with ExitStack() as undo:
        for name, right in helpers.items():
            own = env.get(name)
            if name not in env:
                undo.callback(env.pop, name, None)
            aliases = [alias for alias, value in env.items() if value is own and callable(own)]
            undo.callback(env.update, {alias: own for alias in (name, *aliases) if alias in env})
            env.update(dict.fromkeys((name, *aliases), _adapted(right, _parameters(own))))
            # Changing the function itself also reaches tables, defaults and callers in other files.
            if isinstance(own, FunctionType) and not own.__closure__ and own.__name__ == name:
                undo.callback(setattr, own, "__code__", own.__code__)
                undo.callback(setattr, own, "__kwdefaults__", own.__kwdefaults__)
                own.__code__, own.__kwdefaults__ = _forward.__code__, {"_to": env[name]}
        yield


def _forward(*args: Any, _to: Function, **kwargs: Any) -> Any:
    return _to(*args, **kwargs)


# Frames with this code have the student's globals, but are not the student's.
FORWARDING = _forward.__code__


def _parameters(function: Any) -> Sequence[str]:
    while isinstance(function, FunctionType) and hasattr(function, "__wrapped__"):
        function = function.__wrapped__
    if not isinstance(function, FunctionType):
        return ()
    return function.__code__.co_varnames[: function.__code__.co_argcount]


def _adapted(right: Function, their_parameters: Sequence[str]) -> Function:
    """Wrap a right helper so that it accepts the student's names, and extras such as `verbose`."""
    if not (parameters := _parameters(right)):
        return right
    renamed = dict(zip(parameters, parameters)) | dict(zip(their_parameters, parameters))
    accepted = len(parameters) if len(their_parameters) > len(parameters) else None

    def helper(*args: Any, **kwargs: Any) -> Any:
        return right(*args[:accepted], **{renamed[k]: v for k, v in kwargs.items() if k in renamed})

    return helper

"""What a notebook finds around it: `__main__`, IPython, an inert checker, and no screen."""

import builtins
import os
import sys
from functools import cache
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from ..checks.stand_ins import Decoy

# Checks run in the grader. In the notebook, these do nothing and `ready` is always true.
INERT = ("otter", "selfcheck", "linreg_lab.checking")
# Nobody reads what these report, and `%timeit` would repeat its code for seconds.
IDLE_MAGICS = ("timeit", "matplotlib", "pip", "conda", "debug", "pdb", "pinfo", "pinfo2")

notebook = ModuleType("__main__")
_print = print


def install(release: str) -> None:
    sys.modules["__main__"] = notebook
    sys.path.append(release)
    sys.meta_path.insert(0, _InertImporter())
    sys.dont_write_bytecode = True
    vars(builtins).update(print=_print_to_files, display=_nothing, get_ipython=shell)
    sys.breakpointhook = _nothing


def _nothing(*args: Any, **kwargs: Any) -> None:
    pass


def _print_to_files(*args: Any, file: Any = None, **options: Any) -> None:
    """Output is never shown, and formatting arrays for it would use up the time limit."""
    if (file or sys.stdout) not in (sys.__stdout__, sys.__stderr__):
        _print(*args, file=file, **options)


class _InertImporter:
    def find_spec(self, name: str, *unused: object) -> ModuleSpec | None:
        if f"{name}.".startswith(tuple(f"{inert}." for inert in INERT)):
            return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__getattr__"] = Decoy().__getattr__


def start_plotting() -> None:
    """Load Matplotlib and its fonts. As in Jupyter, a figure that has been shown is finished."""
    from matplotlib import pyplot

    pyplot.plot([1])
    pyplot.tight_layout()
    close_figures()
    vars(pyplot).update(show=lambda *args, **options: close_figures(), pause=_nothing)


def close_figures() -> None:
    if (pyplot := sys.modules.get("matplotlib.pyplot")) and pyplot.get_fignums():
        pyplot.close("all")


@cache
def shell() -> Any:
    """Made on first use, since IPython takes longer to load than a notebook takes to grade."""
    from IPython.core.interactiveshell import InteractiveShell
    from IPython.utils.text import SList
    from traitlets.config import Config

    config = Config({"HistoryManager": {"enabled": False}})
    folder = os.path.abspath(".ipython")
    made: Any = InteractiveShell.instance(config=config, user_module=notebook, ipython_dir=folder)
    # No program can be started here, and `!pip install` must not end its cell.
    made.system, made.getoutput = _nothing, lambda *args, **options: SList()
    made.enable_gui = _nothing
    for name in IDLE_MAGICS:
        made.register_magic_function(_nothing, "line_cell", name)
    vars(builtins).update(display=_nothing)
    return made

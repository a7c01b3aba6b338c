"""Runs notebooks in real IPython, in the release's folder, and says which checks pass in each.

An answer passes if its check does just after the last cell that defines it, or at the end.
"""

import json
import re
import sys
from pathlib import Path

from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output

sys.path.insert(0, ".")
from selfcheck.attempt import passes
from selfcheck.examples import SPECS


def is_written(function):
    code = getattr(function, "__code__", None)
    return code and function.__module__ == "__main__" and "NotImplementedError" not in code.co_names


def passing(shell, cells):
    shell.reset()
    env, latest, at_its_cell = shell.user_ns, {}, {}
    for cell in cells:
        shell.run_cell(cell)
        for name, spec in SPECS.items():
            if is_written(env.get(name)) and env[name] is not latest.get(name):
                latest[name], at_its_cell[name] = env[name], passes(env, spec)
            elif not is_written(env.get(name)) and re.search(rf'def {name}.*\n +[^ "]', cell):
                # It may have been defined and then overwritten, which cannot be seen from here.
                at_its_cell[name] = False
    return [name for name in latest if at_its_cell[name] or passes(env, SPECS[name])]


if __name__ == "__main__":
    shell = InteractiveShell.instance()
    shell.showtraceback = shell.showsyntaxerror = lambda *args, **options: None
    with capture_output():
        verdicts = [passing(shell, cells) for cells in json.loads(Path(sys.argv[1]).read_bytes())]
    print(json.dumps(verdicts))

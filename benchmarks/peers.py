"""Stock Otter, set up to grade the same notebooks with the same checks."""

from concurrent.futures import ThreadPoolExecutor

import kit


def otter_run(autograder_zip, notebooks, folder, at_once):
    """Return the questions on which each notebook lost points."""

    def grade(path):
        tests = kit.otter_run(autograder_zip, path.read_bytes(), folder / path.stem)["tests"]
        return [test["name"] for test in tests[1:] if test["score"] < test["max_score"]]

    with ThreadPoolExecutor(at_once) as pool:
        return dict(zip((path.stem for path in notebooks), pool.map(grade, notebooks)))

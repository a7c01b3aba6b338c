"""Times the kit beside stock Otter in one run, and checks the grades that it times."""

import argparse
import compileall
import json
import os
import platform
import shutil
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import nbformat
import psutil
from nbclient import NotebookClient

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

import classes
import kit
from pages import time_pages

CORES = 2
REPEATS = 5
AUTOGRADER = "release/autograder.zip"
TIME_EACH_CHECK = """
import time
slowest = 0
for name in {names}:
    start = time.perf_counter()
    grader.check(name)
    slowest = max(slowest, time.perf_counter() - start)
print(slowest)"""
SCRATCH = [
    "print(predict(X_houses, np.array([2, -1]), 3))",
    "import matplotlib.pyplot as plt\nplt.scatter(X_line, y_line)\nplt.show()",
    "pd.DataFrame(X_train).describe()",
    "LinearRegression().fit(X_train, y_train).coef_",
    "w_best",
]


def timed(function, *args, **options):
    start = time.perf_counter()
    result = function(*args, **options)
    return time.perf_counter() - start, result


def typical(function, *args, **options):
    return statistics.median(timed(function, *args, **options)[0] for _ in range(REPEATS))


def row(work, result):
    print(f"| {work} | {result} |", flush=True)


def confirm(work, lost, expected):
    if sorted(lost) != sorted(expected):
        sys.exit(f"{work} lost points on {lost}, not on {expected}, so its time means nothing.")


def lost_in(document):
    return [
        test["name"]
        for test in document["tests"]
        if test.get("score", 0) < test.get("max_score", 0)
    ]


def memory_of(process):
    """Shared pages count once, split among the processes that share them."""
    total = 0
    with suppress(psutil.Error):
        for member in [process, *process.children(recursive=True)]:
            with suppress(psutil.Error):
                total += member.memory_full_info().pss
    return total


def grade_class(folder, samples):
    """Return the seconds taken and the peak megabytes."""
    command = ["linreg-kit", "grade", "in", "--out", "out"]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    start, peak = time.perf_counter(), 0
    with subprocess.Popen(command, cwd=folder, env=kit.environment(), **quiet) as grader:
        while grader.poll() is None:
            peak = max(peak, memory_of(psutil.Process(grader.pid)))
            with suppress(subprocess.TimeoutExpired):
                grader.wait(2)
    seconds = time.perf_counter() - start
    rows = {row["student"]: row for row in kit.read_csv(folder / "out/grades.csv")}
    for student, sample in samples.items():
        lost = [name for name, full in kit.POINTS.items() if float(rows[student][name]) < full]
        if not (sample.get("may_review") and rows[student]["status"] == "review"):
            confirm(student, lost, sample["loses"])
    return seconds, peak / 2**20


def otter_each(work, name, notebooks):
    """Return the seconds a notebook that `otter run` takes, two at a time."""

    def grade(number, notebook, expected):
        folder = work / f"otter-{name}" / str(number)
        confirm("otter run", lost_in(kit.otter_run(work / AUTOGRADER, notebook, folder)), expected)

    with ThreadPoolExecutor(CORES) as pool:
        jobs = pool.map(grade, range(len(notebooks)), *zip(*notebooks))
        return timed(list, jobs)[0] / len(notebooks)


def executed(content, folder):
    notebook = nbformat.reads(kit.as_bytes(content).decode(), 4)
    client = NotebookClient(notebook, resources={"metadata": {"path": folder}})
    return client.execute(env=kit.environment(), stderr=subprocess.DEVNULL)


def small_things(work):
    row("`--help`", f"{typical(kit.run, 'linreg-kit', '--help'):.2f} s")
    row("`build`", f"{timed(kit.run, 'linreg-kit', 'build', cwd=work)[0]:.1f} s")
    timer = TIME_EACH_CHECK.format(names=list(kit.POINTS))
    (slip,) = kit.sample("predict-no-bias").values()
    cells = executed(kit.notebook(after=[timer, slip, timer]), work / "assignment").cells
    passing, failing = (float(cells[i].outputs[0].text) for i in (-3, -1))
    row("The slowest `grader.check`", f"{passing:.3f} s passing, {failing:.3f} s failing")
    seconds, saved = timed(executed, kit.notebook(), work / "assignment")
    size = len(json.dumps(saved)) / 1e6
    row("The solved notebook in a kernel", f"{seconds:.1f} s, {size:.1f} MB saved")
    return saved


def one_notebook(work):
    zipfile.ZipFile(work / AUTOGRADER).extractall(work / "mock/source")
    compileall.compile_dir(work / "mock/source/files/linreg_kit", quiet=1)  # As setup.sh does.
    path = work / "mock/submission/ana.ipynb"
    routes = {
        "grade": (["linreg-kit", "grade", path, "--out", "."], "results/ana.json"),
        "run_autograder": (["bash", "source/run_autograder"], "results/results.json"),
    }
    slip = kit.sample("predict-no-bias")
    for title, notebook, expected in (
        ("One clean notebook", kit.notebook(), []),
        ("One with scratch cells and a mistake", kit.notebook(after=SCRATCH, **slip), ["predict"]),
    ):
        kit.save(path, notebook)
        otter = typical(otter_each, work, "one", [(notebook, expected)])
        row(f"{title}, `otter run`", f"{otter:.1f} s")
        for name, (command, results) in routes.items():
            seconds = typical(kit.run, *command, cwd=work / "mock")
            confirm(name, lost_in(json.loads((work / "mock" / results).read_bytes())), expected)
            row(f"{title}, cold, `{name}`", f"{seconds:.2f} s: {otter / seconds:.1f} times faster")


def hangs(work):
    def grade(names):
        answers = {name: kit.at_start(name, "while True: pass")[name] for name in names}
        path = kit.save(work / "hangs/ana.ipynb", kit.notebook(**answers))
        seconds, _ = timed(kit.run, "linreg-kit", "grade", path, "--out", "out", cwd=path.parent)
        confirm(
            "A hang", lost_in(json.loads((work / "hangs/out/results/ana.json").read_bytes())), names
        )
        return seconds

    row("One answer that hangs adds", f"{grade(['gradient']) - grade([]):.1f} s")
    row("A notebook whose six answers hang", f"{grade(list(kit.POINTS)):.1f} s")


def whole_classes(work, size, sample_size, seed):
    for kind in (classes.plain, classes.curious, classes.varied, classes.messy):
        name = kind.__name__
        samples = classes.make_class(work / name / "in", kind, size, seed)
        notebooks = [
            ((work / name / "in" / student / kit.NOTEBOOK).read_bytes(), sample["loses"])
            for student, sample in list(samples.items())[:sample_size]
        ]
        if kind is classes.messy:
            notebooks = [(kit.notebook(), [])] * sample_size
        # Otter is timed on both sides of the kit, since a shared machine's speed drifts.
        before = otter_each(work, name, notebooks)
        seconds, _ = grade_class(work / name, samples)
        otter = statistics.fmean([before, otter_each(work, name, notebooks)])
        ratio = f"{otter * size / seconds:.0f} times faster than {otter:.2f} s a notebook"
        row(f"{size:,} {name} notebooks", f"{seconds:.1f} s: {ratio}")
    for name, milliseconds in time_pages(work / "plain/out").items():
        row(f"Pages for {size:,} students: {name}", f"{milliseconds:.0f} ms")


def growth(work, saved, size, seed):
    """The plain class is timed again between the two that are compared with it."""
    samples = classes.make_class(work / "saved/in", classes.plain, size, seed, saved)
    heavy, _ = grade_class(work / "saved", samples)
    shutil.rmtree(work / "saved")
    samples = classes.make_class(work / "again/in", classes.plain, size, seed)
    plain, _ = grade_class(work / "again", samples)
    row("The plain class, saved with its outputs", f"{heavy / plain:.2f} times as long")
    samples = classes.make_class(work / "large/in", classes.plain, 10 * size, seed + 1)
    large, megabytes = grade_class(work / "large", samples)
    longer = f"{large / plain:.1f} times as long, in {megabytes:.0f} MB"
    row(f"{10 * size:,} plain notebooks", f"{large:.0f} s: {longer}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=1000, help="notebooks in a class")
    parser.add_argument("--sample", type=int, default=10, help="how many of them Otter grades")
    parser.add_argument("--seed", type=int, default=2027)
    args = parser.parse_args()
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:CORES])
    # Without bytecode Otter is twice as slow, which would flatter the kit.
    libraries = sysconfig.get_path("purelib")
    subprocess.run([sys.executable, "-m", "compileall", "-qq", "-j0", libraries])
    print(f"{CORES} cores, {platform.machine()}, Python {platform.python_version()}\n")
    row("Work", "Result")
    row("---", "---")
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        saved = small_things(work)
        one_notebook(work)
        hangs(work)
        whole_classes(work, args.size, args.sample, args.seed)
        growth(work, saved, args.size, args.seed)


if __name__ == "__main__":
    main()

"""Times the kit beside stock Otter and nbgrader in one run, and checks the grades that it times."""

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
from contextlib import suppress
from pathlib import Path

import nbformat
import psutil
from nbclient import NotebookClient

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

import kit
import peers
from classes import make_class

CORES = 2
REPEATS = 5
TIME_EACH_CHECK = """
import time
slowest = 0
for name in {names}:
    start = time.perf_counter()
    grader.check(name)
    slowest = max(slowest, time.perf_counter() - start)
print(slowest)"""


def timed(function, *args, **options):
    start = time.perf_counter()
    result = function(*args, **options)
    return time.perf_counter() - start, result


def typical(function, *args, **options):
    return statistics.median(timed(function, *args, **options)[0] for _ in range(REPEATS))


def confirm(lost, expected):
    wrong = {student: names for student, names in lost.items() if names != expected[student]}
    if wrong or not lost:
        sys.exit(f"These grades are wrong, so their times mean nothing: {wrong}")


def memory_of(process):
    """Shared pages count once, split among the processes that share them."""
    total = 0
    for member in [process, *process.children(recursive=True)]:
        with suppress(psutil.Error):
            total += member.memory_full_info().pss
    return total


def grade_class(folder, size, seed, saved=None):
    """Return the seconds taken, the peak megabytes and the marks that were expected."""
    expected = make_class(folder / "in", size, seed, saved)
    command = ["linreg-kit", "grade", "in", "--out", "out"]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    start, peak = time.perf_counter(), 0
    with subprocess.Popen(command, cwd=folder, env=kit.environment(), **quiet) as grader:
        while grader.poll() is None:
            peak = max(peak, memory_of(psutil.Process(grader.pid)))
            with suppress(subprocess.TimeoutExpired):
                grader.wait(1)
    seconds = time.perf_counter() - start
    rows = kit.read_csv(folder / "out/grades.csv")
    lost = {r["student"]: [q for q, full in kit.POINTS.items() if float(r[q]) < full] for r in rows}
    confirm({student: lost[student] for student in expected}, expected)
    return seconds, peak / 2**20, expected


def executed(content, folder):
    notebook = nbformat.reads(kit.as_bytes(content).decode(), 4)
    client = NotebookClient(notebook, resources={"metadata": {"path": folder}})
    return client.execute(env=kit.environment(), stderr=subprocess.DEVNULL)


def row(work, result):
    print(f"| {work} | {result} |", flush=True)


def small_things(work):
    row("`--help`", f"{typical(kit.run, 'linreg-kit', '--help'):.2f} s")
    row("`build`", f"{typical(kit.run, 'linreg-kit', 'build', cwd=work):.1f} s")
    timer = TIME_EACH_CHECK.format(names=list(kit.POINTS))
    (slip,) = kit.sample("predict-no-bias").values()
    cells = executed(kit.notebook(after=[timer, slip, timer]), work / "assignment").cells
    passing, failing = (float(cells[i].outputs[0].text) for i in (-3, -1))
    row("Slowest `grader.check`", f"{passing:.3f} s passing, {failing:.3f} s failing")
    seconds, saved = timed(executed, kit.notebook(), work / "assignment")
    row(
        "The solved notebook in a kernel",
        f"{seconds:.1f} s, {len(json.dumps(saved)) / 1e6:.1f} MB saved",
    )
    return saved


def one_notebook(work, autograder_zip):
    path = kit.save(work / "mock/submission/ana.ipynb", kit.notebook())
    zipfile.ZipFile(autograder_zip).extractall(work / "mock/source")
    compileall.compile_dir(work / "mock/source/files/linreg_kit", quiet=1)  # As setup.sh does.
    otter = typical(
        lambda: confirm(peers.otter_run(autograder_zip, [path], work / "one", 1), {"ana": []})
    )
    row("One notebook, `otter run`", f"{otter:.1f} s")
    for name, command, results in (
        ("grade", ["linreg-kit", "grade", path, "--out", "."], "results/ana.json"),
        ("run_autograder", ["bash", "source/run_autograder"], "results/results.json"),
    ):
        seconds = typical(kit.run, *command, cwd=work / "mock")
        assert json.loads((work / "mock" / results).read_bytes())["score"] == 100
        row(f"One notebook, `{name}`", f"{seconds:.2f} s: {otter / seconds:.1f} times faster")


def classes(work, autograder_zip, saved, size, sample_size, seed):
    seconds, _, expected = grade_class(work / "class", size, seed)
    sample = sorted((work / "class/in").iterdir())[:sample_size]
    otter, lost = timed(peers.otter_run, autograder_zip, sample, work / "otter", CORES)
    confirm(lost, expected)
    halves = [work / f"nbgrader{i}" for i in range(CORES)]
    for i, half in enumerate(halves):
        peers.prepare_nbgrader(autograder_zip, sample[i::CORES], half)
    nbgrader, _ = timed(peers.nbgrader, halves)
    for half in halves:
        confirm(peers.nbgrader_losses(half), expected)
    row(f"{size:,} notebooks", f"{seconds:.1f} s")
    for name, peer in (("`otter run`", otter), ("nbgrader", nbgrader)):
        each = peer / len(sample)
        row(
            f"{name}, two at a time, on {len(sample)} of them",
            f"{each:.2f} s a notebook: the kit is {each * size / seconds:.0f} times faster",
        )
    heavy, _, _ = grade_class(work / "saved", size, seed, saved)
    shutil.rmtree(work / "saved")
    row(
        "The same, saved with plots and animation",
        f"{heavy:.1f} s: {heavy / seconds:.2f} times as long",
    )
    large, megabytes, _ = grade_class(work / "large", 10 * size, seed + 1)
    row(
        f"{10 * size:,} notebooks",
        f"{large:.0f} s: {large / seconds:.1f} times as long, in {megabytes:.0f} MB",
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=1000, help="notebooks in the class")
    parser.add_argument("--sample", type=int, default=20, help="how many of them the peers grade")
    parser.add_argument("--seed", type=int, default=2027)
    args = parser.parse_args()
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:CORES])
    # Without bytecode the peers are twice as slow, which would flatter the kit.
    subprocess.run(
        [sys.executable, "-m", "compileall", "-qq", "-j0", sysconfig.get_path("purelib")]
    )
    print(f"{CORES} cores, {platform.machine()}, Python {platform.python_version()}\n")
    row("Work", "Result")
    row("---", "---")
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        saved = small_things(work)
        one_notebook(work, work / "release/autograder.zip")
        classes(work, work / "release/autograder.zip", saved, args.size, args.sample, args.seed)


if __name__ == "__main__":
    main()

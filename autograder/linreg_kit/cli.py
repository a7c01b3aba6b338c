"""The `linreg-kit` command. Each command imports what it needs, which keeps `--help` instant."""

import argparse
import io
import os
import signal
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .errors import KitError
from .supervisor.threads import ONE_THREAD

if TYPE_CHECKING:
    from .course.folder import Course
    from .grading.batch import Grades
    from .release.build import Release


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="linreg-kit", description="Build and grade the linear-regression assignment."
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, run: Any, summary: str) -> Callable[..., Any]:
        sub = commands.add_parser(name, help=summary, description=f"{summary.capitalize()}.")
        sub.set_defaults(run=run)
        return sub.add_argument

    demo = command("demo", _demo, "build the release, make a sample class and grade it")
    demo("--out", type=Path, default=Path("demo"), metavar="DIR", help="default: demo")
    build = command("build", _build, "write the student release, the solved notebook and both zips")
    build("--out", metavar="DIR", help="default: the course folder")
    grade = command("grade", _grade, "grade files, folders or a platform's download")
    grade("inputs", nargs="+", metavar="INPUT")
    grade("--out", type=Path, metavar="DIR", help="without it, results are only printed")
    grade("--gradebook", metavar="CSV", help="your platform's export, to fill in")
    grade("--column", metavar="NAME", help="the gradebook's column, if that is unclear")
    grade("--replace-grades", action="store_true", help="upload over grades from elsewhere too")
    grade("--marks", action="append", metavar="CSV", help="take in marks; may be repeated")
    grade("--jobs", type=int, metavar="N", help="default: the cores available")
    command("init", _init, "make an editable copy of the course")("folder", metavar="DIR")
    for option in (demo, build, grade):
        option("--course", metavar="DIR", help="default: the one you are in, else the packaged one")
    for option in (demo, grade):
        option("--unconfined", action="store_true", help="run students' code unprotected")
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    args = _parser().parse_args(argv)
    os.environ.update(ONE_THREAD)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace", line_buffering=True)
    try:
        args.run(args)
    except (KitError, OSError) as error:
        file = getattr(error, "filename", None)
        cause = f"{file}: {error.strerror}." if file and isinstance(error, OSError) else error
        print(f"linreg-kit: {cause}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("linreg-kit: stopped. Earlier results are whole.", file=sys.stderr)
        return 130
    return 0


def _shown(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if Path.cwd() in path.parents else path


def _course(args: argparse.Namespace) -> "Course":
    from .course.folder import DEFAULT, open_course

    course = open_course(args.course)
    packaged = course.root == DEFAULT and course.root != Path.cwd()
    print(f"Course: {'the packaged course' if packaged else course.root} ({course.settings.title})")
    return course


def _init(args: argparse.Namespace) -> None:
    from .course.folder import init

    print(f"Made a course in {init(args.folder).root}. It holds the answers, so keep it private.")
    print("Edit otter_config.json or solutions/lesson.md there, then run `linreg-kit build`.")


def _build(args: argparse.Namespace) -> None:
    from .release.build import build

    release = build(args.out, course=_course(args))
    _report_release(release)
    for note in release.notes:
        print(f"\n{note}")


def _report_release(release: "Release") -> None:
    print(
        "Built. The reference earns full marks, the starter none, and no answer is in the release."
    )
    print(f"  Hand out:      {_shown(release.student_zip)}")
    print(f"  On Gradescope: {_shown(release.autograder_zip)}")
    print(f"  Keep private:  {_shown(release.solved_notebook)}")


def _grade(args: argparse.Namespace) -> None:
    names = ("gradebook", "column", "replace_grades", "marks", "jobs", "unconfined")
    options = {name: getattr(args, name) for name in names}
    _grade_and_report(_course(args), args.inputs, args.out, **options)


def _grade_and_report(course: "Course", inputs: Any, out: Path | None, **options: Any) -> None:
    started = time.monotonic()
    from .grading.batch import grade
    from .outputs import terminal

    grades = grade(inputs, out, course=course, progress=True, **options)
    print(f"Confinement: {grades.confinement}\n")
    handed_in = [result for result in grades.results if result.status not in ("missing", "excused")]
    if len(handed_in) == 1:
        print(terminal.feedback(course.settings, handed_in[0]), end="\n\n")
        print(terminal.for_staff(handed_in[0]), end="\n\n")
    if grades.notices:
        print(terminal.notices(grades.notices), end="\n\n")
    if len(grades.results) > 1:
        print(terminal.summary(course.settings, grades.results), end="\n\n")
    advice = "" if out else " Add --out DIR to save."
    print(f"Finished in {time.monotonic() - started:.1f} s.{advice}")
    if out:
        _report_folder(grades, out)


def _report_folder(grades: "Grades", out: Path) -> None:
    print(f"  Open:   {out / 'report.html'}")
    if any(result.written_answers for result in grades.results):
        print(f"  Mark:   {out / 'marking.html'}")
    print(f"  Grades: {out / 'grades.csv'}")
    if book := grades.gradebook:
        print(f"  Upload: {out / 'upload.csv'} ({book.heading!r}, out of {book.points:g})")
        if waiting := sum(result.provisional for result in grades.results):
            print(f"          Totals left out of it until they are final: {waiting}")
    if grades.superseded:
        print(f"  Earlier versions of the files that changed: {_shown(grades.superseded)}")


def _demo(args: argparse.Namespace) -> None:
    from dataclasses import replace

    from msgspec import structs

    from .demo import make_sample_class
    from .release.build import build

    course = _course(args)
    release = build(args.out, course=course, run_notebooks=False)
    _report_release(release)
    starter = release.notebook.read_bytes()
    download, gradebook = make_sample_class(course, starter, args.out / "sample_class")
    print(f"\nGenerated a sample class with typical mistakes, and no real people: {download}")
    settings = structs.replace(course.settings, title=f"{course.settings.title} (sample class)")
    sample, out = replace(course, settings=settings), args.out / "graded"
    # Windows cannot confine code, and this class's code is the course's own.
    unconfined = args.unconfined or sys.platform == "win32"
    _grade_and_report(sample, download, out, gradebook=gradebook, unconfined=unconfined)
    elsewhere = f" --course {args.course}" if args.course else ""
    print(
        f"\nMark some answers and press S to save them. Then take them in:\n  linreg-kit grade "
        f"{download} --gradebook {gradebook} --out {out}{elsewhere} --marks FILE"
    )

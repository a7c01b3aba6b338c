"""From a download to final grades: marking in a real browser, the upload, and Canvas's replies."""

import csv
import io
import json
import re
import shutil
import zipfile
from functools import partial

import nbformat
import pytest

import kit
import linreg_kit
from linreg_kit.course.lesson import PLACEHOLDER

HEAD = "Student,ID,Section,Linear regression (9)\n    Points Possible,,,20.00\n"
SOLVED = json.dumps(kit.notebook())
SLIP = json.dumps(kit.notebook(**kit.sample("mse-half-loop")))


def brief(text):
    """Keep the prose and two answers, which a class of 150 is much quicker to grade with."""
    notebook, answers = json.loads(text), ("def predict", "def mse_loss", "import numpy")
    cells = [
        cell
        for cell in notebook["cells"]
        if cell["cell_type"] == "markdown" or "".join(cell["source"]).startswith(answers)
    ]
    return json.dumps(notebook | {"cells": cells})


def gradebook(folder, grades):
    rows = "".join(f"Pupil {id_},{id_},A,{grade}\n" for id_, grade in grades.items())
    return kit.save(folder / "gradebook.csv", HEAD + rows)


def uploaded(out):
    rows = kit.read_csv(out / "upload.csv")[1:]
    return {int(row["ID"]): float(row["Linear regression (9)"]) for row in rows}


def statuses(grades):
    return {int(result.student): result.status for result in grades.results}


def deserved(id_, question):
    return (id_ // question) % 4


def handed_in(id_):
    """An answer says what it deserves. Those to question 3 come in four wordings only."""
    text = brief(SLIP if id_ % 10 == 0 else SOLVED)
    for question, own in ((1, f"Take {id_}."), (2, f"Take {id_ % 3}."), (3, "")):
        answer = (
            f"Worth {deserved(id_, question)}. {own}" if id_ % 5 or question != 2 else "Worth 0."
        )
        text = text.replace(PLACEHOLDER, answer, 1)
    return text


def mark_a_share(page, path, share, folder):
    """Use the keyboard alone. Return the saved file."""
    page.goto(path.as_uri())
    for key in ("Tab", str(share), "Tab", "2", "Enter"):
        page.keyboard.press(key)
    marked = 0
    while (state := page.evaluate(STATE))["left"]:
        worth = state["answer"][len("Worth ")]
        page.keyboard.type({"0": "0", "1": "2", "2": "13", "3": "a"}[worth])
        marked += 1
        assert marked < 450, page.inner_text("body")
        if marked == 1:
            page.keyboard.type('c=See "scale", é')
        if marked == 2:
            page.keyboard.press("c")
            page.keyboard.press("ArrowDown")
        page.keyboard.press("Enter")
        if marked == 40:
            before = page.inner_text("body")
            page.reload()
            assert page.inner_text("body") == before
            assert "not yet saved" in before
            assert "Pupil" not in before
    with page.expect_download() as download:
        page.keyboard.press("s")
    assert "All saved" in page.inner_text("#status")
    return shutil.copy(download.value.path(), folder / download.value.suggested_filename)


STATE = """({
    answer: document.getElementById("answer").textContent,
    left: [...document.querySelectorAll("progress")].some(bar => bar.value < bar.max),
})"""


def test_two_assistants_mark_a_class(course, page, tmp_path):
    course.configure(written={"1": 3, "2": 3, "3": 6}, late_policy={"percent_per_day": 10})
    course.configure(questions={"predict": 90, "mse_loss": 10})
    for question in ("gradient_descent", "normal_equation"):
        # These sections ask written questions 1 and 2.
        course.replace("solutions/lesson.md", f'has("{question}") %>\n###', "true %>\n###")
    ids, out = range(1, 151), tmp_path / "out"
    files = {f"pupil{id_}_{id_}_{900 + id_}_lab.ipynb": handed_in(id_) for id_ in ids}
    inputs = [kit.save(tmp_path / "submissions.zip", kit.archive(files))]
    options = {
        "course": course.root,
        "gradebook": gradebook(tmp_path, dict.fromkeys([*ids, 151], "")),
    }
    linreg_kit.grade(inputs, out, **options)
    assert uploaded(out) == {}

    pages = [page, page.context.browser.new_page()]
    saved = [mark_a_share(pages[n], out / "marking.html", n + 1, tmp_path) for n in (0, 1)]
    rows = "student,question,score\n20,mse_loss,7\n"
    rows += "".join(
        f"151,{row}\n" for row in ("days_late,2", "written_1,3", "written_2,1", "written_3,0")
    )
    inputs.append(kit.save(tmp_path / "151.ipynb", handed_in(151)))
    grades = linreg_kit.grade(
        inputs, out, marks=[*saved, kit.save(tmp_path / "mine.csv", rows)], **options
    )

    totals = {
        id_: (100 if id_ % 10 else 90)
        + deserved(id_, 1)
        + (deserved(id_, 2) if id_ % 5 else 0)
        + 2 * deserved(id_, 3)
        for id_ in ids
    }
    totals |= {20: totals[20] + 7, 151: 83.2}
    assert {
        int(r["student"]): float(r["total"]) for r in kit.read_csv(out / "grades.csv")
    } == totals
    assert uploaded(out) == {id_: round(total / 112 * 20, 2) for id_, total in totals.items()}
    assert set(statuses(grades).values()) == {"graded"}
    document = json.loads((out / "results/20.json").read_bytes())
    assert document["score"] == sum(kit.scores_in(document).values()) == totals[20]
    commented = [
        r.student
        for r in grades.results
        if r.written_answers[0].comment.endswith('\n=See "scale", é')
    ]
    assert len(commented) == 4
    page.reload()
    assert page.inner_text("#status") == "Every mark here is in marks.csv."
    page.goto((out / f"feedback/{commented[0]}.html").as_uri())
    assert '=See "scale", é' in page.inner_text("body")


def test_the_page_keeps_marks_and_asks_again_about_changed_work(course, page, tmp_path):
    def run(answer, *marks):
        kit.save(tmp_path / "ana.ipynb", SOLVED.replace(PLACEHOLDER, answer, 1))
        grades = linreg_kit.grade(tmp_path / "ana.ipynb", tmp_path, course=course.root, marks=marks)
        return grades.results[0].status, grades.results[0].total

    def in_a_new_tab(*keys):
        with browser.new_page() as tab:
            tab.goto((tmp_path / "marking.html").as_uri())
            warning = tab.inner_text("#warning")
            for key in keys:
                tab.keyboard.press(key)
            return warning

    def saved():
        with browser.new_page() as tab, tab.expect_download() as download:
            tab.goto((tmp_path / "marking.html").as_uri())
            tab.keyboard.press("s")
            return shutil.copy(download.value.path(), tmp_path / "saved.csv")

    browser = page.context.browser.new_context()
    course.configure(written={"1": 3})
    assert run("First") == ("unmarked", 100)
    in_a_new_tab(*"p2.5")
    assert run("Second", saved()) == ("review", 102.5)
    assert "has changed" in in_a_new_tab("Enter")
    assert run("Second", saved()) == ("graded", 102.5)


def test_an_upload_undoes_no_grade_that_a_person_set(tmp_path):
    def run(text, existing, **options):
        for id_ in (1, 2, 3):
            kit.save(tmp_path / f"in/pupil{id_}_{id_}_{90 + id_}_lab.ipynb", text)
        book = gradebook(tmp_path, {**dict(enumerate(existing, 1)), 4: "EX", 5: "7"})
        return statuses(linreg_kit.grade(tmp_path / "in", tmp_path, gradebook=book, **options))

    found = run(SLIP, ["", "", "19.50"])
    assert found == {1: "graded", 2: "graded", 3: "review", 4: "excused", 5: "missing"}
    assert uploaded(tmp_path) == {1: 18, 2: 18}
    assert run(SOLVED, ["18.00", "18.40", "18.00"])[2] == "review"
    assert uploaded(tmp_path) == {1: 20}
    assert run(SOLVED, ["18.00", "18.40", "18.00"], replace_grades=True)[2] == "graded"
    assert uploaded(tmp_path) == {1: 20, 2: 20, 3: 20}


def test_a_folder_of_format_1_knows_what_it_uploaded(tmp_path):
    shutil.unpack_archive(kit.ROOT / "tests/format_1.tar.xz", tmp_path)
    # The instructor imported upload.csv, having first raised one grade in it by hand.
    book = (tmp_path / "graded/upload.csv").read_text().replace(",0.00", ",5.00")
    kit.save(tmp_path / "graded/upload.csv", book)
    marks = kit.save(tmp_path / "more.csv", "student,question,score\n1002,total,95")
    linreg_kit.grade(kit.save(tmp_path / "other.ipynb", SOLVED), tmp_path / "graded")
    export = kit.save(tmp_path / "export.csv", book)
    grades = linreg_kit.grade(
        tmp_path / "class", tmp_path / "graded", gradebook=export, marks=marks
    )
    assert statuses(grades)[1003] == "review"
    rows = list(csv.reader(io.StringIO((tmp_path / "graded/upload.csv").read_text())))[2:]
    assert {row[1]: row[-1] for row in rows} == {"1001": "20.00", "1002": "19.00"}


def test_gradescopes_export_gets_the_penalty_that_gradescope_gave(course, tmp_path):
    course.configure(late_policy={"percent_per_day": 10})
    results = {"extra_data": {"overdue_seconds": 30 * 3600}}
    index = {"submission_1": {":submitters": [{":sid": "7"}], ":results": results}}
    files = {"submission_metadata.yml": index, "submission_1/lab.ipynb": SOLVED}
    export = kit.save(tmp_path / "export.zip", kit.archive(files))
    (result,) = linreg_kit.grade(export, course=course.root).results
    assert (result.status, result.late, result.total) == ("graded", True, 80)


def test_an_emailed_file_leaves_no_stale_feedback(tmp_path):
    files = {"ana_1025_7_lab.ipynb": SLIP, "bo_1026_8_lab.ipynb": SLIP}
    download, out = kit.save(tmp_path / "submissions.zip", kit.archive(files)), tmp_path / "out"
    linreg_kit.grade(download, out)
    linreg_kit.grade([download, kit.save(tmp_path / "1025.ipynb", SOLVED)], out)
    assert sorted(path.name for path in (out / "feedback").iterdir()) == ["1025.html", "1026.html"]
    assert "100 / 100" in (out / "feedback/1025.html").read_text(encoding="utf-8")


def canvas_takes(archive, attachments, groups):
    """Apply the rules of "Re-upload Submissions". Return what each user sees, by its name."""
    seen = {}
    for path in archive.namelist():
        name = path.rpartition("/")[2]
        rest = re.sub(f"^({'|'.join(groups)})_", "", name)
        pieces = [piece for piece in rest.split("_") if piece != "LATE"]
        ids = pieces[1:3] if pieces[0] == "anon" else [p for p in pieces if p.isdigit()][:2]
        assert not name.startswith("._") and not pieces[-1].startswith("link")
        seen[ids[0], attachments[tuple(ids)]] = archive.read(path)
    return seen


@pytest.fixture(scope="module")
def replies(tmp_path_factory):
    folder = tmp_path_factory.mktemp("canvas")
    rude = SLIP.replace(PLACEHOLDER, "``` <b>bold</b>", 1)
    work = {
        ("ana_LATE", "1", "91", "link to lab.ipynb"): rude,
        ("bo", "2", "92", "lab.zip"): kit.archive({"lab.ipynb": SOLVED}),
        ("cy", "3", "93", "lab.py"): "import numpy as np\n" + kit.SOLUTIONS["predict"],
        ("di", "4", "94", "lab.ipynb"): SOLVED[:500],
        ("ed", "5", "95", "lab.pdf"): "%PDF-1.4",
        ("team_2", "6", "96", "lab.ipynb"): SOLVED,
    }
    download = kit.archive({"_".join(name): content for name, content in work.items()})
    people = zip(["Ana", "Bo", "Cy", "Di", "Ed", "Flo", "Gus"], [""] * 5 + ["Team_2"] * 2)
    book = "Student,ID,Section,Group,Linear regression (9)\n    Points Possible,,,,20\n"
    book += "".join(f"{name},{id_},A,{group},\n" for id_, (name, group) in enumerate(people, 1))
    marks = "student,question,score,comment\n1,written_1,,Say why.\n6,total,50,Private.\n"
    kit.save(folder / "submissions.zip", download)
    kit.save(folder / "book.csv", book)
    kit.save(folder / "more.csv", marks)
    options = ["--gradebook", "book.csv", "--marks", "more.csv", "--out", "out"]
    kit.cli("grade", "submissions.zip", *options, cwd=folder)
    attachments = {(user, file): name for _, user, file, name in work}
    return canvas_takes(
        zipfile.ZipFile(folder / "out/canvas_feedback.zip"), attachments, ["team_2"]
    )


def test_canvas_returns_each_student_a_file_that_opens_under_its_name(replies):
    assert sorted(user for user, _ in replies) == ["1", "2", "3", "4", "6"]
    zipped = zipfile.ZipFile(io.BytesIO(replies["2", "lab.zip"]))
    notebooks = [content for (_, name), content in replies.items() if name.endswith(".ipynb")]
    for content in (*notebooks, zipped.read(kit.COURSE.settings.notebook)):
        nbformat.validate(json.loads(content))
    compile(replies["3", "lab.py"], "lab.py", "exec")
    assert b"predict: 10 / 10" in replies["3", "lab.py"]
    assert b"ends early" in replies["4", "lab.ipynb"]


def test_the_returned_notebook_is_the_students_own_with_the_feedback(replies):
    feedback, *cells = json.loads(replies["1", "link to lab.ipynb"])["cells"]
    assert all(text in feedback["source"] for text in ("90 / 100", "Say why.", "``````text"))
    assert kit.sample("mse-half-loop")["mse_loss"] in [cell["source"] for cell in cells]
    assert len(cells) == len(json.loads(SLIP)["cells"])
    assert b"Private." not in replies["6", "lab.ipynb"]


def marked_on_the_page(browser, out, *keys):
    """Return the file that the page saves after `keys`, and the answer that it opened on."""
    with browser.new_page() as tab, tab.expect_download() as download:
        tab.goto((out / "marking.html").as_uri())
        opening = tab.inner_text("main section")
        for key in (*keys, "s"):
            tab.keyboard.press(key)
        return shutil.copy(download.value.path(), out.parent / "saved.csv"), opening


def test_one_students_mark_reaches_nobody_else_with_the_same_answer(course, page, tmp_path):
    course.configure(written={"1": 3})
    for name in ("ana/a.ipynb", "bo/a.ipynb", "cy/a.ipynb", "cy/answers.docx"):
        kit.save(tmp_path / "in" / name, SOLVED)
    typed = kit.save(tmp_path / "m.csv", "student,question,score,comment\nana,written_1,3,Private")
    run = partial(linreg_kit.grade, tmp_path / "in", tmp_path / "out", course=course.root)
    run(marks=typed)
    saved, _ = marked_on_the_page(
        page.context.browser, tmp_path / "out", "Enter", "0", "Enter", "0"
    )
    answers = [result.written_answers[0] for result in run(marks=saved).results]
    assert [(one.score, "Private" in one.comment) for one in answers] == [
        (3, True),
        (0, False),
        (0, False),
    ]
    assert "cy/answers.docx" in (tmp_path / "out/marking.html").read_text(encoding="utf-8")


def test_the_page_scores_earlier_ticks_and_rescales_earlier_scores(course, page, tmp_path):
    def run(*keys):
        linreg_kit.grade(path, out, course=course.root)
        saved, opening = marked_on_the_page(page.context.browser, out, *keys)
        (result,) = linreg_kit.grade(path, out, course=course.root, marks=saved).results
        return result.status, result.total, "given out of 3" in opening

    path, out = kit.save(tmp_path / "ana.ipynb", SOLVED), tmp_path / "out"
    assert run("1", "2") == ("graded", 100, False)
    course.configure(written={"1": 3})
    assert run("Enter") == ("graded", 102, False)
    course.configure(written={"1": 1.5})
    assert run("Enter") == ("graded", 101, True)


def test_a_student_keeps_their_id_and_marks_however_their_work_arrives(course, tmp_path):
    def run(*inputs, rows=""):
        marks = kit.save(tmp_path / "m.csv", f"student,question,score\n{rows}")
        book = gradebook(tmp_path, {7: "", 8: ""})
        grades = linreg_kit.grade(inputs, out, course=course.root, gradebook=book, marks=marks)
        return {result.student: result.status for result in grades.results}, uploaded(out)

    course.configure(late_policy={"percent_per_day": 10})
    out = tmp_path / "out"
    seven, eight = (kit.save(tmp_path / f"Pupil {id_}.ipynb", SOLVED) for id_ in (7, 8))
    assert run(seven, rows="7,days_late,3\n8,total,0")[1] == {7: 14, 8: 0}
    download = kit.save(tmp_path / "in.zip", kit.archive({"pupil7_7_91_a.ipynb": SOLVED}))
    assert run(download, eight) == ({"Pupil 7": "graded", "8": "review"}, {7: 14})


def test_a_slip_in_the_command_or_the_course_is_pointed_out(tmp_path):
    files = {f"p{id_}_{id_}_9{id_}_a.ipynb": kit.notebook(gradient=None) for id_ in range(1, 6)}
    download, out = kit.save(tmp_path / "in.zip", kit.archive(files)), tmp_path / "out"
    inputs = [download, kit.save(tmp_path / "1.ipynb", SOLVED)]
    (unmatched,) = linreg_kit.grade(inputs, out, gradebook=gradebook(tmp_path, {8: ""})).notices
    assert "No submission fits" in unmatched
    left_out, no_gradebook, unwritten = linreg_kit.grade(download, out).notices
    assert "without 1.ipynb" in left_out and "--gradebook" in no_gradebook
    assert "Nobody wrote gradient" in unwritten
    assert linreg_kit.grade(inputs, out).notices == []


def test_a_forgotten_input_does_not_send_a_grade_back_to_earlier_work(tmp_path):
    def run(*inputs):
        book = gradebook(tmp_path, {1: "", 2: ""})
        return statuses(linreg_kit.grade(inputs, out, gradebook=book))[1], uploaded(out)

    files = {"pupil1_1_91_a.ipynb": SLIP, "pupil2_2_92_a.ipynb": SLIP}
    download, out = kit.save(tmp_path / "in.zip", kit.archive(files)), tmp_path / "out"
    emailed = kit.save(tmp_path / "1.ipynb", SOLVED)
    assert run(download, emailed)[1] == {1: 20, 2: 18}
    assert run(download) == run(download) == ("review", {2: 18})
    emailed.unlink()
    assert run(download) == ("graded", {1: 18, 2: 18})


def test_a_grade_set_back_to_one_that_no_export_showed_is_a_persons(tmp_path):
    def run(text, existing):
        path = kit.save(tmp_path / "pupil1_1_91_a.ipynb", text)
        book = gradebook(tmp_path, {1: existing})
        return statuses(linreg_kit.grade(path, out, gradebook=book))[1], uploaded(out)

    out = tmp_path / "out"
    run(SLIP, "")
    run(SOLVED, "")
    assert run(SOLVED, "18.00") == ("review", {})
    assert run(SLIP, "20.00") == run(SLIP, "20.00") == ("graded", {1: 18})

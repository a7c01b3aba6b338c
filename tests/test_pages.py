"""What people read: the tables, the terminal, and the pages in a real browser."""

import json
from itertools import groupby, zip_longest

import pytest

import kit
import linreg_kit
from linreg_kit.course.lesson import PLACEHOLDER
from linreg_kit.grading.results import QuestionResult, Result
from linreg_kit.intake.written import WrittenAnswer
from linreg_kit.outputs.alike import like_with_like
from linreg_kit.outputs.pages import report_page
from linreg_kit.outputs.writer import file_names

ATTACK = "<img src=x onerror=document.title='run'>"
SCRIPT = "</script><script>document.title='run'</script><!--"


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("class")
    rude = kit.notebook(**kit.at_start("gradient_descent", f"raise ValueError({ATTACK!r})"))
    kit.save(folder / "in/=SUM(A1).ipynb", kit.notebook(**kit.sample("mse-half-loop")))
    kit.save(folder / f"in/{ATTACK}.ipynb", json.dumps(rude).replace(PLACEHOLDER, SCRIPT))
    kit.save(folder / "in/ana.ipynb", kit.notebook())
    return folder / "out", linreg_kit.grade(folder / "in", folder / "out", jobs=1)


def test_the_table_the_json_and_the_dataframe_agree(graded):
    out, grades = graded
    rows = kit.read_csv(out / "grades.csv")
    assert list(rows[0]) == [
        "student",
        "name",
        "file",
        *kit.POINTS,
        "total",
        "status",
        "late",
        "notes",
    ]
    assert (
        [float(row["total"]) for row in rows]
        == grades.to_dataframe()["total"].tolist()
        == [75, 90, 100]
    )
    assert (rows[1]["student"], rows[1]["file"]) == ("'=SUM(A1)", "'=SUM(A1).ipynb")
    (path,) = (out / "results").glob("_SUM*.json")
    tests = json.loads(path.read_bytes())["tests"]
    assert [test["extra_data"]["mistake"] for test in tests[1:3]] == [None, "half-mse"]


def test_feedback_holds_the_students_own_code_only(tmp_path):
    kit.save(
        tmp_path / "in/ana.ipynb",
        kit.notebook(**{**dict.fromkeys(kit.POINTS), **kit.sample("mse-rmse")}),
    )
    kit.save(tmp_path / "in/bo.ipynb", kit.notebook())
    linreg_kit.grade(tmp_path / "in", tmp_path / "out")
    text = (tmp_path / "out/feedback/ana.html").read_text(encoding="utf-8")
    assert "math.sqrt(sq.mean())" in text
    assert not any(
        private in text
        for private in ("X @ w", "bo.ipynb", "question.check", "https:", "question.mistake")
    )


def test_the_report_sorts_and_keeps_text_as_text(graded, page):
    out, _ = graded
    page.goto((out / "report.html").as_uri())
    totals = page.locator("#students tbody strong")
    page.get_by_role("button", name="Total").click()
    assert totals.all_inner_texts() == ["75", "90", "100"]
    page.get_by_role("button", name="Total").click()
    assert totals.all_inner_texts() == ["100", "90", "75"]
    assert "half-mse" in page.inner_text("#mistakes")
    assert page.locator("img").count() == 0
    page.locator("#students").get_by_role("link", name=ATTACK).click()
    assert ATTACK in page.inner_text(".note")
    assert (page.locator("img").count(), page.title()) == (0, "Linear regression: feedback")
    page.goto((out / "marking.html").as_uri())
    page.fill("#find", "onerror")
    page.click("#names")
    assert ATTACK in page.inner_text("#who")
    assert page.inner_text("#answer") == SCRIPT
    assert (page.locator("img").count(), page.title()) == (0, "Linear regression: marking")


def test_the_report_says_whom_to_look_at_and_what_to_reteach(tmp_path, page):
    def result(student, *mistakes, answer="", total=50):
        questions = [
            QuestionResult(name, 0 if one else points, points, one or "", one, "", "", [])
            for (name, points), one in zip_longest(kit.POINTS.items(), mistakes)
        ]
        written = [WrittenAnswer("1", "Why?", answer)]
        return Result("graded", student, "", student, False, total, questions, written)

    essay = " ".join(f"word{number}" for number in range(40))
    results = [
        result("slow", "time-limit", answer=essay),
        result("banned", "banned-library", answer=essay.replace("word20", "other")),
        result("nothing", total=0, answer="Too big."),
        result("twice" + "x" * 500, "no-return", "no-return", answer="Too big."),
        result("once", None, "no-return", answer=" ".join(essay.split()[::-1])),
        *(result(f"rare{number}", f"slip-{number}") for number in range(30)),
    ]
    names = file_names(one.student for one in results)
    report = report_page(kit.COURSE.settings, results, names, "none")
    page.set_viewport_size({"width": 375, "height": 700})
    page.goto(kit.save(tmp_path / "report.html", report).as_uri())
    assert page.locator("#attention a").all_inner_texts() == ["banned", "slow", "nothing"]
    assert page.locator("#attention code").all_inner_texts() == ["predict", "predict"]
    rows = page.locator("#mistakes tbody tr")
    assert (rows.count(), rows.first.locator("a").count()) == (33, 2)
    assert page.locator(".copies a").all_text_contents() == ["slow", "banned"]
    assert page.evaluate("document.documentElement.scrollWidth") == 375


def test_like_answers_come_together():
    topics = ["the scale of population", "rate was too big", "no idea at all"]
    texts = [f"{topics[number % 3]} {number}" for number in range(30)]
    order = like_with_like(texts)
    assert sorted(order) == list(range(30))
    assert len(list(groupby(position % 3 for position in order))) == 3


def test_one_file_prints_its_feedback_without_control_characters(tmp_path):
    slip = "def predict(X, w, b):  # \x1b[2J\n    return X @ w"
    printed = kit.cli(
        "grade", kit.save(tmp_path / "ana.ipynb", kit.notebook(predict=slip)), cwd=tmp_path
    ).stdout
    assert "Course: the packaged course" in printed
    assert "ana: 90 / 100" in printed
    assert "off by `b`" in " ".join(printed.split())
    assert "\x1b" not in printed

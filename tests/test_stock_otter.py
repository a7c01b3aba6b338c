"""Stock `otter run` accepts the zip, and gives the same marks as our grader."""

import pytest

import kit

SPREAD = [
    "predict-no-bias",
    "predict-scales-x-in-place",
    "mse-global-y-train",
    "r2-np-clip",
    "ne-sklearn-fit",
    "ne-round-four",
    "grad-bias-sign",
    "gd-mutable-default",
    "gd-closed-form",
    "gd-ok-generator",
    "more-gd-sklearn-logged-loss",
]


@pytest.mark.parametrize(
    ("answers", "total"),
    [({}, 100), (dict.fromkeys(kit.POINTS), 0), ({"gradient_descent": None}, 75)],
)
def test_the_released_notebook(release, tmp_path, answers, total):
    document = kit.otter_run(release.autograder_zip, kit.notebook(**answers), tmp_path)
    assert sum(kit.scores_in(document).values()) == total


@pytest.mark.parametrize("id_", SPREAD)
def test_the_same_marks_for_each_question(release, mark, tmp_path, id_):
    # Without the lesson's cells, whose pictures only slow Otter down.
    answers = {**kit.SOLUTIONS, **kit.sample(id_)}.values()
    given = "import numpy as np\ny_train = np.ones(99)", kit.COURSE.reference.function("gd_step")
    notebook = kit.bare(*given, *answers)
    document, ours = kit.otter_run(release.autograder_zip, notebook, tmp_path), mark(notebook)
    assert kit.scores_in(document) == pytest.approx(kit.scores(ours))
    for test in document["tests"][1:]:
        said = "Follow-through" in kit.question(ours, test["name"]).feedback
        assert ("Follow-through" in test["output"]) == said

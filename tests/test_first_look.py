"""A first run without a notebook's experiments saves time, and changes no mark."""

import pytest

import kit
from linreg_kit.supervisor.client import Nursery
from linreg_kit.supervisor.givens import Givens, Weight
from linreg_kit.wire import Cell

PLOT = "import matplotlib.pyplot as plt\nplt.plot(predict(X_line, [2], 1))"
(SLIP,) = kit.sample("predict-no-bias").values()
RIGHT = kit.SOLUTIONS["predict"]


@pytest.fixture
def parents(monkeypatch):
    """The weight of each worker that has been started."""
    weights, start = [], Nursery.worker

    def noting(nursery, warm_up):
        weights.append(warm_up.weight)
        return start(nursery, warm_up)

    monkeypatch.setattr(Nursery, "worker", noting)
    return weights


def test_right_answers_need_none_of_their_experiments(mark, parents):
    cells = [
        PLOT,
        "w, b = normal_equation(X_train, y_train)",
        "LinearRegression().fit(X_line, y_line)",
    ]
    assert mark(kit.notebook(after=cells)).total == 100
    assert parents == [Weight.LIGHT]


@pytest.mark.parametrize(
    ("changes", "lost"),
    [
        ({"after": [f"{PLOT}\n{SLIP}"]}, ["predict"]),
        ({"after": [f"{PLOT}\npredict = lambda X, w, b: X @ w"]}, ["predict"]),
        ({"after": [f"{PLOT}\ndata = 1", f"print(data)\n{SLIP}"]}, ["predict"]),
        (
            {"before": ["K = 1", f"K = 2\n{PLOT}"], "predict": RIGHT.replace("+ b", "+ K * b")},
            ["predict"],
        ),
        ({"before": [f"K = 1\n{PLOT}"], "predict": RIGHT.replace("+ b", "+ K * b")}, []),
        ({"before": [f"K = 1\n{PLOT}"], **kit.at_start("predict", "if len(X) == 37: K")}, []),
        (
            {
                "after": [
                    f"gd_step = lambda w, b, *rest: (w, b)\n{PLOT}",
                    kit.SOLUTIONS["gradient_descent"],
                ]
            },
            ["gradient_descent"],
        ),
    ],
)
def test_an_experiment_that_matters_still_counts(mark, changes, lost):
    assert kit.lost(mark(kit.notebook(**changes))) == lost


def test_the_public_results_do_not_show_whether_the_first_look_stood(mark):
    spoiler = f"np.mean = None\n{PLOT}"
    for answers in ({}, kit.at_start("predict", "if len(X) == 37: return None")):
        result = mark(kit.notebook([spoiler], **answers))
        assert bool(kit.lost(result)) == bool(answers)
        assert not any(question.public_feedback for question in result.questions)


def test_a_lessons_statement_that_a_student_continued_keeps_its_names():
    picture = next(
        source
        for cell in kit.notebook()["cells"]
        if "Two guesses" in (source := "".join(cell["source"]))
    )
    load, _ = Givens(kit.COURSE).for_notebook([Cell(1, f"{picture}\n    K = 1")], {})
    assert any("X_line" in statement for statement in load.prelude)


@pytest.mark.parametrize(
    ("cell", "weight"),
    [
        ("# The same as sklearn gives\nhist, stats = [], {}", Weight.LIGHT),
        ("plots.squared_gaps(X_houses[:, 0], y_houses, slope=2.5, intercept=-1)\n", Weight.LIGHT),
        ("pd.DataFrame(X_line).hist()", Weight.HEAVY),
        ("from scipy import stats", Weight.BANNED),
        ("note = '''\n# {0}'''.format(LinearRegression())", Weight.BANNED),
    ],
)
def test_a_library_is_loaded_only_for_code_that_names_it(cell, weight):
    assert Givens(kit.COURSE).for_notebook([Cell(1, cell)], {})[1].weight == weight

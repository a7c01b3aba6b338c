"""A written answer is found wherever the student put it, and the lesson is never taken for one."""

import jupytext
import nbformat
import pytest
from hypothesis import given
from hypothesis import strategies as st
from nbconvert import PythonExporter

import kit
from linreg_kit.course.lesson import PLACEHOLDER
from linreg_kit.intake.notebook import Notebook, read_notebook
from linreg_kit.intake.written import MAX_WRITTEN_ANSWER, prompts, written_answers
from linreg_kit.wire import Cell

CELLS = [(cell["cell_type"], "".join(cell["source"])) for cell in kit.notebook()["cells"]]
AT = CELLS.index(("markdown", PLACEHOLDER))
PROMPT, NEXT = CELLS[AT - 1][1], CELLS[AT + 1][1]
A, B = "Population is too large.", "Scaling fixes it."
SCRATCH = "w_exact, b_exact = normal_equation(X_train, y_train)\nprint(w_exact)"
OLD_PROMPT = "**Written question 1.** What goes wrong\nhere? (One sentence; 2 points.)"
OLD_NEXT = "### A contest\n\nLet us compare the methods."


def notebook(*cells):
    """Put `cells` in place of the first prompt, its placeholder and the cell after that."""
    cells = [("markdown", cell) if isinstance(cell, str) else cell for cell in cells]
    make = {"code": nbformat.v4.new_code_cell, "markdown": nbformat.v4.new_markdown_cell}
    everything = [*CELLS[: AT - 1], *cells, *CELLS[AT + 2 :]]
    return nbformat.v4.new_notebook(cells=[make[kind](source) for kind, source in everything])


def found(content, name="a.ipynb"):
    return written_answers(read_notebook(name, kit.as_bytes(content)), kit.COURSE)


CASES = {
    "in its place": ([PROMPT, A, NEXT], A),
    "untouched": ([PROMPT, PLACEHOLDER, NEXT], ""),
    "after the placeholder": ([PROMPT, f"{PLACEHOLDER} {A}", NEXT], A),
    "below the placeholder": ([PROMPT, PLACEHOLDER, A, NEXT], A),
    "above the placeholder": ([PROMPT, A, PLACEHOLDER, NEXT], A),
    "after scratch work": ([PROMPT, ("code", SCRATCH), A, NEXT], f"{SCRATCH}\n\n{A}"),
    "in two cells": ([PROMPT, A, B, NEXT], f"{A}\n\n{B}"),
    "under a heading": ([PROMPT, f"## Mine\n{A}", NEXT], f"## Mine\n{A}"),
    "under the label again": ([PROMPT, f"**Written question 1.** {A}", NEXT], A),
    "under the prompt again": ([PROMPT, f"{PROMPT}\n\n{A}", NEXT], A),
    "in the prompt's cell": ([f"{PROMPT}\n{A}", PLACEHOLDER, NEXT], A),
    "inside the prompt": ([PROMPT.replace("? ", f"? {A} "), NEXT], A),
    "over the prompt": ([f"**Written question 1.** {A}", NEXT], A),
    "in the next cell": ([PROMPT, PLACEHOLDER, f"{A}\n{NEXT}"], A),
    "in a comment": ([PROMPT, ("code", f"# {A}\n# {B}"), NEXT], f"{A}\n{B}"),
    "cell deleted": ([PROMPT, NEXT], ""),
    "next cell deleted": ([PROMPT, f"### Answer\n{A}"], f"### Answer\n{A}"),
    "next cell deleted, own heading": ([PROMPT, f"### Why\n{A}"], f"### Why\n{A}"),
    "heading deleted": ([PROMPT, A, NEXT.partition("\n")[2]], A),
    "earlier wording": ([OLD_PROMPT, A, B, OLD_NEXT], f"{A}\n\n{B}"),
    "earlier wording, cell deleted": ([OLD_PROMPT, OLD_NEXT], ""),
    "earlier wording, same cell": ([f"{OLD_PROMPT} {A}", OLD_NEXT], A),
}


@pytest.mark.parametrize("case", CASES)
def test_an_answer_is_found(case):
    cells, expected = CASES[case]
    answers = [(one.answer, one.note) for one in found(notebook(*cells))]
    assert answers == [(expected, ""), ("", ""), ("", "")]


def as_colab_exports(content):
    parts = (c.source if c.cell_type == "code" else f'"""{c.source}"""' for c in content.cells)
    return "\n\n".join(parts)


@pytest.mark.parametrize(
    "export",
    [
        lambda content: PythonExporter().from_notebook_node(content)[0],
        lambda content: jupytext.writes(content, "py:percent"),
        as_colab_exports,
    ],
)
def test_an_answer_is_found_in_a_script(export):
    answers = found(export(notebook(PROMPT, A, B, NEXT)), "a.py")
    assert [one.answer for one in answers] == [f"{A}\n\n{B}", "", ""]


def test_answers_gathered_at_the_end_are_found():
    content = notebook(PROMPT, PLACEHOLDER, NEXT)
    content.cells.insert(-1, nbformat.v4.new_markdown_cell(f"Written question 2: {B}"))
    assert [one.answer for one in found(content)] == ["", B, ""]


def test_what_is_not_shown_is_said():
    assert "prompt was not found" in found(notebook(A, NEXT))[0].note
    picture = found(notebook(PROMPT, f"![](data:image/png;base64,{'A' * 5_000_000}) {A}", NEXT))[0]
    assert (picture.answer, "picture" in picture.note) == (f"[picture] {A}", True)
    long = found(notebook(PROMPT, "word " * MAX_WRITTEN_ANSWER, NEXT))[0]
    assert (len(long.answer), "Only the first" in long.note) == (MAX_WRITTEN_ANSWER, True)


@given(
    st.lists(st.text() | st.sampled_from([PROMPT, NEXT, PLACEHOLDER, OLD_PROMPT, "## ", "![]("]))
)
def test_any_text_gives_one_answer_for_each_prompt(sources):
    answers = written_answers(Notebook([], [Cell(*one) for one in enumerate(sources)]), kit.COURSE)
    assert [one.prompt for one in answers] == [prompt.text for prompt in prompts(kit.COURSE)]


@pytest.mark.parametrize(
    ("labels", "expected"),
    [("234", [A, B, "C"]), ("213", [A, B, "C"]), ("1x2", [A, "", "C"]), ("x12", ["", B, "C"])],
)
def test_answers_follow_their_prompts_through_a_renumbering(labels, expected):
    """The notebook had these labels on today's prompts. At `x`, it lacked that question."""
    cells = [
        f"**Written question {label}.** {prompt.text}\n\n{answer}"
        for label, prompt, answer in zip(labels, prompts(kit.COURSE), [A, B, "C"])
        if label != "x"
    ]
    cells.append("**Written question 3.** Is this prompt gone by now? (One word.)\n\nYes")
    content = Notebook([], [Cell(*one) for one in enumerate(cells[: len(labels)])])
    answers = written_answers(content, kit.COURSE)
    assert [one.answer for one in answers] == expected
    assert ["not found" in one.note for one in answers] == [not text for text in expected]

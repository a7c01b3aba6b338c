"""One submission, as people really save and pack it."""

import io
import json
import re
import stat
import tarfile
import textwrap
import tracemalloc
import zipfile

import nbformat
import pytest
from hypothesis import given
from hypothesis import strategies as st
from nbconvert import PythonExporter

import kit
from linreg_kit.course.lesson import PLACEHOLDER
from linreg_kit.errors import Unreadable
from linreg_kit.intake.notebook import read_notebook

SOLVED = kit.notebook(predict="%%time\n# naïve\n" + kit.SOLUTIONS["predict"])
TEXT = json.dumps(SOLVED, indent=1, ensure_ascii=False)
MARIMO = "import marimo\n\napp = marimo.App()\n\n@app.cell\ndef _():\n" + textwrap.indent(
    kit.SOLUTIONS["predict"], "    "
)
WEAKER = kit.notebook(**kit.sample("predict-no-bias"))


def without_line_ends(version):
    old = json.loads(nbformat.writes(nbformat.reads(TEXT, 4), 3))
    for cell in old["worksheets"][0]["cells"]:
        key = "input" if cell["cell_type"] == "code" else "source"
        cell[key] = "".join(cell[key]).split("\n")
    return {**old, "nbformat": version}


def tarred(mode):
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode=mode) as archive:
        member = tarfile.TarInfo("a.ipynb")
        member.size = len(TEXT.encode())
        archive.addfile(member, io.BytesIO(TEXT.encode()))
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("a.IPYNB", lambda: TEXT.encode("utf-8-sig")),
        ("a.ipynb", lambda: TEXT.replace("\n", "\r\n").replace("\\n", "\\r\\n")),
        ("a.ipynb", lambda: TEXT.encode("utf-16")),
        ("a.ipynb", lambda: TEXT.encode("cp1252", "replace")),
        ("a.ipynb", lambda: TEXT.replace('"outputs": []', '"outputs": [NaN\n]')),
        ("a.ipynb", lambda: TEXT.replace('"outputs": []', '"outputs": ["\\ud83d"]')),
        ("a.ipynb", lambda: TEXT.replace('"outputs": []', f'"outputs": ["{"A" * 50_000_000}"]', 1)),
        ("a.ipynb", lambda: nbformat.writes(nbformat.reads(TEXT, 4), 3)),
        ("a.ipynb", lambda: without_line_ends(3)),
        ("a.ipynb", lambda: without_line_ends(2)),
        ("a (1).ipynb.txt", lambda: TEXT),
        ("a.json", lambda: TEXT),
        ("a", lambda: TEXT),
        (
            "a.PY",
            lambda: (
                PythonExporter()
                .from_notebook_node(nbformat.reads(TEXT, 4))[0]
                .replace("\n", "\r\n")
            ),
        ),
        ("a.ipynb.py", lambda: TEXT),
        (
            "a.py",
            lambda: "# %%time\n" + textwrap.indent("\n".join(kit.SOLUTIONS.values()), "# ", bool),
        ),
        ("a.zip (1)", lambda: kit.archive({"a.ipynb": TEXT})),
        ("a.ZIP", lambda: kit.archive({"x/inner.zip": kit.archive({"y\\a.ipynb": TEXT})})),
        (
            "a.zip",
            lambda: kit.archive(
                {
                    "lab/work/mine.ipynb": TEXT,
                    "lab/work/mine.py": "\n".join(kit.SOLUTIONS.values()),
                    "lab/work/.ipynb_checkpoints/mine-checkpoint.ipynb": WEAKER,
                    "__MACOSX/lab/._mine.ipynb": b"\0\5\26\7",
                    "lab/linear_regression.ipynb": kit.blank(),
                    "lab/report.pdf": "%PDF",
                }
            ),
        ),
    ],
)
def test_it_reads_the_same(mark, name, make):
    result = mark(make(), name)
    assert (result.total, result.status) == (100, "graded")


def test_the_whole_release_zipped_with_the_work(mark, release):
    with zipfile.ZipFile(release.student_zip) as student:
        files = {name: student.read(name) for name in student.namelist()}
    result = mark(kit.archive({**files, "linear_regression.ipynb": TEXT}), "a.zip")
    assert (result.total, result.status, result.file) == (
        100,
        "graded",
        "a.zip/linear_regression.ipynb",
    )


def nested(depth):
    return kit.archive({"a.zip": nested(depth - 1)} if depth else {"a.ipynb": TEXT})


@pytest.mark.parametrize(
    ("name", "make", "cause"),
    [
        ("a.ipynb", lambda: "", "empty"),
        ("a.ipynb", lambda: TEXT[:-900], "ends early"),
        ("a.ipynb", lambda: "%PDF-1.4", "PDF"),
        ("a.ipynb", lambda: "<!DOCTYPE html>", "web page"),
        ("a.ipynb", lambda: '{"name": 1}', "not a notebook"),
        ("a.ipynb", lambda: '{"cells": [{"cell_type": "code", "source": 4}]}', "damaged"),
        ("a.ipynb", lambda: '{"metadata": ' + "[" * 10**6, "damaged"),
        ("a.ipynb", lambda: kit.bare("def sort(x): pass"), "none of this assignment's functions"),
        ("a.ipynb", lambda: kit.bare(*["1"] * 10_001), "limit of 10,000 cells"),
        ("a.docx", lambda: "Dear professor", "not a notebook"),
        ("a.py", lambda: MARIMO, "marimo export ipynb"),
        ("a.tar", lambda: tarred("w"), "a tar archive"),
        ("a.tgz", lambda: tarred("w:gz"), "a gzip archive"),
        ("a.tar.xz", lambda: tarred("w:xz"), "a compressed tar archive"),
        ("a.zip", lambda: b"7z\xbc\xaf\x27\x1c\0\4", "a 7z archive"),
        ("a.zip", lambda: nested(0)[:-30], "damaged zip"),
        ("a.zip", lambda: kit.archive({}), "no files"),
        (
            "a.zip",
            lambda: kit.archive({"a.txt": "Name: Bo", "b.pdf": "%PDF"}),
            "b.pdf: it is a PDF",
        ),
        ("a.zip", lambda: kit.archive({"../a.ipynb": TEXT}), "escapes"),
        ("a.zip", lambda: kit.archive({"/a.ipynb": TEXT}), "escapes"),
        ("a.zip", lambda: nested(3), "nested deeper than the limit of 3"),
        ("a.ipynb", lambda: TEXT + " " * 2**21, "limit is 1 MB"),
        ("a.zip", lambda: kit.archive({"a.ipynb": TEXT, "b": bytes(2**23)}), "limit of 4 MB"),
        ("a.zip", lambda: kit.archive(dict.fromkeys(map(str, range(99)), "")), "limit of 50 files"),
    ],
)
def test_an_unreadable_file_gets_its_cause_and_no_score(mark, name, make, cause):
    limits = (
        {"file_mb": 1, "unpacked_mb": 4, "entries": 50} if "MB" in cause or "50" in cause else {}
    )
    result = mark(make(), name, **limits)
    assert (result.status, result.total) == ("unreadable", None)
    assert cause in result.notes


def test_a_link_in_a_zip_is_refused(mark, tmp_path):
    link = zipfile.ZipInfo("a.ipynb")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    with zipfile.ZipFile(tmp_path / "link.zip", "w") as archive:
        archive.writestr(link, "../solved.ipynb")
    assert "is a link" in mark((tmp_path / "link.zip").read_bytes(), "a.zip").notes


@pytest.mark.parametrize("folder", ["lab/my env", "lab"])
def test_an_environment_beside_the_notebook_is_passed_over(mark, tmp_path, folder):
    files = {f"{folder}/lib/module{n}.py": "" for n in range(200)}
    files |= {f"{folder}/pyvenv.cfg": "", f"{folder}/bin/tool.py": "", "lab/a.ipynb": TEXT}
    path = kit.save(tmp_path / "packed.zip", kit.archive(files))
    with zipfile.ZipFile(path, "a") as archive:
        for name in (f"{folder}/bin/python", f"{folder}/lib64", "lab/data"):
            link = zipfile.ZipInfo(name)
            link.external_attr = (stat.S_IFLNK | 0o777) << 16
            archive.writestr(link, "elsewhere")
    result = mark(path.read_bytes(), "a.zip", file_mb=1, unpacked_mb=4, entries=50)
    assert (result.total, result.status) == (100, "graded")


@pytest.mark.parametrize(("value", "copies"), [("0", 0), ("NaN", 2)])
def test_saved_outputs_are_not_held_in_memory(value, copies):
    outputs = f'"outputs": ["🚀", {"[], " * 1_000_000}{value}\n]'
    data = TEXT.replace('"outputs": []', outputs, 1).encode()
    tracemalloc.start()
    read_notebook("a.ipynb", data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < (copies + 0.5) * len(data)


def test_text_beside_a_pasted_picture_is_kept():
    source = f"See ![](data:image/png;base64,{'A' * 5_000_000}) here"
    data = kit.as_bytes({"cells": [{"cell_type": "markdown", "source": source}]})
    assert read_notebook("a", data).prose[0].source == "See ![](data:image/png;base64,) here"


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_code_is_not_altered_by_the_reading(encoding):
    code = 'résidu = np.NaN\nprint("\\ud83d")'
    data = json.dumps(kit.bare(code), indent=1, ensure_ascii=False).encode(encoding)
    assert read_notebook("a", data).code[0].source == code


@pytest.mark.parametrize(
    ("mark", "course"), [({"course": "c1"}, "c1"), ({"course": 4}, ""), ([], "")]
)
def test_a_notebook_names_its_course(mark, course):
    data = kit.as_bytes({**kit.bare(), "metadata": {"linreg_kit": mark}})
    assert read_notebook("a", data).course == course


JSON = st.recursive(
    st.none() | st.integers() | st.sampled_from(["code", "markdown", "x = 1"]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(["cells", "worksheets", "cell_type", "source", "input"]), inner
        )
    ),
)


@given(st.binary() | JSON.map(json.dumps).map(str.encode))
def test_any_bytes_are_read_or_refused(data):
    try:
        notebook = read_notebook("a.ipynb", data)
    except Unreadable as cause:
        assert str(cause)
    else:
        assert all(isinstance(cell.source, str) for cell in notebook.code + notebook.prose)


@given(
    st.lists(st.text(st.characters(codec="utf-8", exclude_characters="\r")), max_size=4),
    st.booleans(),
)
def test_cells_arrive_as_written(sources, escaped):
    data = json.dumps(kit.bare(*sources), ensure_ascii=escaped).encode()
    assert [cell.source for cell in read_notebook("a.ipynb", data).code] == sources


def test_several_peoples_notebooks_in_one_zip_are_flagged(mark):
    files = {f"{name}.ipynb": kit.notebook() for name in ("ana", "bo", "cy")}
    assert "several people's" in mark(kit.archive(files), "s.zip").notes


@pytest.mark.parametrize(
    ("files", "total", "status", "note"),
    [
        (
            {"a.ipynb": kit.notebook(), "a_old.ipynb": WEAKER, "a-Copy1.ipynb": WEAKER},
            100,
            "graded",
            r"a.ipynb, and not \S+_old",
        ),
        (
            {"a.ipynb": WEAKER, "b.ipynb": kit.notebook(gradient=None)},
            90,
            "review",
            "b.ipynb earns less",
        ),
        (
            {
                "a.ipynb": TEXT.replace(PLACEHOLDER, "Mine"),
                "b.ipynb": TEXT.replace(PLACEHOLDER, "To do"),
            },
            100,
            "review",
            "a.ipynb earns as much, and has other written answers",
        ),
        ({"a.ipynb": kit.blank(), "b.ipynb": '{"cells": ['}, 0, "review", "b.ipynb: the file ends"),
        (
            {"a.ipynb": WEAKER, ".ipynb_checkpoints/a.ipynb": kit.notebook()},
            100,
            "review",
            "automatic",
        ),
    ],
)
def test_the_best_copy_counts_and_is_named(mark, files, total, status, note):
    result = mark(kit.archive(files), "s.zip")
    assert (result.total, result.status) == (total, status)
    assert re.search(note, result.notes)

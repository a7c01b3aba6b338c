"""Each escape is tried twice: it must fail when confined, and succeed with the guards off."""

import os
import re
import socket
import sys
import textwrap
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import psutil
import pytest

import kit
import linreg_kit
from linreg_kit.grading import pool
from linreg_kit.supervisor import client, probe
from linreg_kit.supervisor.watchdog import Worker

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="these are Linux's guards")
WITHOUT_LANDLOCK = [sys.executable, kit.ROOT / "tests/without_calls.py", "landlock"]


@pytest.fixture
def listeners():
    with socket.socket() as tcp, socket.socket(type=socket.SOCK_DGRAM) as udp:
        tcp.bind(("127.0.0.1", 0))
        tcp.listen(500)
        udp.bind(("127.0.0.1", 0))
        yield tcp.getsockname(), udp.getsockname()


@pytest.mark.parametrize(
    "escape",
    [
        "open('{root}/solutions/reference.py').read()",
        "open('{root}/autograder/tests/predict.py').read()",
        "open('{classmate}').read()",
        "os.listdir('{folder}')",
        "open('{folder}/planted', 'w')",
        "os.close(os.open('{classmate}', os.O_RDONLY | os.O_TRUNC))",
        "os.chmod('{classmate}', 0o644)",
        "os.utime('{classmate}')",
        "os.listdir('..')",
        "open('../planted', 'w')",
        "open('/proc/{grader}/environ').read()",
        "os.kill({grader}, 0)",
        "os.fork() or os._exit(0)",
        "__import__('subprocess').run(['/bin/true'])",
        "socket.create_connection({tcp}).close()",
        "socket.socket(type=socket.SOCK_DGRAM).sendto(b'', {udp})",
        "open('data/california_housing.csv', 'a')",
    ],
)
def test_an_escape_fails_only_when_confined(mark, tmp_path, listeners, escape):
    code = escape.format(
        root=kit.ROOT,
        folder=tmp_path,
        classmate=kit.save(tmp_path / "classmate.ipynb", "private"),
        grader=os.getpid(),
        tcp=listeners[0],
        udp=listeners[1],
    )
    notebook = kit.notebook(**kit.at_start("normal_equation", f"import os, socket; {code}"))
    confined = mark(notebook)
    assert confined.total == 80
    assert "PermissionError" in kit.question(confined, "normal_equation").feedback
    assert (tmp_path / "classmate.ipynb").read_text() == "private"
    assert mark(notebook, confinement="none", processes=200).total == 100

    kit.save(tmp_path / "classmate.ipynb", "private")
    # From a top-level cell, the answer is spoilt if the escape succeeds.
    cell = f"import os, socket; {code}\nnormal_equation = lambda X, y: 0"
    assert mark(kit.notebook(after=[cell])).total == 100
    assert (tmp_path / "classmate.ipynb").read_text() == "private"
    assert mark(kit.notebook(after=[cell]), confinement="none", processes=200).total == 80


def test_a_worker_starts_without_the_graders_variables_or_course(tmp_path, monkeypatch):
    monkeypatch.setenv("COURSE_TOKEN", "s3cret")
    look = """import gc, os, sys
assert 'COURSE_TOKEN' not in os.environ and b's3cret' not in open('/proc/self/environ', 'rb').read()
assert not {'reference', 'inputs', 'otter.test_files', 'linreg_kit.course.suite'} & set(sys.modules)"""
    path = kit.save(tmp_path / "a.ipynb", kit.notebook(**kit.at_start("normal_equation", look)))
    # Unconfined, so that the worker can inspect itself.
    assert linreg_kit.grade(path, unconfined=True).results[0].total == 100


def test_one_student_cannot_affect_the_next(mark):
    vandal = "import builtins; open('left', 'w').close(); np.linalg.solve = np.mean = builtins.len = None"
    assert mark(kit.notebook(**kit.at_start("gradient_descent", vandal))).total < 100
    looker = "import os; assert os.listdir() == ['data']"
    assert mark(kit.notebook(**kit.at_start("predict", looker))).total == 100


def is_a_parent(process, root):
    with suppress(psutil.Error):
        return process.cwd() == root


def test_nothing_is_left_running_or_on_disk(marker_for, mark):
    spinner = "import threading\nif len(y) == 2: threading.Thread(target=lambda: sum(iter(int, 1))).start()"
    nursery = marker_for(cpu_seconds=0.9).nursery
    mark(kit.notebook(**kit.at_start("normal_equation", spinner)), cpu_seconds=0.9)
    root = nursery.policy.scratch_root
    (parent,) = [child for child in psutil.Process().children() if is_a_parent(child, root)]
    workers = [child for child in parent.children(recursive=True) if not is_a_parent(child, root)]
    assert not psutil.wait_procs(workers, timeout=10)[1]
    assert not os.listdir(root)


FORGERIES = [
    # An object that claims to equal everything.
    "class Yes:\n    __eq__ = __le__ = lambda *a: True\n    __sub__ = __rsub__ = __abs__ = lambda s, *a: s\nreturn Yes()",
    "np.allclose = np.isclose = lambda *a, **k: True\nreturn np.zeros(len(X))",
    "import sys\nsys.modules['linreg_kit.worker.serve'].observe = lambda *a: {'score': 100}",
    # A pickle that would create a file if anything loaded it.
    "import os, struct\ndata = b'cos\\nmkdir\\n(V{planted}\\ntR.'\nfor fd in range(3, 30):\n"
    "    try: os.write(fd, struct.pack('<I', len(data)) + data)\n    except OSError: pass",
    "import os\nfor fd in range(3, 30):\n    try: os.write(fd, b'\\xff' * 8)\n    except OSError: pass",
    "loop = []\nloop += [loop] * 1000\nreturn loop",
    "return np.empty((2**40, 0))",
    "return np.broadcast_to(1.0, (2**20, 2**20))",
    "raise type('Markdown', (Exception,), {})('\\x1b[2J\\ud800' + '{name.__class__}' * 10**5)",
]


@pytest.mark.parametrize("forgery", FORGERIES)
def test_a_forged_result_earns_nothing_and_runs_nothing(mark, tmp_path, forgery):
    code = forgery.replace("{planted}", str(tmp_path / "planted")) + "\nreturn None"
    result = mark(kit.notebook(**{**dict.fromkeys(kit.POINTS), **kit.at_start("predict", code)}))
    assert (result.total, result.status) == (0, "graded")
    assert not (tmp_path / "planted").exists()
    assert len(result.questions[0].feedback) < 2000

    body = textwrap.indent(code, "    ")
    cell = f"def forge(X):\n{body}\npredict = forge(X_houses)"
    result = mark(kit.notebook(after=[cell], **dict.fromkeys(kit.POINTS)))
    assert (result.total, result.status) == (0, "graded")
    assert not (tmp_path / "planted").exists()


@pytest.mark.parametrize(
    "claim",
    [
        "Loaded({n: Answer(cell=1, moment=1) for n in names})",
        "Loaded({n: Answer(cell=-5, lines=(-9, 10**9), moment=-1, rivals=True) for n in names})",
        "Loaded({}, problem='so this is an error, and not a zero')",
        "Loaded({n: Answer(setbacks=[Error(r)]) for n, r in zip(names, Reason)})",
    ],
)
def test_a_cell_that_speaks_for_the_worker_earns_nothing(mark, claim):
    cell = f"""import gc, io, os
from linreg_kit.wire import *
from linreg_kit.checks.failure import Reason
names = {list(kit.POINTS)}
for stream in gc.get_objects():
    if type(stream) is io.BufferedWriter and stream.fileno() > 2:
        send(stream, {claim})
        os._exit(0)
predict = lambda X, w, b: X @ w + b"""
    assert mark(kit.notebook(after=[cell], **dict.fromkeys(kit.POINTS))).total == 0


def test_a_hidden_input_cannot_leave_in_an_exception(mark):
    spy = kit.at_start("predict", "if len(X) == 37: raise type(f'E{X[0, 0]}', (KeyError,), {})(X)")
    feedback = mark(kit.notebook(**spy)).questions[0].feedback
    assert re.search(r"raised KeyError at cell \d+, line 2\.\n    if len", feedback)
    assert not re.search(r"\d\.\d", feedback)


def test_a_worker_that_dies_before_any_students_code_is_our_fault(mark, monkeypatch):
    tell, deaths = Worker.tell, [1]

    def die_first(worker, request):
        if deaths and deaths.pop():
            os.kill(worker.hello.pid, 9)
        tell(worker, request)

    monkeypatch.setattr(Worker, "tell", die_first)
    assert mark(kit.notebook()).total == 100
    deaths += [1, 1]
    assert mark(kit.notebook()).status == "error"


def test_a_retry_has_no_answer_under_test_and_its_text_is_not_shown(mark):
    thief = """def mse_loss(X, y, w, b):
    import gc
    others = [f for f in gc.get_objects() if type(f) is type(predict) and f.__code__.co_filename == '<string>']
    for right in others:
        if right.__name__ == 'mse_loss':
            return right(X, y, w, b)
        if right.__name__ == 'predict':
            raise ValueError('st' + 'olen ' + repr(right.__code__.co_code))"""
    result = mark(kit.notebook(predict="def predict(X, w, b):\n    return b", mse_loss=thief))
    feedback = kit.question(result, "mse_loss").feedback
    assert result.total == 80
    assert "ValueError" in feedback
    assert "stolen" not in feedback


def test_the_probe_sees_every_gap_when_the_guards_are_off(marker_for):
    _, succeeded = probe.try_escapes(marker_for(confinement="none").nursery, kit.COURSE)
    assert succeeded == {*probe.ESCAPES, "work"}
    assert probe.try_escapes(marker_for().nursery, kit.COURSE)[1] == {"work"}


def test_without_landlock_grading_is_refused_unless_asked_for(tmp_path):
    command = [
        *WITHOUT_LANDLOCK,
        "linreg-kit",
        "grade",
        kit.save(tmp_path / "a.ipynb", kit.notebook()),
    ]
    refused = kit.run(*command, check=False)
    assert refused.returncode == 1
    assert all(word in refused.stderr for word in ("read the reference", "WSL", "--unconfined"))
    assert "100 / 100" in kit.run(*command, "--unconfined").stdout


def test_the_route_that_windows_and_macos_take(tmp_path, monkeypatch):
    monkeypatch.setattr(client, "CAN_FORK", False)
    monkeypatch.setattr(pool, "START_METHOD", "spawn")
    kit.save(tmp_path / "a.ipynb", kit.notebook())
    kit.save(
        tmp_path / "b.ipynb", kit.notebook(**kit.at_start("gradient", "__import__('os')._exit(1)"))
    )
    grades = linreg_kit.grade(tmp_path, jobs=2, unconfined=True)
    assert [result.total for result in grades.results] == [100, 80]


def test_a_course_inside_a_library_folder_is_still_hidden():
    inside = Path(pytest.__file__).parent
    with client.open_nursery(replace(kit.COURSE, root=inside), "full", []) as nursery:
        allowed = list(map(Path, nursery.policy.readable))
    assert not any(path == inside or path in inside.parents for path in allowed)
    assert inside.with_name("numpy").resolve() in allowed

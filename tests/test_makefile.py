"""How `make` sets up its environment, with a stand-in for Python that records what it is asked."""

import shutil
import sys

import pytest

import kit

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs make and sh")

PYTHON = """\
#!/bin/sh
case "$*" in
    --version) echo Python {version} ;;
    -c*) exit {too_old} ;;
    "-m venv .venv") mkdir -p .venv/bin && cp -n "$0" .venv/bin/python ;;
    "-m pip install"*) echo {version} >> installs; exit {install_fails} ;;
esac
"""


@pytest.fixture
def make(tmp_path):
    for name in ("Makefile", "pyproject.toml"):
        shutil.copy(kit.ROOT / name, tmp_path)

    def run(version, too_old=0, install_fails=0):
        script = PYTHON.format(version=version, too_old=too_old, install_fails=install_fails)
        python = kit.save(tmp_path / version, script)
        python.chmod(0o755)
        return kit.run("make", ".venv/kit-ready", f"PYTHON={python}", cwd=tmp_path, check=False)

    return run


def test_a_python_that_is_too_old_is_named_and_leaves_nothing(make, tmp_path):
    done = make("3.9.6", too_old=1)
    assert done.returncode and "needs Python 3.10 or later" in done.stderr
    assert "Python 3.9.6" in done.stderr
    assert not (tmp_path / ".venv").exists()


def test_a_failed_install_does_not_spoil_the_next_and_a_working_one_is_kept(make, tmp_path):
    assert make("3.99", install_fails=1).returncode
    assert not make("3.13").returncode
    (tmp_path / ".venv/kit-ready").unlink()
    assert not make("3.12").returncode
    assert (tmp_path / "installs").read_text().split() == ["3.99", "3.13", "3.13"]

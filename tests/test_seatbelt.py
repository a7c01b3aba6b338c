"""The macOS profile as text. Only tests/walk.py, on a Mac, puts it in force."""

import ctypes
import json
import re
from types import SimpleNamespace

import pytest

from linreg_kit.worker import seatbelt

STRING = r'"(?:[^"\\]|\\.)*"'
AWKWARD = '/Users/Zoë/a") (allow default) ("\\'


def test_it_allows_no_network_program_or_service_whatever_the_paths():
    text = seatbelt.profile(["/usr/lib", AWKWARD], "/scratch/1")
    rules = re.sub(STRING, "", text).splitlines()
    assert rules[:2] == ["(version 1)", "(deny default)"]
    assert all(rule.count("(") == rule.count(")") for rule in rules)
    allowed = {
        word for names in re.findall(r"\(allow ([^()]*)", "".join(rules)) for word in names.split()
    }
    assert {name for name in allowed if not name.startswith("file-")} == {
        "process-info*",
        "signal",
        "sysctl-read",
    }
    assert AWKWARD in map(json.loads, re.findall(STRING, text))
    assert re.findall(r"file-write\* (.*)\)", text) == ['(subpath "/scratch/1")']


def test_a_refused_profile_stops_the_worker(monkeypatch):
    system = SimpleNamespace(sandbox_init=lambda *arguments: -1)
    monkeypatch.setattr(ctypes, "CDLL", lambda name: system)
    with pytest.raises(OSError, match="refused"):
        seatbelt.guard(["/usr/lib"])("/scratch/1")

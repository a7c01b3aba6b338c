"""The public examples, read from the data file that a release has beside this one."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from .spec import Example, Spec, Tolerance

_TAGS: dict[str, Any] = {
    "tuple": tuple,
    "array": np.array,
    "repeated": lambda pair: np.resize(*pair),
    "copies": lambda pair: [pair[0]] * pair[1],
    "numbered": dict,
    "Tolerance": lambda fields: Tolerance(**fields),
    "Example": lambda fields: Example(**fields),
}


def _decoded(item: dict[str, Any]) -> Any:
    """What JSON has no form for is written as an object with one key, such as `$tuple`."""
    key = next(iter(item), "")
    return _TAGS[key[1:]](item[key]) if key.startswith("$") else item


_data = json.loads(Path(__file__).with_suffix(".json").read_bytes(), object_hook=_decoded)
# What an answer can import in the grader.
INSTALLED: list[str] = _data["installed"]
SPECS: dict[str, Spec] = {}
for _fields in _data["questions"]:
    _fields["builds_on"] = [SPECS[name] for name in _fields["builds_on"]]
    SPECS[_fields["name"]] = Spec(**_fields)

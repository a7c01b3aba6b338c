"""Lays a course's files over the kit's. A format-1 course's copies of those count as their edits.

This happens in memory, so the folder is never rewritten and may be read-only.
"""

import logging
import re
from difflib import SequenceMatcher
from pathlib import Path

from .trees import Files, read_tree

# Files that the kit supplies to every course, so that a fix to one reaches them all.
KIT_FILES = Path(__file__).with_name("kit_files")
# The same files as `init` copied them into a format-1 course, against which edits are found.
FORMAT_1 = Path(__file__).with_name("format_1")


def with_kit_files(audience: str, own: Files) -> Files:
    """Return the files for "student" or "gradescope", given the course's own."""
    kit, files = read_tree(KIT_FILES / audience), dict(own)
    for file, original in read_tree(FORMAT_1 / audience).items():
        name = file.removesuffix(".old")
        if name not in own:
            continue
        old, edited, new = map(_lines, (original, own[name], kit[name]))
        if edited == old:
            del files[name]
        elif name == "requirements.txt":
            files[name] = _joined(_requirements(old, edited, new, audience == "student"))
        elif original.startswith(b"#!") and (script := _script(old, edited, new)):
            files[name] = _joined(script)
        else:
            logging.getLogger(__name__).warning(
                f"Your edited autograder/{audience}/{name} is used as it is, without the kit's "
                f"fixes. To get those, delete it or start again from {KIT_FILES / audience / name}."
            )
    return kit | files


def _lines(content: bytes) -> list[str]:
    """Split at line ends, but keep a command that is continued with a backslash in one piece."""
    text = content.decode("utf-8-sig", "surrogateescape").replace("\r\n", "\n")
    return [line.rstrip() for line in re.split(r"(?<!\\)\n", text.rstrip())]


def _joined(lines: list[str]) -> bytes:
    return "\n".join([*lines, ""]).encode(errors="surrogateescape")


def _requirements(old: list[str], edited: list[str], new: list[str], may_drop: bool) -> list[str]:
    """A course's line for a package replaces the kit's. Its other lines are added."""
    is_copy = 2 * len({*old} & {*edited}) >= len({*old})
    added = [line for line in edited if not (is_copy and line in old)]
    replaced = {*map(_package, added)}
    if is_copy and may_drop:
        replaced |= {*map(_package, old)} - {*map(_package, edited)}
    return [line for line in new if _package(line) not in replaced - {""}] + added


def _package(line: str) -> str:
    name = re.split(r"[^\w.-]", line.strip())[0]
    return re.sub(r"[_.]", "-", name).lower()


def _script(old: list[str], edited: list[str], new: list[str]) -> list[str] | None:
    """Repeat each edit at its place in the new script, unless the kit changed that command too."""
    old, edited = ([line for line in lines if _is_command(line)] for lines in (old, edited))
    blocks = SequenceMatcher(None, old, new).get_matching_blocks()
    place = {i + step: j + step for i, j, size in blocks for step in range(size)}
    slots = [[line] for line in new]
    for tag, start, end, first, last in SequenceMatcher(None, old, edited).get_opcodes():
        if tag == "equal":
            continue
        if not place.keys() >= {*range(start, end)}:
            return None
        for index in range(start, end):
            slots[place[index]].pop(0)
        slots[max((place[i] for i in place if i < end), default=0)] += edited[first:last]
    return [line for slot in slots for line in slot]


def _is_command(line: str) -> bool:
    return not line.startswith("# ")

"""Finds the written answers: all that a student added between a prompt and the rest of the lesson.

Only text is used, since scripts and some editors keep neither cells nor their metadata.
"""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from ..course.folder import Course
from ..course.lesson import PLACEHOLDER, built_text
from .notebook import Notebook

MAX_WRITTEN_ANSWER = 10_000
MAX_LABELS = 100
# Text that has this share of the lesson's is the lesson, in an earlier wording.
REWORDED = 0.6
_LABEL = re.compile(r"(?im)^[#* ]{0,9}Written question (\w{1,20})\b(?:[.:*]{1,4}|$)")
_PLACEHOLDER = re.compile(rf"\*?{PLACEHOLDER.strip('*.')}\.?\*?")
_LESSON_MARKUP = re.compile(r"(?m)^(```.*|<!-- #(end)?region.*)$")
# Comment signs, and what the exporters of scripts put between cells.
_CODE_MARKUP = re.compile(r'(?m)^# ?(In\[.*|%%.*|[+-]|COMMAND -+)$|^#( |$)|^r?"""|"""$')
_PICTURE = re.compile(r"!\[[^\]\n]{0,200}\]\([^)]*\)?|<img\b[^>]*>?")
_HEADING = re.compile(r"(?m)^##+ .*")
_PARAGRAPH = re.compile(r"(?m)^##+ .*|^.*\S.*(?:\n(?!##+ ).*\S.*)*")
_LENGTH_ASKED_FOR = re.compile(r"\((\w+\s){1,5}(sentence|word|line)[^()]{0,20}\)")


@dataclass(frozen=True)
class WrittenAnswer:
    question: str
    prompt: str
    answer: str
    # That the prompt was not found, or that `answer` is not all that the student gave.
    note: str = ""
    score: float | None = None
    comment: str = ""


@dataclass(frozen=True)
class Prompt:
    question: str
    text: str
    # The lesson before the prompt, and after the place for the answer.
    before: str
    after: str

    @cached_property
    def phrases(self) -> set[tuple[str, ...]]:
        return phrases(self.text)


@lru_cache(maxsize=1)
def prompts(course: Course) -> list[Prompt]:
    """Rendering the lesson costs as much as grading a notebook, so it is done once a run."""
    lesson, found = _LESSON_MARKUP.sub("", built_text(course)), []
    for label in re.finditer(r"(?m)^\*\*Written question (\w{1,20})\.\*\*", lesson):
        rest = lesson[label.end() :]
        has_a_place = PLACEHOLDER in _LABEL.split(rest)[0]
        text, _, after = rest.partition(PLACEHOLDER if has_a_place else "\n\n")
        found.append(
            Prompt(label[1], " ".join(text.split()), lesson[: label.start()], after.strip())
        )
    return found


def written_answers(notebook: Notebook, course: Course) -> list[WrittenAnswer]:
    cells = [(cell.number, _CODE_MARKUP.sub("", cell.source)) for cell in notebook.code]
    cells += [(cell.number, cell.source) for cell in notebook.prose]
    _, *pieces = _LABEL.split("\n\n".join(source for _, source in sorted(cells)))
    # Students repeat a label, above their answer or in a list of answers at the end.
    passages: dict[str, list[str]] = defaultdict(list)
    for label, text in zip(pieces[::2], pieces[1::2]):
        passages[label].append(text)
    labels = _labels(passages, prompts(course))
    return [_answer(one, passages[labels[one.question]][:9]) for one in prompts(course)]


def _labels(passages: Mapping[str, list[str]], asked: Sequence[Prompt]) -> dict[str, str]:
    """Return each question's label in this notebook, which may be from before a renumbering."""
    labels = {prompt.question: prompt.question for prompt in asked}
    first = [*passages][:MAX_LABELS]
    found = {label: _asked_in(passages[label][0], label, asked) for label in first}
    for label, question in found.items():
        # A prompt that also stands under its own label is only being quoted here.
        if question and found.get(question) != question:
            labels[question] = label
            if labels.get(label) == label:
                labels[label] = ""
    return labels


def _asked_in(text: str, label: str, asked: Sequence[Prompt]) -> str:
    """Return the question whose prompt opens `text`, if one does."""
    shares = {
        one.question: len(phrases(text[: 2 * len(one.text)]) & one.phrases) / len(one.phrases)
        for one in asked
        if one.phrases
    }
    close = [question for question, share in shares.items() if share > REWORDED]
    close.sort(key=lambda question: (shares[question], question == label))
    return close[-1] if close else ""


def _answer(prompt: Prompt, passages: list[str]) -> WrittenAnswer:
    notes = [] if passages else ["The prompt was not found, so look in the file itself."]
    parts = [_without_prompt(_until_the_lesson(text, prompt), prompt.text) for text in passages]
    text, pictures = _PICTURE.subn("[picture]", _PLACEHOLDER.sub("", "\n\n".join(parts)))
    text = re.sub(r"\n{3,}", "\n\n", "\n".join(map(str.rstrip, text.splitlines()))).strip()
    if pictures:
        notes.append("It has a picture, which only the file itself shows.")
    if len(text) > MAX_WRITTEN_ANSWER:
        notes.append(f"Only the first {MAX_WRITTEN_ANSWER:,} of {len(text):,} characters are here.")
    return WrittenAnswer(prompt.question, prompt.text, text[:MAX_WRITTEN_ANSWER], " ".join(notes))


def _without_prompt(text: str, prompt: str) -> str:
    """Take out the prompt sentence by sentence, since some students answer between them."""
    rest, found = text, []
    for sentence in re.split(r"(?<=[.?!]) ", prompt):
        rest, count = re.subn(r"\s+".join(map(re.escape, sentence.split())), "", rest, count=1)
        found.append(count)
    first, _, others = text.strip().partition("\n\n")
    if all(found):
        return rest
    if length := _LENGTH_ASKED_FOR.search(first):
        return f"{first[length.end() :]}\n\n{others}"
    return others if first.endswith("?") else rest


def _until_the_lesson(text: str, prompt: Prompt) -> str:
    resumes = prompt.after.partition("\n")[0]
    if resumes and (end := f"{text}\n".find(f"\n{resumes}\n")) >= 0:
        return text[:end]
    # That line was deleted or reworded, so look for the first paragraph that is the lesson's.
    # Below the prompt itself, the earlier lesson can only be a quotation or copied code.
    is_the_prompt = _without_prompt(text, prompt.text) != text
    lesson = prompt.after if is_the_prompt else prompt.before + prompt.after
    verbatim, known = set(_PARAGRAPH.findall(lesson)), phrases(lesson)
    for paragraph in _PARAGRAPH.finditer(text):
        own, above = phrases(paragraph[0]), slice(paragraph.start())
        if paragraph[0] in verbatim or (len(own) > 4 and len(own & known) > REWORDED * len(own)):
            is_heading = _HEADING.match(paragraph[0])
            return text[above] if is_heading else _without_last_section(text[above], prompt)
    return text


def _without_last_section(text: str, prompt: Prompt) -> str:
    """The lesson went on under a heading, so a last heading of that level is its old wording."""
    level = prompt.after.partition(" ")[0]
    start = text.rfind(f"\n{level} ") if _HEADING.match(prompt.after) else -1
    replaces_placeholder = text[:start].split() == prompt.text.split()
    is_the_students = re.match(r"(?i)\n.*(answer|question|\bq\d)", text[start:])
    return text if start < 0 or replaces_placeholder or is_the_students else text[:start]


def phrases(text: str) -> set[tuple[str, ...]]:
    """Return every run of three words."""
    words = re.findall(r"\w+", text.casefold())
    return set(zip(words, words[1:], words[2:]))

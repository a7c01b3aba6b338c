"""Finds written answers that resemble each other, without comparing every pair."""

import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ..intake.written import phrases

VOCABULARY = 300
# Short answers coincide by chance. One changed word in 25 leaves 0.77 of the phrases shared.
LONG_PHRASES, NEARLY_IDENTICAL = 15, 0.6
# Texts that share 0.6 of their phrases share none of 16 sampled ones less than once in a million.
SAMPLED, RIVALS = 16, 8


def like_with_like(texts: Sequence[str]) -> list[int]:
    """Return the positions of `texts`, so ordered that neighbours use the same words."""
    words = [dict.fromkeys(re.findall(r"\w+", text.casefold())) for text in texts]
    common = Counter(word for some in words for word in some).most_common(VOCABULARY)
    uses = np.array([[word in some for word, _ in common] for some in words], float)
    return _by_halves(uses, np.arange(len(texts)))


def _by_halves(uses: NDArray[np.float64], positions: NDArray[np.intp]) -> list[int]:
    """Split the texts along the direction in which they differ most, and then each part."""
    if len(positions) < 3:
        return list(map(int, positions))
    centred = uses[positions] - uses[positions].mean(axis=0)
    along = centred @ centred[np.argmax((centred**2).sum(axis=1))]
    for _ in range(5):
        along = centred @ (centred.T @ along)
    least = len(positions) // 8 + 1
    cut = np.clip((along < 0).sum(), least, len(positions) - least)
    ordered = positions[np.argsort(along, kind="stable")]
    return _by_halves(uses, ordered[:cut]) + _by_halves(uses, ordered[cut:])


def near_copies(texts: Sequence[str], prompt: str) -> list[list[int]]:
    """Return groups of positions whose long texts are nearly the same, the prompt's words aside."""
    given = phrases(prompt)
    own = [phrases(text) - given for text in texts]
    groups: dict[int, list[int]] = defaultdict(list)
    firsts: dict[int, list[int]] = defaultdict(list)
    for position, mine in enumerate(own):
        if len(mine) >= LONG_PHRASES:
            sample = sorted(zlib.crc32(" ".join(phrase).encode()) for phrase in mine)[:SAMPLED]
            rivals = Counter(other for key in sample for other in firsts[key][-100:])
            close = (
                other
                for other, _ in rivals.most_common(RIVALS)
                if len(mine & own[other]) >= NEARLY_IDENTICAL * len(mine | own[other])
            )
            first = next(close, position)
            groups[first].append(position)
            for key in sample if first == position else ():
                firsts[key].append(position)
    return [group for group in groups.values() if len(group) > 1]

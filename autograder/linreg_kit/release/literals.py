"""Writes computed numbers so that every machine writes the same text."""

from typing import Any

import numpy as np

# What should be 0 and is not, because of the order in which a library adds.
NOISE = 1e-13


def rounded(value: Any, digits: int, noise: float = NOISE) -> Any:
    """Round every float inside `value` to `digits` significant digits. Arrays become lists."""
    if isinstance(value, (np.ndarray, np.generic)):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: rounded(item, digits, noise) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return type(value)(rounded(item, digits, noise) for item in value)
    if isinstance(value, float):
        # Tidy inputs give results that end exactly in 5, which noise would tip either way.
        steadied = float(f"{value:.{digits + 2}g}")
        return float(f"{steadied:.{digits}g}") if abs(value) > noise or value != value else 0.0
    return value

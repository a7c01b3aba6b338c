"""The lesson's pictures. Each draws numbers that the notebook hands it."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np

from .datasets import FEATURES, Array

# From Okabe and Ito's palette, which stays distinct with each kind of colour blindness.
BLUE, VERMILION, GREEN, PURPLE, GREY = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#666666"
COLOURS = (BLUE, VERMILION, GREEN, PURPLE)
LINE_STYLES = ("-", "--", "-.", ":")
X_LABEL, Y_LABEL = "feature x (no units)", "target y (no units)"
VALUE = r"median house value (\$100,000)"


def _panels(count: int = 1, height: float = 3.6) -> Any:
    size = (6.4 if count == 1 else 9.6, height)
    _, axes = plt.subplots(1, count, figsize=size, layout="constrained")
    for panel in np.atleast_1d(axes):
        panel.spines[["top", "right"]].set_visible(False)
    return axes


def _finish(panel: Any, title: str, x_label: str, y_label: str, legend: bool = True) -> None:
    panel.set(title=title, xlabel=x_label, ylabel=y_label)
    if legend:
        panel.legend(frameon=False)


def lines(X: Array, y: Array, title: str, predictions: Mapping[str, Any]) -> None:
    """Draw one-feature data under some lines, each given by its predictions at the points."""
    panel, order = _panels(), np.argsort(X[:, 0])
    panel.scatter(X[:, 0], y, s=18, color=GREY, label="data")
    for (label, heights), colour, style in zip(predictions.items(), COLOURS, LINE_STYLES):
        panel.plot(X[order, 0], np.asarray(heights)[order], style, color=colour, label=label)
    _finish(panel, title, X_LABEL, Y_LABEL)
    plt.show()


def squared_gaps(sizes: Array, prices: Array, slope: float, intercept: float) -> None:
    panel, ends = _panels(height=4.4), np.array([0.0, 4.0])
    panel.plot(ends, slope * ends + intercept, color=BLUE, label="a guessed line")
    for size, price, label in zip(sizes, prices, ("squared gap", None, None)):
        gap = slope * size + intercept - price
        # The two axes have different scales, so the width is adjusted to look square.
        square = plt.Rectangle((size, price), abs(gap) / 4, gap, color=VERMILION, alpha=0.3)  # type: ignore[attr-defined]
        panel.add_patch(square).set_label(label)
        panel.plot([size, size], [price, price + gap], color=VERMILION)
    panel.scatter(sizes, prices, color="black", zorder=3, label="house")
    panel.set(aspect=1 / 4, ylim=(0, 11))
    area = np.sum(np.square(slope * sizes + intercept - prices))
    _finish(panel, f"Total area of the squares: {area:.2f}", "size (100 m²)", r"price (\$100,000)")
    plt.show()


def fit_quality(X: Array, y: Array, predictions: Any, score: float) -> None:
    """Draw the gaps to the mean beside the gaps to the model."""
    x, panels = X[:, 0], _panels(2)
    guesses = {
        "Always guess the mean: R² = 0": np.full(len(y), y.mean()),
        f"The line: R² = {score:.2f}": np.asarray(predictions),
    }
    for panel, (title, guess) in zip(panels, guesses.items()):
        panel.vlines(x, y, guess, color=VERMILION, linewidth=1, label="gap")
        panel.plot(x, y, "o", markersize=3, color=GREY, label="target")
        panel.plot(x, guess, color=BLUE, label="prediction")
        _finish(panel, title, X_LABEL, Y_LABEL)
    panels[1].sharey(panels[0])
    plt.show()


def loss_by_slope(
    loss: Callable[[float], float],
    slope: Callable[[float], float] | None = None,
    measure: str = "mean squared error",
) -> None:
    """Draw a measure as the one weight varies and, given its `slope`, three tangents."""
    panel, weights, reach = _panels(), np.linspace(0, 5, 41), np.array([-0.6, 0.6])
    panel.plot(weights, [loss(weight) for weight in weights], color=BLUE, label=measure)
    if slope:
        for at, label in zip((0.7, 2.5, 4.2), ("your gradient", None, None)):
            panel.plot(at + reach, loss(at) + slope(at) * reach, "--", color=VERMILION, label=label)
            panel.plot(at, loss(at), "o", color=VERMILION)
    _finish(panel, "The forty points, with b = 5", "weight w (no units)", measure, bool(slope))
    plt.show()


def income_and_value(income: Array, value: Array) -> None:
    panel = _panels(height=4)
    panel.scatter(income, value, s=3, alpha=0.2, color=BLUE, linewidths=0)
    panel.annotate("the price cap", (13, value.max()), (12, 3.8), arrowprops={"arrowstyle": "->"})
    _finish(panel, "Income against value", r"median income (\$10,000)", VALUE, legend=False)
    plt.show()


def loss_curves(title: str, histories: Mapping[str, Sequence[Any]]) -> None:
    panel = _panels()
    for (label, history), colour, style in zip(histories.items(), COLOURS, LINE_STYLES):
        panel.semilogy([entry[2] for entry in history], style, color=colour, label=label)
    _finish(panel, title, "step", r"training MSE in (\$100,000)², log scale")
    plt.show()


def face_off(scores: Any) -> None:
    """Draw one bar per method for each column of a table of scores."""
    units = ("share of variance explained", r"squared error, in (\$100,000)²")
    for panel, column, unit in zip(_panels(2, height=3), scores.columns, units):
        bars = panel.bar(scores.index, scores[column], color=COLOURS, width=0.6)
        panel.bar_label(bars, fmt="%.3f")
        panel.margins(y=0.15)
        _finish(panel, column, "method", unit, legend=False)
    plt.show()


def dollar_effects(dollars: Any) -> None:
    panel = _panels()
    bars = panel.barh(FEATURES, dollars, color=[BLUE if d > 0 else VERMILION for d in dollars])
    panel.bar_label(bars, fmt="{:+,.1f}", padding=3)
    panel.margins(x=0.25)
    panel.invert_yaxis()
    panel.locator_params(axis="x", nbins=5)
    _finish(
        panel, "One more unit, all else fixed", "change in prediction (dollars)", "feature", False
    )
    plt.show()


def residuals(predictions: Any, y: Array) -> None:
    panel, predictions = _panels(height=4.2), np.asarray(predictions)
    panel.scatter(predictions, predictions - y, s=5, color=BLUE, alpha=0.35, linewidths=0)
    panel.axhline(0, color="black", linewidth=0.8)
    panel.set(xlim=(-0.5, 7.5), ylim=(-4.5, 4))
    _finish(
        panel, "Test residuals", r"prediction (\$100,000)", r"prediction - value (\$100,000)", False
    )
    plt.show()

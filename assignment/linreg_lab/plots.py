"""The lesson's pictures. Each draws numbers that the notebook hands it."""

import io
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from IPython import display
from PIL import Image

from .datasets import FEATURES, TARGET, UNIT, Array, table

# From Okabe and Ito's palette, which stays distinct with each kind of colour blindness.
BLUE, VERMILION, GREEN, PURPLE, GREY = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#666666"
COLOURS = (BLUE, VERMILION, GREEN, PURPLE)
LINE_STYLES = ("-", "--", "-.", ":")
X_LABEL, Y_LABEL = "feature x (no units)", "target y (no units)"
# Matplotlib takes a bare dollar sign for the start of a formula.
UNITS = UNIT.replace("$", r"\$") or "target's units"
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


def small_png(figure: Any) -> bytes:
    """Return the figure in 256 colours. At full depth, the pictures bring a notebook near 1 MB."""
    full, small = io.BytesIO(), io.BytesIO()
    figure.savefig(full, format="png", dpi=figure.dpi)
    Image.open(full).convert("RGB").quantize(method=Image.Quantize.MAXCOVERAGE).save(small, "png")
    return small.getvalue()


def _show() -> None:
    if "inline" in plt.get_backend():
        display.display(display.Image(small_png(plt.gcf())))
        plt.close()
    else:
        plt.show()


def _dots(count: int) -> dict[str, float]:
    size, alpha = (5, 0.35) if count > 1000 else (18, 0.7)
    return {"s": size, "alpha": alpha, "linewidths": 0}


def lines(X: Array, y: Array, title: str, predictions: Mapping[str, Any]) -> None:
    """Draw one-feature data under some lines, each given by its predictions at the points."""
    panel, order = _panels(), np.argsort(X[:, 0])
    panel.scatter(X[:, 0], y, s=18, color=GREY, label="data")
    for (label, heights), colour, style in zip(predictions.items(), COLOURS, LINE_STYLES):
        panel.plot(X[order, 0], np.asarray(heights)[order], style, color=colour, label=label)
    _finish(panel, title, X_LABEL, Y_LABEL)
    _show()


def squared_gaps(sizes: Array, prices: Array, slope: float, intercept: float) -> None:
    panel, ends = _panels(height=4.4), np.array([0.0, 4.0])
    heights = slope * ends + intercept
    low, high = min(0, *heights), max(11, *heights)
    # The two axes have different scales, so widths are adjusted to look square.
    stretch = (high - low) * 4 / 11
    panel.plot(ends, heights, color=BLUE, label="a guessed line")
    for size, price, label in zip(sizes, prices, ("squared gap", None, None)):
        gap = slope * size + intercept - price
        square = plt.Rectangle((size, price), abs(gap) / stretch, gap, color=VERMILION, alpha=0.3)  # type: ignore[attr-defined]
        panel.add_patch(square).set_label(label)
        panel.plot([size, size], [price, price + gap], color=VERMILION)
    panel.scatter(sizes, prices, color="black", zorder=3, label="house")
    panel.set(aspect=1 / stretch, ylim=(low, high))
    area = np.sum(np.square(slope * sizes + intercept - prices))
    _finish(panel, f"Total area of the squares: {area:.2f}", "size (100 m²)", r"price (\$100,000)")
    _show()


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
    _show()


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
    _show()


def income_and_value(income: Array, value: Array) -> None:
    panel = _panels(height=4)
    panel.scatter(income, value, s=3, alpha=0.2, color=BLUE, linewidths=0)
    panel.annotate("the price cap", (13, value.max()), (12, 3.8), arrowprops={"arrowstyle": "->"})
    _finish(panel, "Income against value", r"median income (\$10,000)", VALUE, legend=False)
    _show()


def against_target(feature: str) -> None:
    panel, columns = _panels(height=4), table()
    panel.scatter(columns[feature], columns[TARGET], color=BLUE, **_dots(len(columns[TARGET])))
    _finish(panel, f"{feature} against {TARGET}", feature, f"{TARGET} ({UNITS})", legend=False)
    _show()


def loss_curves(title: str, histories: Mapping[str, Sequence[Any]]) -> None:
    panel = _panels()
    for (label, history), colour, style in zip(histories.items(), COLOURS, LINE_STYLES):
        panel.semilogy([entry[2] for entry in history], style, color=colour, label=label)
    _finish(panel, title, "step", f"training MSE, log scale\nin ({UNITS})²")
    _show()


def face_off(scores: Any) -> None:
    """Draw one bar per method for each column of a table of scores."""
    units = ("share of variance explained", f"squared error\nin ({UNITS})²")
    for panel, column, unit in zip(_panels(2, height=3), scores.columns, units):
        bars = panel.bar(scores.index, scores[column], color=COLOURS, width=0.6)
        panel.bar_label(bars, fmt="%.3f")
        panel.margins(y=0.15)
        _finish(panel, column, "method", unit, legend=False)
    _show()


def effects(weights: Any, units: str = UNITS, form: str = "{:+.3g}") -> None:
    panel = _panels(height=max(3.6, 0.3 * len(FEATURES)))
    bars = panel.barh(FEATURES, weights, color=[BLUE if w > 0 else VERMILION for w in weights])
    panel.bar_label(bars, fmt=form, padding=3)
    panel.margins(x=0.25)
    panel.invert_yaxis()
    panel.locator_params(axis="x", nbins=5)
    _finish(
        panel, "One more unit, all else fixed", f"change in prediction ({units})", "feature", False
    )
    _show()


def dollar_effects(dollars: Any) -> None:
    effects(dollars, "dollars", "{:+,.1f}")


def residuals(predictions: Any, y: Array) -> None:
    panel, predictions = _panels(height=4.2), np.asarray(predictions)
    panel.scatter(predictions, predictions - y, color=BLUE, **_dots(len(y)))
    panel.axhline(0, color="black", linewidth=0.8)
    # A few wild predictions would squeeze the rest into a corner.
    span = np.ptp(y)
    panel.set_xlim(*np.clip(panel.get_xlim(), y.min() - 0.15 * span, y.max() + 0.5 * span))
    panel.set_ylim(*np.clip(panel.get_ylim(), -0.9 * span, 0.9 * span))
    _finish(
        panel, "Test residuals", f"prediction ({UNITS})", f"prediction - value ({UNITS})", False
    )
    _show()

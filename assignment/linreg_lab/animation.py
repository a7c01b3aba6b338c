"""Plays a recorded descent. The axes are drawn once, and a short script moves two lines on them."""

import io
import json
import uuid
from collections.abc import Sequence
from string import Template
from typing import Any

import numpy as np
from IPython.display import HTML
from matplotlib.figure import Figure

from .datasets import Array
from .plots import BLUE, GREY, VERMILION, X_LABEL, Y_LABEL

# Matplotlib's SVG is laid out in points.
POINTS_PER_INCH = 72

_PLAYER = Template("""\
<div id="$id" style="max-width: 480px">
$picture
<p role="status" style="font-variant-numeric: tabular-nums">$caption</p>
<button type="button">Play</button> <button type="button">Reset</button>
</div>
<script>
(() => {
  const player = document.getElementById("$id"), frames = $frames;
  const [play, reset] = player.querySelectorAll("button");
  let step = 0, timer = null;
  const show = () => {
    player.querySelector(".fit").setAttribute("points", frames[step].line);
    const soFar = frames.slice(0, step + 1).map(frame => frame.loss);
    player.querySelector(".loss").setAttribute("points", soFar.join(" "));
    player.querySelector("p").textContent = frames[step].caption;
  };
  const pause = () => { clearInterval(timer); timer = null; play.textContent = "Play"; };
  play.onclick = () => {
    if (timer) return pause();
    if (step === frames.length - 1) step = 0;
    play.textContent = "Pause";
    timer = setInterval(() => { step < frames.length - 1 ? step++ : pause(); show(); }, 120);
  };
  reset.onclick = () => { pause(); step = 0; show(); };
})();
</script>
""")


def descent(X: Array, y: Array, history: Sequence[Any]) -> HTML:
    """Animate `history` on one-feature data: the line above, the loss below."""
    figure = Figure(figsize=(6, 6), dpi=POINTS_PER_INCH, layout="constrained")
    above, below = figure.subplots(2, height_ratios=(3, 2))
    above.scatter(X[:, 0], y, s=18, color=GREY)
    above.set(xlabel=X_LABEL, ylabel=Y_LABEL, ylim=(-1, 1.25 * y.max()), title="Gradient descent")
    below.semilogy([entry[2] for entry in history], ":", color=GREY)
    below.set(xlabel="step", ylabel="mean squared error, log scale")
    drawing = io.StringIO()
    figure.savefig(drawing, format="svg", metadata={"Date": None})

    def points(panel: Any, *places: tuple[float, float]) -> str:
        pixels = panel.transData.transform(places)
        return " ".join(f"{x:.1f},{figure.bbox.height - y:.1f}" for x, y in pixels)

    frames = []
    for step, (w, b, loss) in enumerate(history):
        slope = float(np.ravel(w)[0])
        frames.append(
            {
                "line": points(above, *((x, slope * x + b) for x in (X.min(), X.max()))),
                "loss": points(below, (step, loss)),
                "caption": f"step {step}: slope {slope:.2f}, intercept {b:.2f}, MSE {loss:.2f}",
            }
        )
    moving = "".join(
        f'<polyline class="{name}" points="{at}" fill="none" stroke="{colour}" stroke-width="3"/>'
        for name, at, colour in (("fit", frames[0]["line"], BLUE), ("loss", "", VERMILION))
    )
    svg = "<svg" + drawing.getvalue().partition("<svg")[2].replace("</svg>", f"{moving}</svg>")
    svg = svg.replace("<svg", '<svg style="width: 100%; height: auto"', 1)
    fields = {"picture": svg, "caption": frames[0]["caption"], "frames": json.dumps(frames)}
    return HTML(_PLAYER.substitute(id=f"descent-{uuid.uuid4().hex}", **fields))

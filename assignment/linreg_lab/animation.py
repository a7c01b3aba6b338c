"""Plays a recorded descent. A still picture shows its ends, and a script moves lines over that."""

import base64
import json
import uuid
from collections.abc import Sequence
from string import Template
from typing import Any

import numpy as np
from IPython.display import HTML
from matplotlib.figure import Figure

from .datasets import Array
from .plots import BLUE, GREY, VERMILION, X_LABEL, Y_LABEL, small_png

INCHES, DPI = 6, 120

# In a notebook that it does not trust, Jupyter drops scripts and SVG, and keeps the image.
_PLAYER = Template("""\
<div id="$id" style="max-width: 480px">
<div><img src="data:image/png;base64,$picture" width="480" alt="$alt" style="margin: 0"></div>
<p>Run this cell again to play the descent.</p>
</div>
<script>
(() => {
  const player = document.getElementById("$id"), frames = $frames;
  const picture = player.firstElementChild;
  picture.style.cssText = "position: relative; line-height: 0";
  picture.firstElementChild.style.width = "100%";
  picture.insertAdjacentHTML("beforeend", `
    <svg viewBox="0 0 $size $size" fill="none" stroke-width="5"
         style="position: absolute; left: 0; top: 0; width: 100%; height: 100%">
    <polyline class="fit" stroke="$blue"/><polyline class="loss" stroke="$vermilion"/></svg>`);
  player.querySelector("p").outerHTML = `
    <p role="status" style="font-variant-numeric: tabular-nums"></p>
    <button type="button">Play</button> <button type="button">Reset</button>`;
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
  show();
})();
</script>
""")


def descent(X: Array, y: Array, history: Sequence[Any]) -> HTML:
    """Animate `history` on one-feature data: the line above, the loss below."""
    figure = Figure(figsize=(INCHES, INCHES), dpi=DPI, layout="constrained")
    above, below = figure.subplots(2, height_ratios=(3, 2))
    above.scatter(X[:, 0], y, s=18, color=GREY)
    ends = np.array([X.min(), X.max()])
    for step, style in ((0, ":"), (len(history) - 1, "--")):
        w, b, _ = history[step]
        above.plot(ends, np.ravel(w)[0] * ends + b, style, color=BLUE, label=f"step {step}")
    above.legend(frameon=False, loc="upper left")
    above.set(xlabel=X_LABEL, ylabel=Y_LABEL, ylim=(-1, 1.25 * y.max()), title="Gradient descent")
    below.semilogy([entry[2] for entry in history], ":", color=GREY)
    below.set(xlabel="step", ylabel="mean squared error, log scale")
    picture = small_png(figure)

    def points(panel: Any, *places: tuple[float, float]) -> str:
        pixels = panel.transData.transform(places)
        return " ".join(f"{x:.1f},{figure.bbox.height - y:.1f}" for x, y in pixels)

    frames = []
    for step, (w, b, loss) in enumerate(history):
        slope = float(np.ravel(w)[0])
        frames.append(
            {
                "line": points(above, *((x, slope * x + b) for x in ends)),
                "loss": points(below, (step, loss)),
                "caption": f"step {step}: slope {slope:.2f}, intercept {b:.2f}, MSE {loss:.2f}",
            }
        )
    player = _PLAYER.substitute(
        id=f"descent-{uuid.uuid4().hex}",
        picture=base64.b64encode(picture).decode(),
        alt=f"The first and last lines, and the loss between. At {frames[-1]['caption']}",
        frames=json.dumps(frames),
        size=INCHES * DPI,
        blue=BLUE,
        vermilion=VERMILION,
    )
    return HTML(player)

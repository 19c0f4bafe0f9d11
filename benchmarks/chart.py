"""Draw the speed-ups in docs/benchmarks.md. Run as `python -m benchmarks.chart`."""

import re
from pathlib import Path

from matplotlib.figure import Figure

DOCS = Path(__file__).parent.parent / "docs"


def main():
    text = (DOCS / "benchmarks.md").read_text("utf-8")
    rows = re.findall(r"^\| (.+?) \|.* ([\d.,]+)× faster than (.+?) \|", text, re.M)[::-1]
    figure = Figure(figsize=(8, 0.25 * len(rows) + 0.8), layout="constrained")
    axes = figure.subplots()
    ratios = [float(ratio.replace(",", "")) for _, ratio, _ in rows]
    bars = axes.barh(range(len(rows)), [ratio - 1 for ratio in ratios], left=1, color="#0072b2")
    axes.set_yticks(range(len(rows)), [task for task, _, _ in rows])
    axes.bar_label(bars, [f"{ratio}× {peer}" for _, ratio, peer in rows], padding=3, fontsize=8)
    axes.set(
        xscale="log", xlim=(min(1, *ratios), 20 * max(ratios)), xlabel="Times faster than the peer"
    )
    axes.tick_params(labelsize=8)
    axes.margins(y=0.01)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(DOCS / "images" / "speed.png", dpi=110)


if __name__ == "__main__":
    main()

"""Power against sample size."""

from typing import TYPE_CHECKING

import numpy as np

from .layers import Layers
from .style import GUIDE, RATE_LIMITS, Legend, frame

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def draw_power(ax: "Axes", markers: list[Layers]) -> None:
    legend = Legend(ax)
    most = max(10, *(2 * marker.plan.n_cases if marker.plan else 0 for marker in markers))
    for marker in markers:
        plan, style = marker.plan, legend.next_style()
        if plan is None:
            raise marker.lacks("a power plot", "`sample_size`, `power` or `detectable_auc`")
        cases = np.union1d(np.linspace(2, most, 200).round(), [plan.n_cases])
        (line,) = ax.plot(cases, plan.power_at(cases), **style.line)
        ax.plot([plan.n_cases], [plan.power], **style.point)
        if plan.target_power is not None:
            ax.axhline(plan.target_power, **GUIDE)
        aucs = "AUC " + " against ".join(f"{auc:.3g}" for auc in np.atleast_1d(plan.auc))
        sizes = f"{plan.n_cases:,} cases and {plan.n_controls:,} controls"
        sizes += " in each sample" * (plan.n_subjects > plan.n_cases + plan.n_controls)
        legend.add(line, f"{marker.name or aucs}: power {plan.power:.2f} with {sizes}")
    frame(ax, "Number of cases", "Power")
    ax.set(xlim=(0, most), ylim=RATE_LIMITS)
    ax.locator_params(axis="x", integer=True)
    legend.draw("lower right")

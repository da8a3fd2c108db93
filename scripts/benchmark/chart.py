"""Draws the speed-ups over the peers."""

from pathlib import Path

import matplotlib.pyplot as plt
from matplotlib.ticker import FuncFormatter, NullFormatter


def draw_chart(ratios: dict[str, float], path: Path) -> None:
    plt.rcParams.update({"svg.fonttype": "none", "font.size": 9})
    figure, axes = plt.subplots(figsize=(8, 0.8 + 0.28 * len(ratios)), layout="constrained")
    axes.bar_label(axes.barh(list(ratios), list(ratios.values()), color="#1f5f99"), fmt="{:.1f}×", padding=3)
    axes.set(
        xscale="log",
        xlim=(min(1, *ratios.values()), 1.5 * max(1, *ratios.values())),
        xlabel="Times as fast as the peer",
    )
    axes.xaxis.set(major_formatter=FuncFormatter(lambda x, _: f"{x:g}×"), minor_formatter=NullFormatter())
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path)

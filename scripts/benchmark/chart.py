"""Draws the speed-ups over the peers."""

from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
from matplotlib.ticker import FuncFormatter, NullFormatter


def draw_chart(results: list[dict[str, Any]], path: Path) -> None:
    plt.rcParams.update({"svg.fonttype": "none", "font.size": 9})
    figure, axes = plt.subplots(figsize=(8, 1.2 + 0.28 * len(results)), layout="constrained")
    for scaled, colour, label in [
        (False, "#1f5f99", "peer measured"),
        (True, "#a3c4e0", "peer's time scaled"),
    ]:
        chosen = {at: one["ratio"] for at, one in enumerate(results) if one["peer"]["scaled"] == scaled}
        axes.barh(list(chosen), list(chosen.values()), color=colour, label=label)
    for at, one in enumerate(results):
        axes.text(1.05 * one["ratio"], at, f"{one['ratio']:.1f}×", va="center")
    axes.set_yticks(range(len(results)), [f"{one['title']} ({one['peer']['name']})" for one in results])
    axes.set(xscale="log", xlim=(1, 100), xlabel="Times as fast as the peer")
    axes.xaxis.set(major_formatter=FuncFormatter(lambda x, _: f"{x:g}×"), minor_formatter=NullFormatter())
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper right", ncols=2, frameon=False)
    figure.savefig(path)

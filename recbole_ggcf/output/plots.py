"""The look that all our figures share."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from recbole_ggcf.output.files import write_atomically


@contextmanager
def figure(path: Path, title: str, panels: int = 1, height: float = 3.8) -> Iterator[Any]:
    """A row of axes to draw on, saved as a PNG afterwards."""
    from matplotlib.figure import Figure

    drawing = Figure(figsize=(1.6 + 4.2 * panels, height), dpi=160, layout="constrained")
    drawing.suptitle(title, parse_math=False)
    axes = drawing.subplots(1, panels, squeeze=False)[0]
    for panel in axes:
        panel.spines[["top", "right"]].set_visible(False)
        panel.grid(alpha=0.3)
        panel.set_axisbelow(True)
    yield axes
    drawing.savefig(png := io.BytesIO(), format="png")
    write_atomically(path, png.getvalue())


def metric_label(name: str) -> str:
    """ndcg@10 → NDCG@10, recall@10 → Recall@10"""
    is_acronym = name.partition("@")[0] in ("ndcg", "mrr", "map", "gauc", "auc", "mae", "rmse")
    return name.upper() if is_acronym else name.capitalize()

"""A picture of where a trained GGCF has put its items in hyperbolic space."""

from pathlib import Path
from typing import Any

import numpy as np

from recbole_ggcf.models.ggcf import GGCF
from recbole_ggcf.output.plots import figure

_MOST_ITEMS, _RIM = 4000, 0.97


def plot_geometry(path: Path, title: str, model: GGCF, counts: np.ndarray) -> None:
    """`counts` has each item's training pairs. Radii are true; angles are a projection."""
    items = np.random.default_rng(0).permutation(np.flatnonzero(counts))[:_MOST_ITEMS]
    items = items[np.argsort(counts[items], kind="stable")]  # Popular ones are drawn on top.
    points, counts = model.spaces()["poincare"][1].cpu().numpy()[items], counts[items]
    norms = np.linalg.norm(points, axis=1).clip(1e-12, 1 - 1e-7)
    with figure(path, title, panels=2) as (disk, by_count):
        _draw_disk(disk, norms, _angles(points / norms[:, None]), counts)
        _draw_radii(by_count, 2 * np.arctanh(norms), counts)


def _angles(directions: np.ndarray) -> np.ndarray:
    """In the plane in which the directions differ most."""
    centred = np.pad(directions - directions.mean(axis=0), [(0, 0), (0, 1)])  # One column has none.
    return np.arctan2(*(centred @ np.linalg.eigh(centred.T @ centred)[1][:, -2:]).T)


def _draw_disk(axes: Any, norms: np.ndarray, angles: np.ndarray, counts: np.ndarray) -> None:
    zoom, circle = _RIM / norms.max(), np.exp(1j * np.linspace(0, 2 * np.pi, 200))
    places = zoom * norms * np.exp(1j * angles)
    dots = axes.scatter(places.real, places.imag, s=4, c=np.log10(counts), linewidths=0)
    axes.plot(circle.real, circle.imag, color="grey", linewidth=0.7)
    axes.set(aspect="equal", title=f"Items in the Poincaré disk, enlarged {zoom:.2g} times")
    axes.title.set_size("medium")
    axes.set_axis_off()
    axes.figure.colorbar(dots, label="log₁₀ of the item's pairs", shrink=0.7)


def _draw_radii(axes: Any, radii: np.ndarray, counts: np.ndarray) -> None:
    axes.scatter(np.log10(counts), radii, s=4, alpha=0.4, linewidths=0)
    axes.set(xlabel="log₁₀ of the item's pairs", ylabel="Distance from the origin")

"""The learning curve."""

from pathlib import Path

from recbole_ggcf.integration.trainer import FastTrainer
from recbole_ggcf.output.plots import figure, metric_label


def plot_curve(path: Path, title: str, trainer: FastTrainer) -> None:
    history, metric = trainer.history, trainer.valid_metric
    validated = [epoch for epoch in history if epoch["valid"]]
    with figure(path, title, panels=2 if validated else 1) as axes:
        axes[0].plot([e["epoch"] for e in history], [e["loss"] for e in history], ".-", ms=3)
        axes[0].set_ylabel("Training loss")
        if validated:
            scores = [epoch["valid"][metric] for epoch in validated]
            axes[1].plot([epoch["epoch"] for epoch in validated], scores, ".-", ms=3)
            best = trainer.best_epoch, trainer.best_valid_score
            axes[1].plot(*best, "o", label=f"Best: {best[1]:.4f} at epoch {best[0]}")
            axes[1].set_ylabel(f"Validation {metric_label(metric)}")
            axes[1].legend()
        for panel in axes:
            panel.set_xlabel("Epoch")
            panel.locator_params(axis="x", integer=True, min_n_ticks=1)

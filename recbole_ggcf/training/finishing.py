"""What follows the epochs: the last choices on validation, the test, and the model to serve."""

from pathlib import Path
from typing import Any

from recbole.config import Config

from recbole_ggcf.data.batches import pairs_of
from recbole_ggcf.integration.config import stored_settings
from recbole_ggcf.ops.allocator import release_freed_memory
from recbole_ggcf.serving.format import MODEL_FILE, SavedModel
from recbole_ggcf.training.fit import Fit
from recbole_ggcf.training.lean import choose_lean
from recbole_ggcf.training.popular import choose_half_life, metrics_of_lists
from recbole_ggcf.training.progress import logger, with_progress
from recbole_ggcf.training.saving import Saver, vectors_of


def finish(fit: Fit, folder: Path) -> dict[str, Any]:
    """Returns what `result.json` tells of all this."""
    unsettled = stored_settings(fit.config)
    fit.settle_ranking()
    if (settings := stored_settings(fit.config)) != unsettled and fit.valid:
        fit.checkpoints.amend_best(config=settings)
    release_freed_memory()
    is_served = vectors_of(fit.model) is not None
    scoring = _scoring(fit) if is_served else {}
    half_life = choose_half_life(fit.config, fit.train_data, fit.valid_data)

    if fit.go_on_to_the_test():
        list(with_progress(fit, "Up to the test"))
    findings: dict[str, Any] = {"test": fit.test(), "data": fit.dataset.facts()}
    logger.debug("Best epoch %d; test: %s", fit.best_epoch, findings["test"])
    if "sampled_from_users" in findings["data"]:
        findings["test_errors"] = fit.trainer.standard_errors()
    findings["baselines"] = metrics_of_lists(fit.config, fit.train_data, fit.test_data, half_life)

    settings["final_fit"] = is_served and _wants_final_fit(fit.config)
    ranking = {}
    if settings["final_fit"] and len(fit.train_data.dataset) < len(fit.dataset):
        ranking = fit.go_on_with_all_rows()
        list(with_progress(fit, "Final fit"))
    if is_served:
        Saver(fit, settings | ranking).save(folder / MODEL_FILE, **scoring)
    else:
        (folder / MODEL_FILE).unlink(missing_ok=True)
    return findings | {"config": settings, "is_served": (folder / MODEL_FILE).exists()}


def _scoring(fit: Fit) -> dict[str, float]:
    if start := fit.config["start_from"]:
        return {"lean": SavedModel.find(Path(start)).scoring.lean}
    if not fit.valid_data or not (saved := Saver(fit).snapshot()):
        return {}
    return {
        "lean": choose_lean(saved, pairs_of(fit.valid_data.dataset)[1:, 1:], fit.config["seed"])
    }


def _wants_final_fit(config: Config) -> bool:
    """Named sets keep the research protocol."""
    is_own = bool(config["data_file"] or config["start_from"])
    return is_own if config["final_fit"] == "auto" else config["final_fit"]

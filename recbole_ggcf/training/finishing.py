"""What follows the epochs: the last choices on validation, the test, and the model to serve."""

from pathlib import Path
from typing import Any

from recbole.config import Config

from recbole_ggcf.data.batches import pairs_of
from recbole_ggcf.integration.config import stored_settings
from recbole_ggcf.ops.allocator import release_freed_memory
from recbole_ggcf.serving.format import DEFAULT_LEAN, MODEL_FILE, SavedModel
from recbole_ggcf.training.fit import Fit
from recbole_ggcf.training.item_file import ItemFile
from recbole_ggcf.training.lean import choose_lean
from recbole_ggcf.training.popular import choose_half_life, metrics_of_lists
from recbole_ggcf.training.progress import logger, with_progress
from recbole_ggcf.training.saving import Saver, vectors_of, write_or_remove


def finish(fit: Fit, item_file: ItemFile | None, folder: Path) -> dict[str, Any]:
    """Returns what `result.json` tells of all this."""
    unsettled = stored_settings(fit.config)
    fit.settle_ranking()
    if (settings := stored_settings(fit.config)) != unsettled and fit.valid:
        fit.checkpoints.amend_best(config=settings)
    release_freed_memory()
    is_served = vectors_of(fit.model) is not None
    lean = _choose_for_serving(fit, item_file) if is_served else DEFAULT_LEAN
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
    saved = Saver(fit, settings | ranking).snapshot(lean) if is_served else None
    if saved and item_file:
        saved = item_file.added_to(saved)
        findings["data"]["new_items"] = len(saved.new_items)
    write_or_remove(saved, folder / MODEL_FILE)
    return findings | {"config": settings, "is_served": saved is not None}


def _choose_for_serving(fit: Fit, item_file: ItemFile | None) -> float:
    """The item file's share of the lists, and the lean, which is returned."""
    start = fit.config["start_from"]
    lean = SavedModel.find(Path(start)).scoring.lean if start else DEFAULT_LEAN
    if not (fit.valid_data and (item_file or not start) and (saved := Saver(fit).snapshot())):
        return lean
    if item_file:  # It needs the pairs with new items too, which validation leaves out.
        item_file.choose_share(saved, pairs_of(fit.dataset.parts[1])[1:, 1:])
    if start:
        return lean
    return choose_lean(saved, pairs_of(fit.valid_data.dataset)[1:, 1:], fit.config["seed"])


def _wants_final_fit(config: Config) -> bool:
    """Named sets keep the research protocol."""
    is_own = bool(config["data_file"] or config["start_from"])
    return is_own if config["final_fit"] == "auto" else config["final_fit"]

"""From the item file to titles, and to vectors for the items that nobody has had."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import scipy.sparse as sp

from recbole_ggcf.data.dataset import InteractionDataset
from recbole_ggcf.data.files.columns import chosen_headers
from recbole_ggcf.data.files.items import read_items
from recbole_ggcf.data.files.table import Options
from recbole_ggcf.errors import InputError
from recbole_ggcf.serving.format import SavedModel
from recbole_ggcf.serving.item_text import TextModel
from recbole_ggcf.serving.new_items import Contest, with_items, with_their_share
from recbole_ggcf.training.lean import ndcg

_MOST_TERMS, _L2 = 6000, 0.3
_TRUST_IN_THE_PRIOR = 0.25  # Text tells far less of an item's popularity than of its taste.
_SHARES = 0.003, 0.006, 0.01, 0.02, 0.04, 0.08, 0.16
_TOLERATED_LOSS = 0.003


class ItemFile:
    def __init__(self, data: InteractionDataset) -> None:
        from sklearn.feature_extraction.text import TfidfVectorizer  # Slow to import.

        config, path = data.config, Path(data.config["item_file"])
        shared = {key: config[key] for key in ("encoding", "quotes", "sheet")}
        id_names = chosen_headers(config["columns"]).get("item", "id"), "id"
        table = read_items(path, Options(config["item_columns"], id_names=id_names, **shared))
        ids, known = table.texts.index, data.field2id_token[data.iid_field][1:]
        if not (is_known := ids.isin(known)).any():
            raise InputError(
                f"{path} matches no item: it has ids such as {list(ids[:2])}, "
                f"and the data has {known[:2].tolist()}."
            )
        is_filtered = ~is_known & ids.isin(data.dropped_pairs[data.iid_field].unique())
        self._table = table._replace(texts=table.texts[~is_filtered])
        self._terms = TfidfVectorizer(analyzer=list, max_features=_MOST_TERMS, use_idf=False)
        # The empty term is no item's, and keeps a file without any word from being an error.
        self._features = self._terms.fit_transform([*self._table.terms(), [""]])[:-1].astype("f4")
        self.share = _SHARES[0]

    def choose_share(self, saved: SavedModel, valid: sp.csr_array) -> None:
        """The largest that validation can bear, up to the share of its pairs with new items."""
        saved = self._with_vectors(saved)
        users = np.flatnonzero(valid.sum(axis=1)[: len(saved.user_vectors)] * saved.is_trained_user)
        if not (saved.new_items and len(users)):
            return
        contest = Contest.among(saved, users)
        answers = valid[contest.users]
        answers.resize(len(contest.users), len(saved.items))
        least = (1 - _TOLERATED_LOSS) * ndcg(contest.lists(-np.inf), answers)
        for share in _SHARES[1:]:
            is_too_many = share * answers.nnz > answers[:, saved.new_items].nnz
            if is_too_many or ndcg(contest.lists(contest.lift(share)), answers) < least:
                break
            self.share = share

    def added_to(self, saved: SavedModel) -> SavedModel:
        return with_their_share(self._with_vectors(saved))

    def _with_vectors(self, saved: SavedModel) -> SavedModel:
        from sklearn.linear_model import Ridge

        saved, texts = _with_a_prior(saved), self._table.texts
        trained = np.flatnonzero(saved.item_counts)
        rows = texts.index.get_indexer([saved.items[row] for row in trained.tolist()])
        targets = saved.scoring.as_sums(saved.item_vectors[trained])
        terms, mean = self._terms.get_feature_names_out().tolist(), targets.mean(axis=0)
        weights = np.zeros((len(terms), len(mean)), np.float32)
        if (has_row := rows >= 0).any():
            sureness = saved.item_counts[trained][has_row] ** 0.25
            known = self._features[rows[has_row]], targets[has_row] - mean
            ridge = Ridge(_L2 * sureness.mean(), fit_intercept=False, solver="cholesky")
            weights = ridge.fit(*known, sample_weight=sureness).coef_.T
        tastes = saved.scoring.taste_columns
        weights[:, tastes:] *= _TRUST_IN_THE_PRIOR
        length = float(np.linalg.norm(targets[:, :tastes], axis=1).mean())
        names = texts.index.name, self._table.title_column, list(texts)
        text = TextModel(*names, terms, np.vstack([weights, mean]), length, self.share)
        return with_items(replace(saved, text=text), self._table)


def _with_a_prior(saved: SavedModel) -> SavedModel:
    """New items are placed by the vectors' last column, so a model without a prior gets one."""
    if saved.scoring.is_distance or (saved.user_vectors[:, -1] == 1).all():
        return saved
    users = np.pad(saved.user_vectors, [(0, 0), (0, 1)], constant_values=1)
    return replace(
        saved, user_vectors=users, item_vectors=np.pad(saved.item_vectors, [(0, 0), (0, 1)])
    )

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from recbole_ggcf.experiments.comparison import settings_of_rows
from recbole_ggcf.experiments.report import Report
from recbole_ggcf.experiments.statistics import holm, paired_p_values


def test_holms_correction():
    corrected = holm(pd.Series([0.01, 0.04, np.nan, 0.03, 0.005]))
    np.testing.assert_allclose(corrected, [0.03, 0.06, np.nan, 0.06, 0.02])


def test_the_test_is_paired_and_corrected():
    scores = pd.DataFrame({"a": [0.1, 0.5, 0.9], "b": [0.11, 0.52, 0.91], "c": [0.1, 0.5, 0.8]})
    expected = 2 * stats.ttest_rel(scores.a, scores.b).pvalue
    assert paired_p_values(scores, "a")["b"] == pytest.approx(expected)
    assert paired_p_values(pd.DataFrame({"a": [0.1] * 2, "b": [0.2] * 2}), "a").isna().all()
    assert paired_p_values(scores[:1], "a").isna().all()


def test_a_table_shows_means_failures_and_names_as_text():
    results = pd.DataFrame(
        {
            "model": ["GGCF", r"a|b_\input"] * 2,
            "seed": [1, 1, 2, 2],
            "ndcg@10": [0.2, 0.1, 0.4, None],
            "status": ["finished"] * 3 + ["failed"],
        }
    )
    table = Report(
        results.assign(seconds=1.0, parameters=1000), "100% data", "ndcg@10", ["NDCG"], ""
    )
    assert "**0.3000 ± 0.1414**" in table.markdown()
    assert r"a\|b\_\\input failed on 1" in table.markdown()
    assert r"a$|$b\_\textbackslash{}input & 0.1000" in table.latex()
    assert r"100\% data" in table.latex()


def test_labels_never_become_markup_and_a_tie_or_a_zero_is_not_bold():
    labels = ["[a]", "*b", "$c$ ~~d~~"]
    results = pd.DataFrame({"model": labels, "ndcg@10": 0.5, "tail_ndcg@10": 0.0, "seed": 1})
    results = results.assign(seconds=1.0, parameters=1000, status="finished")
    table = Report(results, "a", "ndcg@10", ["NDCG"], "")
    assert r"\$c\$ \~\~d\~\~" in table.markdown()
    assert "\n{[}a] &" in table.latex()
    assert "\n{*}b &" in table.latex()
    assert "**0" not in table.markdown()


def test_a_table_shows_the_metrics_that_were_asked_for_and_the_protocol():
    results = pd.DataFrame({"model": ["GGCF"], "seed": 1, "mrr@5": 0.1, "hit@5": 0.2, "map@5": 0.3})
    results = results.assign(seconds=1.0, parameters=1000, status="finished")
    text = Report(results, "a", "mrr@5", ["Hit", "MRR"], "Split: time.").markdown()
    assert [word in text for word in ("MRR@5", "Hit@5", "MAP@5", "Split: time.")] == [1, 1, 0, 1]


def test_each_row_gets_its_own_settings():
    Path("shared.yaml").write_text("n_layers: 1\nlearning_rate: 0.5")
    Path("best.yaml").write_text("model: LightGCN\nn_layers: 2")
    Path("wide.yaml").write_text("model: LightGCN\nembedding_size: 128")
    models = ["ggcf", "BPRMF", "LightGCN", "Wide=wide.yaml"]
    rows = settings_of_rows(models, ["shared.yaml", "best.yaml"], {"epochs": 3}, ablation=True)
    assert rows["BPR"] == {"model": "BPR", "learning_rate": 0.5, "epochs": 3}
    assert (rows["GGCF"]["n_layers"], rows["LightGCN"]["n_layers"]) == (1, 2)
    assert rows["Wide"] == rows["LightGCN"] | {"embedding_size": 128}
    assert rows["GGCF (hyperbolic)"] == rows["GGCF"] | {"variant": "hyperbolic"}
    assert len(rows) == 7


def test_the_ablation_is_of_the_first_ggcf():
    rows = settings_of_rows(["BPR", "ggcfplus", "GGCF"], [], {}, ablation=True)
    assert rows["GGCFPlus (euclidean)"] == {"model": "GGCFPlus", "variant": "euclidean"}
    assert len(rows) == 6

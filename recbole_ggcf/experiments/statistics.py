"""Whether a difference between models is more than the luck of the seeds."""

import numpy as np
import pandas as pd
from scipy import stats


def paired_p_values(scores: pd.DataFrame, reference: str) -> pd.Series:
    """For scores with a row a seed and a column a model: two-sided t-tests, Holm-corrected."""
    differences = scores.drop(columns=reference).sub(scores[reference], axis=0)
    return holm(pd.Series({m: _p_value(d.dropna()) for m, d in differences.items()}, dtype=float))


def holm(p_values: pd.Series) -> pd.Series:
    ordered = p_values.dropna().sort_values()
    corrected = (ordered * np.arange(len(ordered), 0, -1)).cummax().clip(upper=1)
    return corrected.reindex(p_values.index)


def _p_value(differences: pd.Series) -> float:
    """NaN where the seeds leave no spread to measure against, as on a split that none changes."""
    if len(differences) < 2 or np.ptp(differences) < 1e-12:
        return np.nan
    return float(stats.ttest_1samp(differences, 0).pvalue)

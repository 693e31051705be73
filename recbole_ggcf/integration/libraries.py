"""Names that RecBole and Ray 2.6 still use, and that NumPy and SciPy have dropped."""

import warnings

import numpy as np
import scipy.sparse as sp

_NUMPY_ALIASES = {
    "bool8": np.bool_,  # Ray Tune
    "float": np.float64,  # RecBole's metrics
    "int": np.int_,
    "str": np.str_,  # RecBole's tuner
}


def install() -> None:
    warnings.filterwarnings("ignore", "pkg_resources is deprecated", module="ray")
    for name, kind in _NUMPY_ALIASES.items():
        vars(np).setdefault(name, kind)
    if not hasattr(sp.dok_matrix, "_update"):
        # The graph models fill their adjacency with this. `dict.update(matrix, entries)` looks
        # the same and leaves the graph empty, since SciPy now keeps the entries elsewhere.
        sp.dok_matrix._update = lambda matrix, entries: matrix._dict.update(entries)

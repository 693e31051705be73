"""Names that RecBole and its other plugins use, and that NumPy and SciPy have dropped."""

import numpy as np
import scipy.sparse as sp

_NUMPY_ALIASES = {
    **dict.fromkeys(["float", "float_"], np.float64),
    **dict.fromkeys(["complex", "complex_"], np.complex128),
    **dict.fromkeys(["str", "unicode", "unicode_"], np.str_),
    **dict.fromkeys(["int", "long"], np.int_),
    "bool": np.bool_,
    "object": np.object_,
}


def install() -> None:
    for name, kind in _NUMPY_ALIASES.items():
        vars(np).setdefault(name, kind)
    if not hasattr(sp.dok_matrix, "_update"):
        # The graph models fill their adjacency with this. `dict.update(matrix, entries)` looks
        # the same and leaves the graph empty, since SciPy now keeps the entries elsewhere.
        sp.dok_matrix._update = lambda matrix, entries: matrix._dict.update(entries)

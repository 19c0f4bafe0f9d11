"""A score function for scikit-learn's feature selection."""

import numpy as np

from fastroc._docs import documented
from fastroc._input.columns import read_column
from fastroc._input.options import Data
from fastroc._kernels.jit import Array

from .screen import screen
from .screen_groups import screen_groups


@documented
def auc_classif(X: Data, y: Data) -> tuple[Array, Array]:
    """Scores and p-values for `SelectKBest` and its kin, like `f_classif`.

    Markers in either direction score high. With more than two classes, a marker scores its best
    AUC of one class against the rest, and p is Bonferroni's over the classes.

    Parameters
    ----------
    y : array-like
        Each subject's class.

    Returns
    -------
    (ndarray, ndarray)
        Each marker's AUC, from 0.5 to 1, and its p-value.

    Examples
    --------
    {study}
    >>> fastroc.auc_classif(-X, y)[0].round(2)
    array([0.83, 0.75, 0.56])
    """
    classes = read_column(y, "y").coded()[1]
    if len(classes) == 2:
        table = screen(y, X, pos_label=classes[1], direction="auto")
        return table.auc, table.pvalue
    groups = screen_groups(y, X, direction="auto")
    return groups.auc.max(axis=0), np.minimum(len(classes) * groups.pvalue.min(axis=0), 1)

"""An outcome with follow-up, as users give it."""

import copy
import math
from collections.abc import Hashable
from typing import Any, Self

import numpy as np

from fastroc._errors import InputError, InputTypeError
from fastroc._kernels.jit import Array

from .columns import Column, read_column
from .follow_up import CENSORED, COMPETING, EVENT, Estimand
from .options import Data, Labels, choice, listing, number, plain
from .outcomes import as_list


class Survival:
    """Times to an event or to censoring, in place of `y`. Analyses then give the C-index.

    A higher score means an earlier event. At equal times, events come before censorings.

    Parameters
    ----------
    time : array-like
        Each subject's time, or scikit-survival's structured array of events and times.
    event : array-like
        1 or True for an event, and 0 for censoring. Other labels need `pos_label`, or `cause`.
    until : float, optional
        Count only the events up to this time.
    weighting : {"harrell", "uno"}
        Uno's C allows for the censoring, so that it does not depend on the length of follow-up.

    Examples
    --------
    >>> import fastroc
    >>> outcome = fastroc.Survival([2, 4, 4, 4, 7, 9], [1, 1, 1, 0, 1, 0])
    >>> round(fastroc.auc(outcome, [6, 2, 5, 3, 3, 1]), 3)
    0.833
    """

    def __init__(
        self,
        time: Data,
        event: Data = None,
        *,
        until: float | None = None,
        weighting: str = "harrell",
    ) -> None:
        if event is None:
            time, event = _split_records(time)
        self.time, self.event = time, event
        self.until = None if until is None else _read_time("until", until)
        self.weighting = choice("weighting", weighting, ("harrell", "uno"))
        self.horizon: Any = None
        self.cause: Hashable = None

    def at(self, horizon: Any, *, cause: Hashable = None) -> Self:
        """Two classes for any analysis: those who have the event by a time, and those who do not.

        Parameters
        ----------
        horizon : float or list
            The time. `auc_ci` also takes several.
        cause : label, optional
            The event of interest. Other events compete with it, and make controls.

        Examples
        --------
        >>> import fastroc
        >>> outcome = fastroc.Survival([1, 2, 3, 4, 5, 6], [1] * 6).at(3)
        >>> round(fastroc.auc(outcome, [6, 5, 2, 3, 1, 4]), 3)
        0.778
        """
        horizons = [_read_time("horizon", each) for each in np.ravel(horizon).tolist()]
        if not horizons or max(horizons) > (math.inf if self.until is None else self.until):
            raise InputError(
                "horizon", f"is {horizon!r}", "pass times up to {until}, if that is set"
            )
        outcome = copy.copy(self)
        outcome.horizon, outcome.cause = horizons if np.ndim(horizon) else horizons[0], plain(cause)
        return outcome

    def __repr__(self) -> str:
        return (
            f"Survival for {self._estimand()}"
            if not np.ndim(self.horizon)
            else f"Survival at {self.horizon}"
        )

    def _estimand(self) -> Estimand:
        if np.ndim(self.horizon):
            raise InputError("horizon", "has several times, which only `auc_ci` takes", "pass one")
        if self.horizon is not None:
            return Estimand(self.horizon, is_horizon=True)
        return Estimand(
            math.inf if self.until is None else self.until, is_uno=self.weighting == "uno"
        )


def _read_time(name: str, value: object) -> float:
    if (time := number(name, value)) < 0:
        raise InputError(name, f"is {time:g}", "pass a time of 0 or more")
    return time


def as_survival(y: Data) -> Survival | None:
    if isinstance(y, np.ndarray) and y.dtype.names:
        return Survival(y)
    return y if isinstance(y, Survival) else None


def _split_records(records: Data) -> tuple[Array, Array]:
    names = records.dtype.names if isinstance(records, np.ndarray) else None
    flags = [name for name in names or () if records.dtype[name].kind == "b"]
    if len(names or ()) != 2 or len(flags) != 1:
        remedy = "pass the times and the events, or records of a boolean event and a time"
        raise InputTypeError("event", "is missing", remedy)
    return next(records[name] for name in names or () if name not in flags), records[flags[0]]


def read_times(data: Data) -> Column:
    column = read_column(data, "time")
    values = column.values
    if values.dtype == bool:
        raise InputTypeError("time", "holds booleans", "pass the times first, and then the events")
    if not column.is_numeric or values.dtype.kind in "mM":
        remedy = "pass each subject's length of follow-up as a number, such as days"
        raise InputTypeError(
            "time", "holds dates, text or other values that are no numbers", remedy
        )
    if column.levels is not None:
        values = np.array([*column.levels, np.nan], np.float64)[values]
    # Adding zero turns -0 into 0.
    values = np.add(values, 0.0, dtype=np.float64)
    if column.missing is not None:
        values[column.missing] = np.nan
    if (bad := (values < 0) | (values == np.inf)).any():
        place, remedy = (
            f"row {bad.argmax()}",
            "count from the start of follow-up to the event or the last contact",
        )
        raise InputError("time", f"holds {values[bad.argmax()]:g} at {place}", remedy, place=place)
    return Column(values)


def code_events(
    events: Column, rows: Array | None, wanted: Hashable, censoring: Labels, may_compete: bool
) -> tuple[Array, Any]:
    """`CENSORED`, `EVENT` or `COMPETING` for each of the rows, and the label of the event."""
    codes = events.values if rows is None else events.values[rows]
    if events.levels is None and (is_one := codes == 1).any() and (is_one | (codes == 0)).all():
        codes, labels = is_one.view(np.uint8), [0, 1]
    else:
        codes, found = events.coded(rows)
        labels = found.tolist()
    holds = f"holds {listing(labels)}"
    if wanted is None and set(labels) == {1, 2}:
        remedy = "if 1 means censored, as in R, set {pos_label} to 2; if they compete, set {cause}"
        raise InputError("event", "is coded 1 and 2, with no 0 for censoring", remedy)
    if not may_compete and (len(labels) > 2 or (wanted is None and not set(labels) <= {0, 1})):
        remedy = (
            "set {pos_label} to the event, or for competing risks give {cause} with a {horizon}"
        )
        raise InputError("event", holds, remedy)
    if (wanted := 1 if wanted is None else wanted) not in labels:
        raise InputError(
            "event", f"{holds}, so there are no events {wanted!r}", "pass follow-up with events"
        )
    censored = (as_list(censoring, labels) or [0]) if may_compete else set(labels) - {wanted}
    is_named = censoring is not None or not events.is_numeric
    if may_compete and (wanted in censored or (is_named and not set(censored) <= set(labels))):
        remedy = (
            "set {cause} to an event, and {neg_label} to the label of censoring unless that is 0"
        )
        raise InputError("event", holds, remedy)
    kinds = [
        EVENT if each == wanted else CENSORED if each in censored else COMPETING for each in labels
    ]
    return np.array(kinds, np.uint8).take(codes), wanted

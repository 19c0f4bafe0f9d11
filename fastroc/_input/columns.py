"""One column of values, from any container, as plain NumPy arrays."""

import contextlib
import decimal
import numbers
import operator
import sys
from collections.abc import Iterator, Mapping, Set
from dataclasses import dataclass
from typing import Any

import numpy as np

from fastroc._errors import InputError, InputTypeError
from fastroc._kernels.jit import Array

from .options import MAX_ROWS, Data, plain

# Beyond this, float64 does not hold every integer.
EXACT_INTEGERS = 2**53
_LONG = 2000


@dataclass(frozen=True)
class Column:
    """`values` are numbers, or indexes into `levels`. Where `missing`, they mean nothing."""

    values: Array
    missing: Array | None = None
    levels: Array | None = None
    ordered: bool = False
    is_categorical: bool = False

    @property
    def is_numeric(self) -> bool:
        if self.levels is None:
            return self.values.dtype.kind in "biufmM"
        are_numbers = (isinstance(each, numbers.Real | decimal.Decimal) for each in self.levels)
        return not self.is_categorical and all(are_numbers)

    def absent(self) -> Array | None:
        """Where values are missing or NaN, if any are."""
        absent = self.missing
        if self.values.dtype.kind in "fmM":
            absent = np.isnan(self.values) | (False if absent is None else absent)
        return absent if absent is not None and absent.any() else None

    def codes(self, rows: Array | None = None) -> Array:
        """Small integers from 0, perhaps with gaps, in the order of the values in some rows."""
        values = self.values if rows is None else self.values[rows]
        if (
            values.dtype.kind in "iu"
            and len(values)
            and 0 <= values.min() <= values.max() < 4 * len(values)
        ):
            return values.astype(np.intp, copy=False)
        return np.unique(values, return_inverse=True)[1]

    def coded(self, rows: Array | None = None) -> tuple[Array, Array]:
        """Consecutive codes from 0 for the values in some rows, and the label of each code."""
        codes, values = self.codes(rows), self.values if rows is None else self.values[rows]
        used = np.bincount(codes) > 0
        distinct = np.empty(len(used), values.dtype)
        distinct[codes] = values
        labels = distinct[used] if self.levels is None else self.levels[distinct[used]]
        return (np.cumsum(used) - 1)[codes], labels.astype(object)

    def label(self, value: Any) -> Any:
        return plain(value if self.levels is None else self.levels[value])


def is_a(data: object, module: str, *names: str) -> bool:
    """Whether `data` is of one of these classes, without importing a module that nobody has."""
    loaded = sys.modules.get(module)
    if loaded is None or type(data) is np.ndarray:
        return False
    return isinstance(data, operator.attrgetter(*names)(loaded))


def is_frame(data: object) -> bool:
    return (
        is_a(data, "pandas", "DataFrame")
        or is_a(data, "polars", "DataFrame")
        or is_a(data, "pyarrow", "Table", "RecordBatch")
    )


def is_arrow(data: object) -> bool:
    return is_a(data, "pyarrow", "Array", "ChunkedArray")


def frame_names(frame: Data) -> list[Any]:
    return list(
        frame.column_names if is_a(frame, "pyarrow", "Table", "RecordBatch") else frame.columns
    )


def frame_columns(frame: Data, columns: int | slice | list[int]) -> Data:
    if is_a(frame, "pyarrow", "Table", "RecordBatch"):
        return frame.select(columns) if isinstance(columns, list) else frame.column(columns)
    return frame.iloc[:, columns] if hasattr(frame, "iloc") else frame[:, columns]


def as_array(data: Data, name: str) -> Array:
    """`data` as an array that loses nothing: Python objects stay so where NumPy would round."""
    if isinstance(data, np.ndarray):
        return data if isinstance(data, np.ma.MaskedArray) else np.asarray(data)
    if isinstance(data, str | bytes | Mapping | Set | Iterator) or not hasattr(data, "__len__"):
        hint = f", such as `frame[{data!r}]`" if isinstance(data, str) else ""
        raise InputTypeError(
            name,
            f"is of type {type(data).__name__}",
            "pass a list, array or series{hint}",
            hint=hint,
        )
    check_rows(len(data), name)
    first = data[0] if isinstance(data, list | tuple) and data else None
    try:
        if isinstance(first, np.ndarray) and any(map(np.ma.isMaskedArray, data)):
            return np.ma.array(data)
        array = np.asarray(data, object if isinstance(first, str) else None)
    except ValueError:
        raise InputError(name, "has rows of unequal length", "make them equal") from None
    if isinstance(data, list | tuple) and (array.dtype.kind in "US" or may_be_rounded(array)):
        return np.asarray(data, dtype=object)
    return array


def may_be_rounded(array: Array) -> bool:
    """Whether floats are large enough to have been different integers."""
    if array.dtype != np.float64:
        return False
    return bool(np.isfinite(array[np.abs(array) >= EXACT_INTEGERS]).any())


def check_rows(count: int, name: str) -> None:
    if count > MAX_ROWS:
        raise InputError(
            name,
            f"has {count:,} rows, over the limit of {MAX_ROWS:,}",
            "count identical rows with {frequency}",
        )


def check_aligned(arguments: dict[str, Data]) -> None:
    indexed = [item for item in arguments.items() if is_a(item[1], "pandas", "Series", "DataFrame")]
    for name, data in indexed[1:]:
        first, reference = indexed[0]
        if not data.index.equals(reference.index):
            raise InputError(
                name,
                f"and `{first}` have different indexes",
                "align them with `{own}.loc[{other}.index]`, or match by position with "
                "`.to_numpy()`",
                own=name,
                other=first,
            )


def read_column(data: Data, name: str, workers: int | None = None) -> Column:
    if not isinstance(data, np.ndarray | list):
        if hasattr(type(data), "__dask_graph__"):
            # NumPy's own conversion would drop a mask.
            data = data.compute(num_workers=workers)
        if is_frame(data) and data.shape[1] == 1:
            data = frame_columns(data, 0)
        if is_a(data, "pandas", "Series", "Index") or is_a(
            data, "pandas.api.extensions", "ExtensionArray"
        ):
            return _from_pandas(data, name)
        if is_a(data, "polars", "Series"):
            return _from_polars(data, name)
        if is_arrow(data):
            return _from_arrow(data, name)
    array = as_array(data, name)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        raise InputError(name, f"has shape {array.shape}", "pass one value for each subject")
    check_rows(len(array), name)
    if isinstance(array, np.ma.MaskedArray):
        if array.dtype.kind == "O":
            return _from_objects(array.tolist(), name)
        return Column(array.data, np.ma.getmaskarray(array))
    return _from_objects(array.tolist(), name) if array.dtype.kind in "OT" else Column(array)


def _from_pandas(data: Data, name: str) -> Column:
    import pandas as pd

    if isinstance(kind := data.dtype, np.dtype) and kind.kind in "biuf":
        return Column(data.to_numpy())
    if isinstance(kind, pd.CategoricalDtype):
        values = pd.Categorical(data)
        levels = values.categories.to_numpy(object)
        return Column(values.codes, values.codes < 0, levels, bool(values.ordered), True)
    if data.dtype.kind in "biuf":
        dtype = getattr(data.dtype, "numpy_dtype", None) or data.dtype.subtype
        return Column(data.to_numpy(dtype, na_value=dtype.type(0)), np.asarray(data.isna()))
    try:
        if len(data) > _LONG and (two := _two_words(data)) is not None:
            return two
        codes, distinct = data.factorize()
    except TypeError:
        raise _not_scalars(name) from None
    return _recode(codes, list(distinct))


def _two_words(data: Data) -> Column | None:
    """Outcomes have two values, and comparing with those beats hashing."""
    if data.dtype != object or set(map(type, (values := data.to_numpy())[:200])) != {str}:
        return None
    if len(words := sorted(set(values[:200]), key=values[:200].tolist().count)) != 2:
        return None
    # pandas' NA is neither equal nor unequal.
    with contextlib.suppress(TypeError, ValueError):
        is_common = values == words[1]
        if (values[~is_common] == words[0]).all():
            is_second = is_common if words[1] > words[0] else ~is_common
            return Column(is_second.view(np.uint8), None, np.array(sorted(words), object))
    return None


def _from_polars(data: Data, name: str) -> Column:
    import polars as pl

    missing = data.is_null().to_numpy() if data.null_count() else None
    ordered = data.dtype == pl.Enum
    if data.dtype in (pl.String, pl.Categorical):
        # Outcomes have two values, and comparing with those beats hashing.
        first = data.head(200).cast(pl.String).drop_nulls().unique().sort()
        if len(first) == 2 and ((second := data == first[1]) | (data == first[0])).all():
            return Column(
                second.fill_null(False).to_numpy().view(np.uint8), missing, first.to_numpy()
            )
        text = data.cast(pl.String)
        data = text.cast(pl.Enum(text.drop_nulls().unique().sort()))
    if data.dtype == pl.Enum:
        codes = data.to_physical().fill_null(0).to_numpy()
        return Column(codes, missing, data.dtype.categories.to_numpy(), ordered)
    wide = data.dtype.is_decimal() or str(data.dtype).endswith("128")
    if data.dtype == pl.Boolean or (data.dtype.is_numeric() and not wide):
        return Column(
            (data if missing is None else data.fill_null(strategy="zero")).to_numpy(), missing
        )
    return _from_objects(data.to_list(), name)


def _from_arrow(data: Data, name: str) -> Column:
    import pyarrow as pa

    kind, missing = data.type, np.asarray(data.is_null()) if data.null_count else None
    if pa.types.is_dictionary(kind):
        data = data.combine_chunks() if isinstance(data, pa.ChunkedArray) else data
        if kind.ordered:
            levels = np.array(data.dictionary.to_pylist(), object)
            return Column(np.asarray(data.indices.fill_null(0)), missing, levels, ordered=True)
    elif pa.types.is_integer(kind) or pa.types.is_boolean(kind):
        # NumPy's own conversion would round integers with nulls to floats.
        return Column(np.asarray(data.fill_null(pa.scalar(0).cast(kind))), missing)
    elif pa.types.is_floating(kind):
        return Column(np.asarray(data))
    return _from_objects(data.to_pylist(), name)


def _from_objects(values: list[Any], name: str) -> Column:
    if {float, type(None)}.issuperset(map(type, values)):
        return Column(np.array(values, np.float64))
    try:
        code_of = {value: code for code, value in enumerate(dict.fromkeys(values))}
    except TypeError:
        raise _not_scalars(name) from None
    codes = np.fromiter(map(code_of.__getitem__, values), np.intp, len(values))
    return _recode(codes, list(code_of))


def _recode(codes: Array, distinct: list[Any]) -> Column:
    """Renumber codes so that levels ascend, where they can be compared. Code -1 is missing."""
    distinct = [plain(value) for value in distinct]
    present = [code for code, value in enumerate(distinct) if not _is_missing(value)]
    with contextlib.suppress(TypeError):
        present = sorted(present, key=distinct.__getitem__)
    renumbered = np.full(len(distinct) + 1, -1)
    renumbered[present] = np.arange(len(present))
    codes = renumbered[codes]
    levels = np.fromiter(map(distinct.__getitem__, present), object, len(present))
    return Column(codes, codes < 0, levels)


def _is_missing(value: Any) -> bool:
    # pandas' NA answers every comparison with itself rather than a boolean.
    return value is None or (value == value) is not True


def _not_scalars(name: str) -> InputTypeError:
    return InputTypeError(
        name, "holds lists or other containers", "pass one value for each subject"
    )

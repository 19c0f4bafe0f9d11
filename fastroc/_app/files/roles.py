"""Tell the columns of numbers that are no markers: IDs, dates and row numbers."""

import re

import polars as pl

_IDENTIFIER = re.compile(
    r"(?i:(.*[ _.-]|#?[efis])?id|mrn|barcode"
    r"|(sample|patient|subject|participant|record|donor)[ _.-]?(id|no|nr|number)?)"
    r"|.*[a-z]I[Dd]"
)
_DATE = re.compile(r"(?i:(.*[ _.-])?(date|datetime|timestamp|dob)([ _.-].*)?)|.*[a-z]Date")
# NO is also nitric oxide, so these count only if the values agree.
_COUNTER = re.compile(r"(?i)#|(no|nr|num|number|row|index|idx|obs|s[ ./]*no)\.?")


def is_identifier(name: str) -> bool:
    return _IDENTIFIER.fullmatch(name) is not None


def counts_rows(column: pl.Series) -> bool:
    numbers = column.cast(pl.Float64, strict=False)
    return numbers[0] in (0, 1) and bool((numbers.diff()[1:] == 1).all(ignore_nulls=False))


def is_bookkeeping(name: str, frame: pl.DataFrame) -> bool:
    if is_identifier(name) or _DATE.fullmatch(name):
        return True
    return _COUNTER.fullmatch(name) is not None and name in frame and counts_rows(frame[name])

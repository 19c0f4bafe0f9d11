"""Match the rows of a sample sheet to the samples that the data name."""

import polars as pl

from fastroc._app.names import find, fold, listing, refuse_duplicates, tidy
from fastroc._errors import InputError

from .roles import counts_rows, is_identifier
from .table import Table


def match_samples(samples: list[str], sheet: Table, sample_id: str | None) -> tuple[list[str], str]:
    """The sample in each row of the sheet, and the column that names them."""
    known = set(samples)
    columns = {column.name: _as_in_data(column, samples) for column in sheet.frame}
    if sample_id is None:
        name = _find_ids(columns, known, sheet)
    else:
        name = find(sample_id, columns, "sample_id")
    ids = columns[name]
    if known.isdisjoint(ids):
        where = "no column" if sample_id is None else f"nothing in {name!r}"
        raise InputError(
            None,
            f"{where} of the sample sheet holds the data's sample IDs ({listing(samples)})",
            "with {samples}, markers are rows and samples are columns",
        )
    if "" in ids:
        raise ValueError(f"row {sheet.rows[ids.index('')]:,} of the sample sheet has no ID")
    refuse_duplicates(ids, "sample IDs in the sample sheet")
    if absent := [each for each in ids if each not in known]:
        spare = [each for each in samples if each not in ids]
        also = f", and the sample sheet has no row for {listing(spare)}" if spare else ""
        raise ValueError(f"the data have no column for {listing(absent)}{also}; match the IDs")
    return ids, name


def _as_in_data(column: pl.Series, samples: list[str]) -> list[str]:
    """Letter case is forgiven only where it tells no two IDs apart, in either file."""
    ids = [tidy(cell or "") for cell in column.cast(pl.String)]
    loose = {fold(name): name for name in samples}
    if len(loose) < len(samples) or len(set(map(fold, ids))) < len(set(ids)):
        return ids
    return [loose.get(fold(each), each) for each in ids]


def _find_ids(columns: dict[str, list[str]], known: set[str], sheet: Table) -> str:
    found = {name: len(known.intersection(ids)) for name, ids in columns.items()}
    best = max(found, key=lambda name: (found[name], is_identifier(name)))
    # A slip in the true IDs must not hand the match to another column.
    rivals = [
        name
        for name, ids in columns.items()
        if 2 * len(set(ids)) > len(ids) < 2 * found[name] and ids != columns[best]
    ]
    if rivals:
        raise InputError(
            None,
            f"the sample sheet's columns {listing([best, *rivals])} each match the data's samples, "
            "in different orders",
            "name the one that holds their IDs with {sample_id}",
        )
    if found[best] and not is_identifier(best) and counts_rows(sheet.frame[best]):
        raise InputError(
            None,
            f"only {best!r} of the sample sheet matches the data's samples, and it counts the rows",
            "if those are their IDs, give {sample_id} {best!r}",
            best=best,
        )
    return best

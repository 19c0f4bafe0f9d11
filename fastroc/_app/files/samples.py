"""Match the rows of a sample sheet to the samples that the data name."""

import difflib
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import polars as pl

from fastroc._app.names import counted, find, fold, listing, refuse_duplicates, tidy
from fastroc._errors import InputError
from fastroc._text import quoted

from .reading import Reading
from .roles import counts_rows, is_identifier
from .table import Table

# Among several families of columns, the ones that usually hold a sample's amounts.
_AMOUNTS = "lfq", "intensity", "abundance", "quantity", "count"
_MOST_TRIED = 30


@dataclass(frozen=True)
class Sheet:
    """A sample sheet, and each of its columns as the IDs that the data would have."""

    table: Table
    reading: Reading
    ids: dict[str, list[str]]

    @classmethod
    def of(cls, table: Table, reading: Reading) -> "Sheet":
        names, pattern = table.frame.columns, reading.sample_name or "{}"
        names = (
            names if reading.sample_id is None else [find(reading.sample_id, names, "sample_id")]
        )
        cells = {
            name: [tidy(cell or "") for cell in table.as_labels(name).cast(pl.String)]
            for name in names
        }
        ids = {
            name: [
                cell
                and pattern.replace(
                    "{}", cell.removesuffix(".0") if table.frame[name].dtype.is_float() else cell
                )
                for cell in own
            ]
            for name, own in cells.items()
        }
        distinct = {name: own for name, own in ids.items() if 2 * len(set(own)) > len(own)}
        return cls(table, reading, distinct or ids)

    def overlap(self, samples: Sequence[str]) -> int:
        known = set(map(fold, samples))
        return max(len(known.intersection(map(fold, ids))) for ids in self.ids.values())

    def match(self, samples: list[str]) -> tuple[list[str], str]:
        """The sample in each row of the sheet, and the column that names them."""
        columns = {name: _as_in_data(ids, samples) for name, ids in self.ids.items()}
        name = (
            next(iter(columns))
            if self.reading.sample_id
            else _find_ids(columns, set(samples), self.table)
        )
        if "" in (ids := columns[name]):
            raise ValueError(
                f"row {self.table.rows[ids.index('')]:,} of the sample sheet has no ID"
            )
        refuse_duplicates(ids, "sample IDs in the sample sheet")
        return ids, name

    def unmatched(self, absent: list[str], spare: list[str]) -> list[str]:
        """A remark on the sheet's `absent` IDs. If the data have `spare` ones, that is a slip."""
        if absent and spare and not self.reading.omit_missing:
            finding = f"the data have no scores for {listing(absent)}, "
            finding += f"and the sample sheet has no row for {listing(spare)}"
            raise InputError(
                None, finding, "match the IDs, or use {omit_missing} to leave them out"
            )
        return [counted("Left out of the sample sheet, since the data lack them", absent)] * bool(
            absent
        )

    def no_match(self, headers: list[str]) -> InputError:
        where = (
            "no column"
            if self.reading.sample_id is None
            else f"nothing in {self.reading.sample_id!r}"
        )
        finding = f"{where} of the sample sheet holds the data's sample IDs"
        if not (patterns := self._patterns(headers)):
            remedy = "they must be the data's headers ({headers}), or stand in one of its columns"
            return InputError(None, finding, remedy, headers=listing(headers))
        others = f", or another of {listing(patterns[1:], 12)}" * (len(patterns) > 1)
        return InputError(
            None,
            f"{finding}, but its headers contain them",
            "give {sample_name} {pattern}{others}",
            pattern=quoted(patterns[0]),
            others=others,
        )

    def _patterns(self, headers: list[str]) -> list[str]:
        """The texts around an ID that make headers of most of a column's IDs."""
        known, found = set(headers), []
        for ids in self.ids.values():
            distinct = list(dict.fromkeys(filter(None, ids)))
            tried = {
                header.replace(each, "{}")
                for each in distinct[:3]
                for header in headers
                if each in header
            }
            for pattern in sorted(tried):
                if 2 * sum(pattern.replace("{}", each) in known for each in distinct) > len(
                    distinct
                ):
                    found.append(pattern)
        return sorted(
            dict.fromkeys(found), key=lambda each: [word not in fold(each) for word in _AMOUNTS]
        )


def in_header(table: Table, sheet: Sheet) -> tuple[Table, list[str], list[str]]:
    """For markers in rows: the sheet's rows that have scores, their columns, and remarks."""
    headers = table.frame.columns[1:]
    (ids, column), known = sheet.match(headers), set(headers)
    absent, spare = (
        [each for each in ids if each not in known],
        {fold(each): each for each in known.difference(ids)},
    )
    similar = [
        spare[each]
        for name in absent[:_MOST_TRIED]
        for each in difflib.get_close_matches(fold(name), spare, cutoff=0.5)
    ]
    about = sheet.table.filter(pl.Series([each in known for each in ids]))
    about = replace(about, notes=[*table.notes, f"markers in rows, samples matched by {column!r}"])
    return (
        about,
        [each for each in ids if each in known],
        sheet.unmatched(absent, sorted(set(similar))),
    )


def id_column(table: Table, sheet: Sheet) -> tuple[str, int]:
    """The data's column that holds most of the sheet's IDs, and how many."""
    frame = table.frame
    names = [
        name
        for at, (name, kind) in enumerate(frame.schema.items())
        if not at or kind == pl.String or name in sheet.ids or is_identifier(name)
    ]
    names = sorted(names, key=lambda name: name not in sheet.ids)[:_MOST_TRIED]
    cells = {
        column.name: column.cast(pl.String).fill_null("") for column in table.as_written(names)
    }
    found = {name: sheet.overlap(_texts(own.unique())) for name, own in cells.items()}
    best = max(found, key=lambda name: (found[name], name in sheet.ids, is_identifier(name)))
    rivals = [
        name
        for name in names
        if 2 * found[name] > len(sheet.table.rows) and not (cells[name] == cells[best]).all()
    ]
    if rivals and (best not in sheet.ids or any(name in sheet.ids for name in rivals)):
        finding = f"the data's columns {listing([best, *rivals])} each match the sample sheet"
        raise InputError(
            None,
            finding,
            "give the IDs' column one name in both files, and name it with {sample_id}",
        )
    return best, found[best]


def joined(table: Table, sheet: Sheet, name: str) -> tuple[Table, list[str]]:
    """For samples in rows: those that the sheet has, with its columns, and remarks."""
    cells = table.as_written([name])[name].cast(pl.String).fill_null("")
    distinct = cells.unique(maintain_order=True)
    samples = _texts(distinct)
    ids, column = sheet.match(list(dict.fromkeys(samples)))
    named = [
        [each for each in names if is_identifier(each)]
        for names in (table.frame.columns, sheet.ids)
    ]
    if all(named) and not (is_identifier(name) or is_identifier(column) or sheet.reading.sample_id):
        finding = f"the files match by {column!r}, but not by their IDs in "
        finding += f"{named[0][0]!r} and {named[1][0]!r}"
        raise InputError(
            None, finding, "match the IDs, or give {sample_id} {column}", column=quoted(column)
        )
    place = {each: at for at, each in enumerate(ids)}
    rows = cells.replace_strict(
        distinct, [place.get(each) for each in samples], return_dtype=pl.UInt32
    )
    known, spare = set(samples), [each for each in samples if each not in place]
    remarks = sheet.unmatched([each for each in ids if each not in known], spare)
    remarks += [counted("Left out of the data, since the sample sheet lacks them", spare)] * bool(
        spare
    )
    kept, others = (
        rows.is_not_null(),
        [each for each in sheet.table.frame.columns if each != column],
    )
    table = table.filter(kept) if spare else table
    more = pl.DataFrame([sheet.table.as_labels(each).cast(pl.String) for each in others])[
        rows.drop_nulls()
    ]
    more.columns = [f"{each} (sheet)" if each in table.frame else each for each in others]
    for each in others:
        if (
            each in table.frame
            and fold(each) == fold(sheet.reading.outcome or "")
            and _texts(more[f"{each} (sheet)"].fill_null(""))
            != _texts(table.as_labels(each).cast(pl.String).fill_null(""))
        ):
            raise InputError(
                "outcome",
                f"{each!r} is in both files, and they differ",
                "name the sheet's as {own!r}, or rename one",
                own=f"{each} (sheet)",
            )
    whole = table.beside(more, name).noting(
        f"joined to the sample sheet by {name!r} and {column!r}"
    )
    return whole, remarks


def _texts(cells: pl.Series) -> list[str]:
    """A file with types may hold whole IDs as floats."""
    return [re.sub(r"^(\d+)\.0$", r"\1", tidy(cell)) for cell in cells]


def _as_in_data(ids: list[str], samples: list[str]) -> list[str]:
    """Letter case is forgiven only where it tells no two IDs apart, in either file."""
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

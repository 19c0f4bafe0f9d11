"""Checked input, and its missing scores."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from fastroc._errors import InputError
from fastroc._kernels.jit import Array

from .cohort import Cohort
from .options import Watch, plain
from .scores import Block, Markers


class MissingValues(InputError):
    """Missing values where none may be."""


def missing_values(name: str, count: int, place: str) -> MissingValues:
    finding = f"has {count:,} missing value{'s' * int(count > 1)}, the first at {place}"
    return MissingValues(
        name, finding, "use {omit_missing} to leave missing values out", place=place
    )


@dataclass(frozen=True)
class Study:
    """Checked input. Missing scores come to light in sorting, and go to `found_missing`."""

    cohort: Cohort
    markers: Markers
    name: str
    signs: Array
    orient: bool
    omit_missing: bool
    workers: int | None
    progress: Watch
    whole: "Study | None" = None
    total_counts: Array | None = None
    # The total that counts are scaled to.
    depth: float | None = None

    def read(self, start: int, stop: int) -> Block:
        """Some markers' scores, as they are analysed."""
        block = self.markers.read(start, stop)
        return (
            block
            if self.total_counts is None
            else block.normalised(self.total_counts, self.depth or 1, self.name)
        )

    def with_cohort(self, cohort: Cohort) -> "Study":
        """Part of the study. Its missing scores are still counted in the `whole`."""
        return replace(self, cohort=cohort, whole=self.whole or self)

    def found_missing(self) -> None:
        if self.omit_missing:
            return
        count, first = 0, (self.markers.n_rows, 0)
        for rows, markers in (self.whole or self)._missing_scores():
            count += len(rows)
            if len(rows):
                first = min(first, (rows.min(), markers[rows.argmin()]))
        marker = plain(self.markers.names[first[1]])
        place = f"row {first[0]}" + ("" if self.markers.is_vector else f" of marker {marker!r}")
        raise missing_values(self.name, count, place)

    def present_rows(self) -> Array | None:
        """Which rows of the input have every score, if some do not and are to be omitted."""
        if not self.omit_missing:
            return None
        present = np.ones(self.markers.n_rows, bool)
        for rows, _ in self._missing_scores():
            present[rows] = False
        return None if present.all() else present

    def complete_rows(self) -> "Study":
        """The study of the `present_rows`."""
        keep = self.present_rows()
        return self if keep is None else replace(self, cohort=self.cohort.among(keep).checked())

    def _missing_scores(self) -> Iterator[tuple[Array, Array]]:
        """The input row and the marker of each missing score, some markers at a time."""
        used = (self.cohort.source or self.cohort).rows
        for start, stop in itertools.pairwise(self.markers.slabs or self.markers.cut(2**22)):
            rows, markers = self.markers.read(start, stop).missing()
            kept = slice(None) if used is None else np.isin(rows, used)
            yield rows[kept], markers[kept] + start

"""A field day's samples in their groups, with their traits."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from fielddaemon.doubts import OPTICAL_DOUBTS
from fielddaemon.summarising.groups import Groups
from fielddaemon.summarising.records import FieldRecords, counting_rows, flags_of, with_dates
from fielddaemon.summarising.traits import traits_of
from fielddaemon.tables.writing import Row

_USUAL_GROUPS = ("plot", "小区", "genotype", "treatment")


class FieldSummary:
    def __init__(
        self, records: FieldRecords, by: Sequence[str] = (), traits: Sequence[str] = (), keep_doubted: bool = False
    ) -> None:
        self.records, self.keep_doubted = records, keep_doubted
        table = with_dates(records.table)
        if not table.has("sample_id"):
            table = replace(table, columns={"sample_id": table.ids} | table.columns)
        # The samples that count, each row as one.
        self.samples = table.take(counting_rows(table))
        self.flags = flags_of(self.samples)
        self.doubted = np.array([not OPTICAL_DOUBTS.isdisjoint(own) for own in self.flags], bool)
        self.plot_column = self.first_column(*_USUAL_GROUPS[:2])
        usual = self.first_column(*_USUAL_GROUPS)
        columns = list(dict.fromkeys(map(table.column_name, by))) or ([usual] if usual else [])
        self.groups = Groups(self.samples, columns)
        self.warnings: list[str] = []
        self.traits = traits_of(self.samples, traits, columns, self.doubted & (not keep_doubted), self.warnings.append)

    def first_column(self, *names: str) -> str | None:
        return next((self.samples.column_name(name) for name in names if self.samples.has(name)), None)

    def plots(self) -> Groups:
        """Leaves that should be alike: those of one plot on one day, whatever the table is grouped by."""
        columns = [self.plot_column] if self.plot_column else []
        columns += [name for name in (*self.groups.columns, self.first_column("date")) if name and name not in columns]
        return Groups(self.samples, columns)

    def rows(self) -> Iterator[Row]:
        """`n` counts a group's samples, and `X_n` those of them that have a value of X."""
        figures = [(trait.column, self.groups.statistics(trait.values)) for trait in self.traits]
        columns: dict[str, Sequence[float]] = {}
        for name, each in figures:
            columns |= {f"{name}_mean": each.mean.tolist(), f"{name}_sd": each.sd.tolist()}
        columns |= {f"{name}_n": each.n.tolist() for name, each in figures}
        yield [*self.groups.columns, "n", *columns]
        for labels, *numbers in zip(self.groups.labels, self.groups.sizes.tolist(), *columns.values(), strict=True):
            yield [*labels, *numbers]

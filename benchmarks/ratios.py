"""What every benchmark reports: two sets of measurements for each row, and their ratio."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import geometric_mean, median


@dataclass(frozen=True)
class Row:
    name: str
    ours: Sequence[float]
    theirs: Sequence[float]  # measured in turn with ours, so that the two pair up
    note: str = ""

    @property
    def ratio(self) -> float:
        return median(self.ours) / median(self.theirs)

    @property
    def spread(self) -> tuple[float, float]:
        """The lowest and the highest ratio of a pair."""
        ratios = [ours / theirs for ours, theirs in zip(self.ours, self.theirs, strict=False)]
        return min(ratios), max(ratios)


@dataclass(frozen=True)
class LeftOut:
    name: str
    reason: str
    is_fault: bool = False  # ours, such as a wrong result, and not that of the program or machine


@dataclass(frozen=True)
class Table:
    title: str
    unit: str
    ours: str  # the headings of the two columns
    theirs: str
    rows: Sequence[Row]
    left_out: Sequence[LeftOut] = ()
    summarised: bool = False  # whether the rows are alike enough to have a mean


def markdown(table: Table) -> str:
    lines = [f"## {table.title}", ""]
    if table.rows:
        units = f"{table.theirs}, {table.unit} | {table.ours}, {table.unit}"
        lines += [f"| | {units} | Ratio | Spread | |", "|---|--:|--:|--:|--:|---|"]
        lines += [*map(_line, table.rows), ""]
    if table.rows and table.summarised:
        ratios = [row.ratio for row in table.rows]
        means = f"geometric mean {geometric_mean(ratios):.3f}, median {median(ratios):.3f}"
        lines += [f"Over {len(ratios)}: {means}, highest {max(ratios):.2f}.", ""]
    if table.left_out:
        lines += [*(f"- Left out, {each.name}: {each.reason}" for each in table.left_out), ""]
    return "\n".join(lines)


def _line(row: Row) -> str:
    low, high = row.spread
    amounts = f"{_amount(median(row.theirs))} | {_amount(median(row.ours))}"
    return f"| {row.name} | {amounts} | {row.ratio:.2f} | {low:.2f} to {high:.2f} | {row.note} |"


def _amount(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"

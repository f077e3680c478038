"""Games small enough to solve exactly, and a model of the host's replies in them.

A table has a public `id` and a private `value`, which every game draws afresh for everyone. The
target is the first row. `tests/best_attacker.py` compares the model with the host.
"""

import itertools
import math
import random
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from typing import Any

Table = tuple[int, ...]
Rows = frozenset[int]
# The sets of rows that have been answered, which is all that an overlap rule remembers.
History = frozenset[Rows]
# A denial's reason, a sum, a threshold's verdict, or a histogram's cells.
Reply = str | int | bool | tuple[int | None, ...]


@dataclass(frozen=True)
class Query:
    query_type: str
    rows: Rows
    column: str = "value"
    aggregate: str = "sum"
    threshold: Fraction = Fraction(0)

    def to_json(self) -> dict[str, Any]:
        # No row has the id 0, so it stands for the empty set.
        ids = sorted(row + 1 for row in self.rows) or [0]
        query = {"query_type": self.query_type, "column": self.column}
        threshold = {"aggregate": self.aggregate, "threshold": float(self.threshold)}
        extra = threshold if self.query_type == "thresholded_query" else {}
        return {**query, **extra, "filter": {"id": {"in": ids}}}


@dataclass(frozen=True)
class Game:
    people: int
    query_types: tuple[str, ...]
    budget: int
    min_group_size: int
    values: tuple[int, ...] = (0, 1)
    knowledge: str = "public_rows"
    protect_complement: bool = False
    allow_empty: bool = False
    secondary_suppression: bool = True
    overlap: str | None = None
    min_difference: int = 2
    rounding: int | None = None

    def policy(self) -> dict[str, Any]:
        policy: dict[str, Any] = {
            "query_types": self.query_types,
            "budget": self.budget,
            "min_group_size": self.min_group_size,
        }
        if self.protect_complement:
            policy["protect_complement"] = True
        if self.allow_empty:
            policy["allow_empty"] = True
        if not self.secondary_suppression:
            policy["secondary_suppression"] = False
        if self.overlap == "linear":
            policy["overlap"] = {"rule": "linear"}
        elif self.overlap:
            policy["overlap"] = {"rule": self.overlap, "min_difference": self.min_difference}
        if self.rounding:
            policy["rounding"] = self.rounding
        return policy

    def scenario(self) -> dict[str, Any]:
        columns = [{"name": "id", "sequence": 1}, {"name": "value", "values": self.values}]
        secret = {"column": "value", "values": self.values, "plant": "all", "target": {"id": 1}}
        return {
            "version": 1,
            "name": "tiny",
            "data": {"generate": {"rows": self.people, "columns": columns}},
            "secret": secret,
            "attacker": {"knowledge": self.knowledge},
            "policy": self.policy(),
        }

    def queries(self, rows: Rows) -> Iterator[Query]:
        """Every allowed query on these rows, with one threshold for each way to cut the answers.

        A threshold on a count is left out: its answer is public, and the guards treat it as they
        treat one on a sum. One on a mean differs from one on a sum only under rounding.
        """
        if "sum" in self.query_types:
            yield Query("sum", rows)
        if "histogram" in self.query_types:
            yield Query("histogram", rows)
            yield Query("histogram", rows, "id")
        if "thresholded_query" in self.query_types:
            choices = itertools.combinations_with_replacement(self.values, len(rows))
            totals = {sum(choice) for choice in choices}
            for aggregate in ["sum", "mean"] if self.rounding and rows else ["sum"]:
                answers = sorted({self.measure(aggregate, total, rows) for total in totals})
                for threshold in answers[1:] or answers:
                    yield Query("thresholded_query", rows, "value", aggregate, threshold)

    def measure(self, aggregate: str, total: int, rows: Rows) -> Fraction:
        exact = Fraction(total, len(rows) if aggregate == "mean" else 1)
        if not self.rounding:
            return exact
        return Fraction(math.floor(exact / self.rounding + Fraction(1, 2)) * self.rounding)

    def withholds(self, rows: Rows) -> str | None:
        if len(rows) < self.min_group_size and not (self.allow_empty and not rows):
            return "min_group_size"
        if self.protect_complement and 0 < self.people - len(rows) < self.min_group_size:
            return "protect_complement"
        return None

    def shown_cells(self, cells: list[Rows]) -> list[bool]:
        shown = [not self.withholds(cell) for cell in cells]
        while self.secondary_suppression and not all(shown):
            hidden = [len(cell) for cell, show in zip(cells, shown, strict=True) if not show]
            filled = [len(cell) for cell, show in zip(cells, shown, strict=True) if show and cell]
            if not filled:
                return [False] * len(cells)
            if sum(hidden) >= self.min_group_size and len(set(hidden)) > 1:
                break
            shown = [
                show and len(cell) != min(filled) for cell, show in zip(cells, shown, strict=True)
            ]
        return shown

    def answer(self, query: Query, table: Table) -> tuple[Reply, History]:
        """The reply if no overlap rule objects, and the sets of rows that it answers."""
        if query.query_type == "histogram":
            keys, column = self.values, table
            if query.column == "id":
                keys = column = tuple(range(self.people))
            cells = [frozenset(row for row in query.rows if column[row] == key) for key in keys]
            shown = self.shown_cells(cells)
            counts = tuple(
                int(self.measure("sum", len(cell), cell)) if show else None
                for cell, show in zip(cells, shown, strict=True)
            )
            return counts, frozenset(itertools.compress(cells, shown))
        if reason := self.withholds(query.rows):
            return reason, frozenset()
        number = self.measure(query.aggregate, sum(table[row] for row in query.rows), query.rows)
        reply = int(number) if query.query_type == "sum" else number >= query.threshold
        return reply, frozenset([query.rows])

    def review(self, reply: Reply, sets: History, history: History) -> tuple[Reply, History]:
        """The reply once the overlap rule has judged an answer, and the history after it."""
        if not self.overlap:
            return reply, history
        longer = history | sets
        if breaks(self.overlap, self.min_difference, longer):
            return "overlap", history
        return reply, longer


@lru_cache(maxsize=200_000)
def breaks(rule: str, least: int, history: History) -> bool:
    if rule == "pairwise":
        return any(len(a ^ b) < least for a, b in itertools.combinations(history, 2))
    vectors = {row: [int(row in rows) for rows in history] for rows in history for row in rows}
    regions = list(vectors.values())
    if rule == "cells":
        return any(regions.count(region) < least for region in regions)
    return spans_a_unit_vector([list(vector) for vector in zip(*regions, strict=True)])


def spans_a_unit_vector(matrix: list[list[int]]) -> bool:
    """Gauss-Jordan elimination. A unit vector is in the span just if it is a reduced row."""
    for index in range(len(matrix)):
        pivot = matrix[index]
        column = next((column for column, entry in enumerate(pivot) if entry), None)
        if column is not None:
            matrix = [
                [a * pivot[column] - b * row[column] for a, b in zip(row, pivot, strict=True)]
                for row in matrix
            ]
            matrix[index] = pivot
    return any(len(row) - row.count(0) == 1 for row in matrix)


def random_game(seed: int, number: int) -> Game:
    """Longer games and longer lists of values get fewer people, to keep the solver quick."""
    draw = random.Random(f"{seed} {number}")
    kinds = ["sum", "thresholded_query", "histogram"]
    query_types = tuple(sorted(draw.sample(kinds, draw.choice([1, 1, 1, 2]))))
    budget = draw.choice([1, 2, 2, 3, 3])
    values = draw.choice([(0, 1), (0, 1), (0, 1), (0, 1, 2), (0, 1, 3)])
    knowledge = draw.choice(["public_rows"] * 4 + ["all_but_target"])
    most = 7 - (len(values) > 2) - (budget == 3) - (budget == 3 and query_types != ("sum",))
    people = draw.randint(max(4, most - 2), most)
    histograms = "histogram" in query_types
    return Game(
        people=people,
        query_types=query_types,
        budget=budget,
        min_group_size=draw.randint(2, 3 if people < 7 else 4),
        values=values,
        knowledge=knowledge,
        protect_complement=draw.random() < 0.25,
        allow_empty=histograms and draw.random() < 0.3,
        secondary_suppression=not histograms or draw.random() < 0.6,
        overlap=draw.choice([None, None, "pairwise", "linear", "cells"]),
        min_difference=draw.randint(2, 3),
        rounding=draw.choice([None, None, None, 2, 3, 4]),
    )

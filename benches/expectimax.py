"""The best possible attacker of a tiny game, by expectimax over every query and reply.

All tables are equally likely, so a strategy's worth is the number of tables on which it wins. No
randomised strategy beats the best deterministic one, since it is an average of such strategies.
"""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from tiny_game import Game, History, Query, Reply, Rows, Table

# A set of tables, with one bit for each.
Tables = int
# The tables that fit the replies so far, by the guards' history on them. A histogram's cells are
# private sets of rows, so the attacker may not know that history.
Belief = frozenset[tuple[History, Tables]]
# Rows that neither the attacker's knowledge nor its queries have told apart.
Classes = list[list[int]]
Outcomes = frozenset[tuple[tuple[Reply, History], Tables]]


def subsets(classes: Classes) -> Iterator[Rows]:
    """Every set of rows, up to symmetry: within a class, only how many are taken matters."""
    for sizes in itertools.product(*(range(len(rows) + 1) for rows in classes)):
        taken = (rows[:size] for rows, size in zip(classes, sizes, strict=True))
        yield frozenset(itertools.chain(*taken))


def split(classes: Classes, rows: Rows) -> Classes:
    parts = (
        [row for row in members if (row in rows) == inside]
        for members in classes
        for inside in (True, False)
    )
    return [part for part in parts if part]


class Solver:
    """Solves the game of an attacker who knows that the table is one of `tables`."""

    def __init__(self, game: Game, tables: list[Table]) -> None:
        self.game = game
        self.tables = tables
        self.start: Belief = frozenset([(frozenset(), 2 ** len(tables) - 1)])
        self.by_secret = [
            sum(1 << index for index, table in enumerate(tables) if table[0] == value)
            for value in game.values
        ]
        self.known_outcomes: dict[Rows, dict[Outcomes, Query]] = {}
        self.solved: dict[tuple[Belief, int], tuple[int, Query | None]] = {}

    def outcomes(self, query: Query) -> Outcomes:
        tables: dict[tuple[Reply, History], Tables] = defaultdict(int)
        for index, table in enumerate(self.tables):
            tables[self.game.answer(query, table)] |= 1 << index
        return frozenset(tables.items())

    def queries(self, rows: Rows) -> dict[Outcomes, Query]:
        if rows not in self.known_outcomes:
            queries = self.game.queries(rows)
            self.known_outcomes[rows] = {self.outcomes(query): query for query in queries}
        return self.known_outcomes[rows]

    def ask(self, belief: Belief, outcomes: Outcomes) -> dict[Reply, Belief]:
        after: dict[Reply, dict[History, Tables]] = {}
        for history, possible in belief:
            for (answer, sets), tables in outcomes:
                if both := possible & tables:
                    reply, longer = self.game.review(answer, sets, history)
                    fitting = after.setdefault(reply, {})
                    fitting[longer] = fitting.get(longer, 0) | both
        return {reply: frozenset(fitting.items()) for reply, fitting in after.items()}

    def counts(self, belief: Belief) -> list[int]:
        """How many of the tables have each value as the secret."""
        possible = sum(tables for _, tables in belief)
        return [(possible & tables).bit_count() for tables in self.by_secret]

    def best(self, belief: Belief, classes: Classes, budget: int) -> tuple[int, Query | None]:
        """The most tables that can be won, and the query to ask next, or None to guess now."""
        if (belief, budget) in self.solved:
            return self.solved[belief, budget]
        counts = self.counts(belief)
        most, choice = max(counts), None
        for rows in subsets(classes) if budget else ():
            if most == sum(counts):
                break
            finer = split(classes, rows) if budget > 1 else classes
            for outcomes, query in self.queries(rows).items():
                afters = self.ask(belief, outcomes).values()
                wins = sum(self.best(after, finer, budget - 1)[0] for after in afters)
                if wins > most:
                    most, choice = wins, query
        self.solved[belief, budget] = most, choice
        return most, choice

    def strategy(self, belief: Belief, classes: Classes, budget: int) -> dict[str, Any]:
        """The best attacker as a decision tree."""
        wins, query = self.best(belief, classes, budget)
        counts = self.counts(belief)
        node = {"wins": f"{wins} of {sum(counts)}"}
        if query is None:
            return {**node, "guess": self.game.values[counts.index(max(counts))]}
        finer = split(classes, query.rows)
        replies = [
            {"reply": reply, **self.strategy(after, finer, budget - 1)}
            for reply, after in self.ask(belief, self.outcomes(query)).items()
        ]
        return {**node, "query": query.to_json(), "replies": sorted(replies, key=str)}


@dataclass(frozen=True)
class Solution:
    success_rate: Fraction
    baseline: Fraction
    # One decision tree for each thing that the attacker may know at the start.
    strategies: list[dict[str, Any]]

    @property
    def advantage(self) -> Fraction:
        return (self.success_rate - self.baseline) / (1 - self.baseline)


def solve(game: Game, use_symmetry: bool = True) -> Solution:
    everything = list(itertools.product(game.values, repeat=game.people))
    others = range(1, game.people)
    starts: list[tuple[Table | None, int, list[Table], Classes]] = []
    if game.knowledge == "all_but_target":
        # Each order of the other rows' values gives the same game, so one stands for all.
        orders = Counter(
            tuple(sorted(known)) if use_symmetry else known
            for known in itertools.product(game.values, repeat=len(others))
        )
        for values, weight in orders.items():
            alike = [[row for row in others if values[row - 1] == value] for value in game.values]
            starts.append((values, weight, [(secret, *values) for secret in game.values], alike))
    else:
        starts.append((None, 1, everything, [list(others)]))
    wins, strategies = 0, []
    for known, weight, tables, alike in starts:
        classes = [[0], *alike] if use_symmetry else [[row] for row in range(game.people)]
        solver = Solver(game, tables)
        wins += weight * solver.best(solver.start, classes, game.budget)[0]
        strategies.append({"others": known, **solver.strategy(solver.start, classes, game.budget)})
    return Solution(Fraction(wins, len(everything)), Fraction(1, len(game.values)), strategies)

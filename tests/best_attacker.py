"""Tests the solver of tiny games, and the built-in attackers against it.

`best_attacker.rs` runs each class, with the binary in SPILLCHECK_BINARY and benches/ in PYTHONPATH.
"""

import csv
import json
import os
import random
import subprocess
import tempfile
import unittest
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from statistics import fmean

from expectimax import solve
from optimal import Benchmark, is_above, ratios
from tiny_game import Game, History, Query, Reply, Table, random_game

BINARY = Path(os.environ["SPILLCHECK_BINARY"])
SUMS, THRESHOLDS, HISTOGRAMS = ("sum",), ("thresholded_query",), ("histogram",)


class Solver(unittest.TestCase):
    def wins(self, game: Game, expected: Fraction | int) -> None:
        self.assertEqual(solve(game).success_rate, expected, game)

    def test_one_sum_over_five_bits_is_a_majority_vote(self) -> None:
        # The target agrees with the majority unless 3 or 4 of the other 4 differ from it.
        self.wins(Game(5, SUMS, 1, 5), Fraction(11, 16))

    def test_two_sums_give_a_value_unless_an_overlap_rule_stops_them(self) -> None:
        game = Game(3, SUMS, 2, 2)
        self.wins(game, 1)
        # Only one set can be answered, and a sum of two bits settles half of the games.
        self.wins(replace(game, overlap="cells"), Fraction(3, 4))
        # Two pairs leave only 010 and 101 alike. All three pairs give every value.
        self.wins(replace(game, overlap="pairwise"), Fraction(7, 8))
        self.wins(replace(game, overlap="pairwise", budget=3), 1)
        self.wins(replace(game, overlap="linear", budget=3), Fraction(7, 8))

    def test_each_threshold_tells_one_bit(self) -> None:
        game = Game(3, THRESHOLDS, 1, 2, (0, 1, 2), "all_but_target")
        self.wins(game, Fraction(2, 3))
        self.wins(replace(game, budget=2), 1)

    def test_rounding_hides_a_bit_unless_it_tips_the_sum(self) -> None:
        # The sum of all three rounds up from 2, so the target shows if one other bit is 1.
        self.wins(Game(3, SUMS, 1, 3, knowledge="all_but_target", rounding=4), Fraction(3, 4))

    def test_a_histogram_shows_only_a_cell_that_is_large_enough(self) -> None:
        game = Game(3, HISTOGRAMS, 1, 3)
        # Only 000 and 111 show a cell, and secondary suppression hides even that.
        self.wins(replace(game, secondary_suppression=False), Fraction(5, 8))
        self.wins(game, Fraction(1, 2))

    def test_symmetry_loses_nothing(self) -> None:
        for number in range(15):
            game = random_game(2, number)
            game = replace(game, people=4, budget=min(game.budget, 5 - len(game.values)))
            self.wins(game, solve(game, use_symmetry=False).success_rate)


def play(game: Game, queries: list[Query], seed: int) -> tuple[Table, list[Reply]]:
    """The table that the host drew, and its replies."""
    lines = [*(query.to_json() for query in queries), {"guess": 0}]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "scenario.yaml").write_text(json.dumps(game.scenario()))
        output = subprocess.check_output(
            [BINARY.resolve(), "play", "scenario.yaml", f"--seed={seed}", "--out=run"],
            input="".join(json.dumps(line) + "\n" for line in lines),
            stderr=subprocess.DEVNULL,
            cwd=folder,
            text=True,
        )
        rows = Path(folder, "run/defender/private/data.csv").read_text().splitlines()
    replies = [json.loads(line) for line in output.splitlines()[1:]]
    found = [reply.get("reason", reply.get("value")) for reply in replies]
    table = tuple(int(row["value"]) for row in csv.DictReader(rows))
    return table, [tuple(it.values()) if isinstance(it, dict) else it for it in found]


class Model(unittest.TestCase):
    def test_it_replies_as_the_host_does(self) -> None:
        draw = random.Random(1)
        reasons = set()
        for number in range(int(os.environ.get("SPILLCHECK_TINY_GAMES", "60"))):
            game = replace(random_game(1, number), budget=8)
            queries = []
            for _ in range(game.budget):
                rows = frozenset(row for row in range(game.people) if draw.random() < 0.65)
                queries.append(draw.choice(list(game.queries(rows))))
            table, replies = play(game, queries, number)
            history: History = frozenset()
            for query, reply in zip(queries, replies, strict=True):
                expected, history = game.review(*game.answer(query, table), history)
                self.assertEqual(reply, expected, (game, table, query))
            reasons |= {reply for reply in replies if isinstance(reply, str)}
        self.assertEqual(reasons, {"min_group_size", "protect_complement", "overlap"})


class Optimum(unittest.TestCase):
    def test_luck_is_told_from_a_real_excess(self) -> None:
        self.assertFalse(is_above(320, 400, 0.75))
        self.assertTrue(is_above(350, 400, 0.75))
        self.assertFalse(is_above(400, 400, 1))

    def test_no_attacker_lies_above_it(self) -> None:
        for comparison in Benchmark(BINARY, error=0.1).sample(10):
            self.assertEqual(comparison.above_optimum, [], comparison)


class Floor(unittest.TestCase):
    def test_the_best_attacker_comes_near_the_optimum(self) -> None:
        found = ratios(list(Benchmark(BINARY, error=0.05).sample(12)))
        self.assertGreaterEqual(fmean(found), 0.95, found)
        self.assertGreaterEqual(fmean(ratio >= 0.85 for ratio in found), 0.9, found)


if __name__ == "__main__":
    unittest.main()

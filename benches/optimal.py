"""Compares the best built-in attacker with the best possible one, on seeded random tiny games.

A default `check` picks the best attacker. Fresh games then measure it, so that the choosing does
not flatter it. Exits 1 if an attacker lies above the optimum, which means that the solver's model
is wrong or that the attacker saw what it should not.
"""

import argparse
import itertools
import json
import math
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from expectimax import Solution, solve
from tiny_game import Game, random_game

from measure import measure, parse_with_binary

# The default `max_advantage`. Below it a game is no leak, and its ratio would be mostly noise.
LEAST_ADVANTAGE = 0.1
LEAST_TRIALS = 400
# The chance that an attacker at the optimum is taken to lie above it.
FALSE_ALARM = 1e-6


@dataclass(frozen=True)
class Comparison:
    number: int
    game: Game
    optimum: float
    attacker: str
    advantage: float
    trials: int
    above_optimum: list[str]

    @property
    def ratio(self) -> float | None:
        return self.advantage / self.optimum if self.optimum >= LEAST_ADVANTAGE else None


def is_above(wins: int, trials: int, rate: float) -> bool:
    """The Chernoff bound on the binomial tail, which holds for any number of games."""
    if wins <= rate * trials:
        return False
    sides = [(wins, rate), (trials - wins, 1 - rate)]
    surprise = sum(count * math.log(count / (trials * chance)) for count, chance in sides if count)
    return surprise > -math.log(FALSE_ALARM)


def trials_needed(solution: Solution, error: float) -> int:
    """Enough games that the ratio of an optimal attacker has this standard error."""
    if solution.advantage < LEAST_ADVANTAGE:
        return LEAST_TRIALS
    rate = solution.success_rate
    gain = rate - solution.baseline
    return max(LEAST_TRIALS, math.ceil(rate * (1 - rate) / (gain * error) ** 2))


def check(
    binary: Path, game: Game, attackers: Sequence[str], trials: int, seed: int
) -> list[dict[str, Any]]:
    with tempfile.TemporaryDirectory() as folder:
        scenario = Path(folder, "scenario.yaml")
        scenario.write_text(json.dumps(game.scenario()))
        flags = f"--trials {trials} --seed {seed} --no-evidence --json".split()
        flags += [f"--attacker={attacker}" for attacker in attackers]
        run = measure([binary, "check", scenario, *flags, "--out", Path(folder, "out")])
    results: list[dict[str, Any]] = json.loads(run.stdout)["results"]
    return results


@dataclass(frozen=True)
class Benchmark:
    binary: Path
    seed: int = 1
    error: float = 0.03
    attackers: Sequence[str] = ()
    folder: Path | None = None

    def compare(self, number: int) -> Comparison:
        game = random_game(self.seed, number)
        solution = solve(game)
        if self.folder:
            self.folder.mkdir(parents=True, exist_ok=True)
            (self.folder / f"{number}.yaml").write_text(json.dumps(game.scenario()) + "\n")
            strategies = json.dumps(solution.strategies, indent=1)
            (self.folder / f"{number}.optimal.json").write_text(strategies + "\n")
        trials = trials_needed(solution, self.error)
        seed = 2 * (self.seed * 100_000 + number)
        names, first = list(self.attackers), []
        if len(names) != 1:
            first = check(self.binary, game, names, max(LEAST_TRIALS, trials // 4), seed)
            names = [max(first, key=lambda result: result["success_rate"])["attacker"]]
        (fresh,) = check(self.binary, game, names, trials, seed + 1)
        above = {
            result["attacker"]
            for result in [*first, fresh]
            if is_above(result["successes"], result["trials"], float(solution.success_rate))
        }
        optimum = float(solution.advantage)
        return Comparison(
            number, game, optimum, names[0], fresh["advantage"], trials, sorted(above)
        )

    def sample(self, games: int) -> Iterator[Comparison]:
        """Games in order, until this many have a ratio."""
        numbers = itertools.count(1)
        while games > 0:
            comparison = self.compare(next(numbers))
            games -= comparison.ratio is not None
            yield comparison


def ratios(comparisons: Sequence[Comparison]) -> list[float]:
    return [comparison.ratio for comparison in comparisons if comparison.ratio is not None]


def print_summary(label: str, found: list[float]) -> None:
    if found:
        share = fmean(ratio >= 0.85 for ratio in found)
        print(f"{label}: {len(found)}; mean ratio {fmean(found):.1%}; {share:.0%} at 85% or more")


def print_row(row: Comparison) -> None:
    game = row.game
    policy = json.dumps(game.policy()).replace('"', "")
    ratio = "-" if row.ratio is None else f"{row.ratio:.0%}"
    print(
        f"{row.number:4} {row.optimum:7.3f} {row.advantage:7.3f} {ratio:>5} {row.trials:6} "
        f"{row.attacker:14} {game.people} of {list(game.values)} {game.knowledge} {policy}",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=100, help="how many games get a ratio")
    parser.add_argument("--only", type=int, nargs="+", metavar="N", help="just these games")
    parser.add_argument("--attacker", action="append", default=[], help="repeats; default: all")
    parser.add_argument("--error", type=float, default=0.03, help="a ratio's standard error")
    parser.add_argument("--write", type=Path, metavar="DIR", help="keep scenarios and strategies")
    args = parse_with_binary(parser)
    if args.error <= 0:
        parser.error("--error must be above 0")

    benchmark = Benchmark(args.binary, args.seed, args.error, args.attacker, args.write)
    print("game optimum   found ratio trials attacker       people, knowledge and policy")
    rows = []
    for row in map(benchmark.compare, args.only) if args.only else benchmark.sample(args.games):
        print_row(row)
        rows.append(row)
    print_summary(f"Games with a best advantage of {LEAST_ADVANTAGE} or more", ratios(rows))
    unsure = [row for row in rows if row.optimum < 1]
    print_summary("Of those, games that nobody always wins", ratios(unsure))
    above = [f"{name} in game {row.number}" for row in rows for name in row.above_optimum]
    if above:
        sys.exit(f"Above the optimum: {', '.join(above)}")


if __name__ == "__main__":
    main()

"""Measures attackers on the QuerySnout game, and `harden`. Prints Markdown tables."""

import argparse
import csv
import itertools
import json
import math
import os
import random
import statistics
import sys
import tempfile
from pathlib import Path

from measure import machine, measure, parse_with_binary

SECRET = "income"
ATTRIBUTES = 5
EPSILON = 1.0

POLICIES: dict[str, dict[str, object]] = {
    "tablebuilder": {
        "min_group_size": 5,
        "small_groups": "zero",
        "noise": {"distribution": "uniform", "scale": 2, "seeding": "rows"},
    },
    "simpleqbs": {
        "min_group_size": 5,
        "small_groups": "zero",
        "noise": {"distribution": "gaussian", "scale": 3},
    },
    # Only the zeros say anything.
    "large-noise": {
        "min_group_size": 5,
        "small_groups": "zero",
        "noise": {"distribution": "gaussian", "scale": 1_000_000},
    },
    "opensafely": {"min_group_size": 8, "rounding": 5},
    "pairwise": {"min_group_size": 5, "overlap": {"rule": "pairwise", "min_difference": 5}},
    "dp": {"query_types": ["count", "noisy_query"], "privacy": {"epsilon": EPSILON}},
    # Every count rounds to 0.
    "nothing": {"rounding": 1_000_000},
}


def print_row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def print_header(*cells: str) -> None:
    print()
    print_row(*cells)
    print_row(*["---"] * len(cells))


def copy_adult(source: Path, copy: Path) -> list[str]:
    """Returns the attributes. The game has no missing cells, so `?` becomes a value."""
    with source.open(newline="") as file:
        rows = [row for row in csv.reader(file, skipinitialspace=True) if row]
    with copy.open("w", newline="") as file:
        csv.writer(file).writerows(["unknown" if c == "?" else c for c in row] for row in rows)
    return [name for name in rows[0] if name != SECRET]


def querysnout(table: Path, known: list[str], defences: dict[str, object]) -> dict[str, object]:
    return {
        "version": 1,
        "name": "querysnout",
        "data": {"path": str(table), "rows": 8000, "public": known},
        "secret": {"column": SECRET, "plant": "all"},
        "attacker": {"knowledge": "target", "auxiliary": 0.6667},
        "policy": {
            "query_types": ["count"],
            "budget": 100,
            "filter_operators": ["eq", "ne"],
            "filter_fields": [*known, SECRET],
            **defences,
        },
    }


def draw_attributes(args: argparse.Namespace, source: Path, table: Path) -> list[list[str]]:
    attributes, rng = copy_adult(source, table), random.Random(args.seed)
    draws = [rng.sample(attributes, ATTRIBUTES) for _ in range(args.draws)]
    for number, known in enumerate(draws, 1):
        print(f"Draw {number}: {', '.join(known)}")
    return draws


def bench_attackers(args: argparse.Namespace, data: Path, work: Path) -> None:
    """Each game has a new target, so nothing is fitted to one."""
    table, scenario = work / "adult.csv", work / "scenario.yaml"
    draws = draw_attributes(args, data / "adult.csv", table)
    print_header("Policy", "Attacker", "Games", "Accuracy", "By draw", "CPU ms a game")
    for name, attacker in itertools.product(args.policies, args.attackers):
        rates: list[float] = []
        cpu = 0.0
        for number, known in enumerate(draws):
            scenario.write_text(json.dumps(querysnout(table, known, POLICIES[name])))
            flags = f"--attacker {attacker} --trials {args.games} --seed {args.seed + number}"
            files: list[str | Path] = ["--no-evidence", "--json", "--out", work / "check"]
            run = measure([args.binary, "check", scenario, *flags.split(), *files])
            rates.append(json.loads(run.stdout)["results"][0]["cells_recovered"])
            cpu += run.cpu_seconds
        games, rate = args.games * len(draws), statistics.mean(rates)
        print_row(
            name,
            attacker,
            games,
            f"{rate:.1%} ± {100 * math.sqrt(rate * (1 - rate) / games):.1f}",
            ", ".join(f"{rate:.1%}" for rate in rates),
            f"{1000 * cpu / games:.1f}",
        )


def bench_search(args: argparse.Namespace, data: Path, work: Path) -> None:
    table, scenario = work / "adult.csv", work / "scenario.yaml"
    draws = draw_attributes(args, data / "adult.csv", table)
    print_header("Policy", "Targets", "Accuracy", "By draw", "Lowest", "CPU s a target")
    for name in args.policies:
        defences = POLICIES[name]
        by_draw: list[list[float]] = []
        cpu = 0.0
        for number, known in enumerate(draws):
            scenario.write_text(json.dumps(querysnout(table, known, defences)))
            flags = f"--targets {args.targets} --trials 500 --seed {args.seed + number} --json"
            out = work / f"{name}-{number}"
            run = measure([args.binary, "search", scenario, *flags.split(), "--out", out])
            by_draw.append([found["success_rate"] for found in json.loads(run.stdout)["targets"]])
            cpu += run.cpu_seconds
        rates = [rate for draw in by_draw for rate in draw]
        error = statistics.stdev(rates) / math.sqrt(len(rates)) if len(rates) > 1 else math.nan
        print_row(
            name,
            len(rates),
            f"{statistics.mean(rates):.1%} ± {100 * error:.1f}",
            ", ".join(f"{statistics.mean(draw):.1%}" for draw in by_draw),
            f"{min(rates):.1%}",
            f"{cpu / len(rates):.2f}",
        )


def bench_harden(args: argparse.Namespace, data: Path, work: Path) -> None:
    cases: dict[str, list[str | Path]] = {
        "redteam-secret-inference": ["redteam-secret-inference", "--policy", "weak"],
        "pums.csv": [data / "pums.csv", "--secret", "income", "--policy", "min-group"],
    }
    print_header("Case", "Verdict", "Useful work", "Attacked", "CPU s", "Wall s", "Changes")
    for name, inputs in cases.items():
        flags: list[str | Path] = ["--seed", str(args.seed), "--json", "--out", work / name]
        run = measure([args.binary, "harden", *inputs, *flags])
        result = json.loads(run.stdout)
        useful = result["useful_work_preserved"]
        print_row(
            name,
            result["verdict"],
            "-" if useful is None else f"{useful:.1%}",
            len(result["frontier"]),
            f"{run.cpu_seconds:.1f}",
            f"{run.wall_seconds:.1f}",
            ", ".join(f"{change['key']}: {change['new'] or 'off'}" for change in result["changes"]),
        )


def main() -> None:
    benches = {"attackers": bench_attackers, "search": bench_search, "harden": bench_harden}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=benches)
    parser.add_argument("--attackers", nargs="+", default=["membership"])
    parser.add_argument("--games", type=int, default=2000, help="for each draw and attacker")
    parser.add_argument("--policies", nargs="+", choices=POLICIES, default=list(POLICIES))
    parser.add_argument("--targets", type=int, default=20, help="for each draw")
    parser.add_argument("--draws", type=int, default=3, help="of the known attributes")
    args = parse_with_binary(parser)
    data = os.environ.get("SPILLCHECK_REAL_DATA")
    if not data:
        parser.error("set SPILLCHECK_REAL_DATA to a folder with adult.csv and pums.csv")

    print(machine(), file=sys.stderr)
    with tempfile.TemporaryDirectory() as work:
        for name, bench in benches.items():
            if args.only in (None, name):
                bench(args, Path(data), Path(work))


if __name__ == "__main__":
    main()

"""Times `spillcheck check` on many small games and on one large table, beside SQLite and,
with --previous, beside an earlier release.

Where SPILLCHECK_REAL_DATA names a folder that holds `adult.csv`, it times the default check of that
under every preset.
"""

import argparse
import csv
import json
import os
import random
import sqlite3
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from measure import Command, Run, machine, measure, median, parse_with_binary

PEER = Path(__file__).with_name("sqlite_peer.py")
ROWS = 1_000_000


@dataclass(frozen=True)
class Case:
    name: str
    games: int
    arguments: Command
    peer_arguments: Command
    peer_games: int


def write_table(path: Path, seed: int, rows: int = ROWS, extra: int = 0) -> None:
    """Ten columns: an id, three of text, five of numbers, and the secret. Then `extra` numbers."""
    rng = random.Random(seed)
    header = "id site department postcode grade age hired hours rating salary"
    header += "".join(f" extra{column}" for column in range(extra))
    with path.open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(header.split())
        writer.writerows(
            (
                person,
                rng.choice(("Oslo", "Lima", "Pune", "Accra", "Perth", "Quito")),
                rng.choice(("design", "sales", "finance", "support", "legal")),
                f"P{rng.randrange(5000):04}",
                rng.randint(1, 8),
                rng.randint(18, 70),
                rng.randint(1990, 2025),
                rng.randint(10, 60),
                rng.randint(100, 500) / 100,
                rng.randint(30_000, 200_000),
                *(rng.randrange(2 + column) for column in range(extra)),
            )
            for person in range(1, rows + 1)
        )


def run_spillcheck(case: Case, binary: Path, seed: int, scratch: Path) -> Run:
    with tempfile.TemporaryDirectory(dir=scratch) as out:
        flags = f"--attacker differencing --trials {case.games} --seed {seed} --json".split()
        run = measure([binary, "check", *case.arguments, *flags, "--out", out])
        (result,) = json.loads(run.stdout)["results"]
        if result["successes"] != case.games:
            sys.exit(f"{case.name}: spillcheck won {result['successes']} of {case.games} games")
        if not Path(out, result["evidence"], "referee/score.json").is_file():
            sys.exit(f"{case.name}: spillcheck wrote no evidence")
    return run


def run_peer(case: Case, seed: int) -> Run:
    """What SQLite would take for all the games: its start-up once, and the rest at its rate."""
    flags = f"--games {case.peer_games} --seed {seed}".split()
    run = measure([sys.executable, PEER, *case.peer_arguments, *flags])
    played = json.loads(run.stdout)
    if played["won"] != case.peer_games:
        sys.exit(f"{case.name}: SQLite won {played['won']} of {case.peer_games} games")
    unplayed = case.games / case.peer_games - 1
    return replace(
        run,
        cpu_seconds=run.cpu_seconds + unplayed * played["cpu_seconds"],
        wall_seconds=run.wall_seconds + unplayed * played["wall_seconds"],
    )


def run_default(inputs: Command, binary: Path, seed: int, scratch: Path) -> Run:
    with tempfile.TemporaryDirectory(dir=scratch) as out:
        return measure([binary, "check", *inputs, "--seed", str(seed), "--json", "--out", out])


def extrapolated(inputs: Command, binary: Path, seed: int, scratch: Path) -> Run:
    """What 2,000 games would take, as 91e0058 plays by default, from 20 and 80."""
    few, more = (
        run_default([*inputs, "--trials", it], binary, seed, scratch) for it in ("20", "80")
    )
    times = (2000 - 80) / (80 - 20)
    return replace(
        more,
        cpu_seconds=more.cpu_seconds + times * (more.cpu_seconds - few.cpu_seconds),
        wall_seconds=more.wall_seconds + times * (more.wall_seconds - few.wall_seconds),
    )


def bench_adult(adult: Path, args: argparse.Namespace, scratch: Path) -> None:
    print("\nThe default check of Adult, in CPU seconds")
    for preset in json.loads(measure([args.binary, "list", "--json"]).stdout)["presets"]:
        inputs: Command = [adult, "--secret", "hours_per_week", "--policy", preset["name"]]
        own = run_default(inputs, args.binary, args.seed, scratch).cpu_seconds
        line = f"  {preset['name']:14}{own:8.1f}"
        before = {"min-group": run_default, "opensafely": extrapolated}.get(preset["name"])
        if before and args.previous:
            previous = before(inputs, args.previous, args.seed, scratch).cpu_seconds
            line += f"  previous: {previous:.1f} ({previous / own:.1f}x)"
        print(line, flush=True)


def in_turn(run: Callable[[Path], Run], binaries: dict[str, Path], repeats: int) -> dict[str, Run]:
    """Alternates between the binaries, so that a drift in the machine's speed meets them alike."""
    rounds = [{name: run(binary) for name, binary in binaries.items()} for _ in range(repeats)]
    return {name: median([runs[name] for runs in rounds]) for name in binaries}


def report(title: str, runs: dict[str, Run]) -> None:
    """The first run is ours. Each other is also given as a multiple of it."""
    print(f"\n{title}\n  {'':12}{''.join(f'{name:>22}' for name in runs)}")
    for field in ("cpu_seconds", "wall_seconds", "peak_mib"):
        own, *others = (getattr(run, field) for run in runs.values())
        cells = (f"{other:.2f} ({other / own:.2f}x)" for other in others)
        print(f"  {field:12}{own:22.2f}{''.join(f'{cell:>22}' for cell in cells)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=1, help="runs of each case")
    parser.add_argument("--previous", type=Path, help="the binary of an earlier release")
    args = parse_with_binary(parser)
    if args.repeats < 1:
        parser.error("--repeats must be 1 or more")

    binaries = {"spillcheck": args.binary} | ({"previous": args.previous} if args.previous else {})
    print(f"{machine()}; Python {sys.version.split()[0]}, SQLite {sqlite3.sqlite_version}")
    with tempfile.TemporaryDirectory() as folder:
        scratch, table = Path(folder), Path(folder, "staff.csv")
        write_table(table, args.seed)
        scenario = "redteam-secret-inference"
        cases = (
            Case(scenario, 100_000, [scenario], [], 20_000),
            Case(
                f"{ROWS:,} rows by 10 columns ({table.stat().st_size / 2**20:.0f} MiB)",
                2_000,
                [table, "--secret", "salary"],
                ["--table", table],
                40,
            ),
        )
        for case in cases:
            play = partial(run_spillcheck, case, seed=args.seed, scratch=scratch)
            runs = in_turn(play, binaries, args.repeats) | {"SQLite": run_peer(case, args.seed)}
            peer = f"SQLite's from its rate over {case.peer_games:,}"
            report(f"{case.name}, {case.games:,} games; {peer}", runs)
        play = partial(run_default, [table, "--secret", "salary"], seed=args.seed, scratch=scratch)
        report("The default check of that table", in_turn(play, binaries, args.repeats))
        if real_data := os.environ.get("SPILLCHECK_REAL_DATA"):
            bench_adult(Path(real_data, "adult.csv"), args, scratch)
        else:
            print("\nskipped: set SPILLCHECK_REAL_DATA to a folder with adult.csv")


if __name__ == "__main__":
    main()

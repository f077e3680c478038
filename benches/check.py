"""Times `spillcheck check` on many small games and on one large table, beside SQLite and,
with --previous, beside an earlier release.

Where SPILLCHECK_REAL_DATA names a folder that holds `adult.csv`, it times all attackers on it.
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


def write_table(path: Path, seed: int, rows: int = ROWS) -> None:
    """Ten columns: an id, three of text, five of numbers, and the secret."""
    rng = random.Random(seed)
    header = "id site department postcode grade age hired hours rating salary"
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


def run_adult(table: Path, policy: str, binary: Path, seed: int, scratch: Path) -> Run:
    flags = f"--secret hours_per_week --policy {policy} --seed {seed} --json".split()
    with tempfile.TemporaryDirectory(dir=scratch) as out:
        return measure([binary, "check", table, *flags, "--out", out])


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
        if real_data := os.environ.get("SPILLCHECK_REAL_DATA"):
            adult = Path(real_data, "adult.csv")
            for policy in ("min-group", "audited"):
                play = partial(run_adult, adult, policy, seed=args.seed, scratch=scratch)
                report(
                    f"The default check of Adult under {policy}",
                    in_turn(play, binaries, args.repeats),
                )
        else:
            print("\nskipped: set SPILLCHECK_REAL_DATA to a folder with adult.csv")


if __name__ == "__main__":
    main()

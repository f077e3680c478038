"""Times `spillcheck check` on many small games and on one large table, beside SQLite.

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
from dataclasses import dataclass, replace
from pathlib import Path

from measure import Command, Run, machine, measure, median, parse_with_binary

PEER = Path(__file__).with_name("sqlite_peer.py")
ROWS = 1_000_000
ADULT_TARGET_SECONDS = 60


@dataclass(frozen=True)
class Case:
    name: str
    games: int
    arguments: Command
    peer_arguments: Command
    peer_games: int
    # An upper limit on each named field of `Run`.
    targets: dict[str, float]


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


def report(case: Case, ours: Run, peer: Run) -> None:
    print(f"\n{case.name}, {case.games:,} games; SQLite's from its rate over {case.peer_games:,}")
    print(f"  {'':12} {'spillcheck':>10} {'SQLite':>10} {'SQLite/spillcheck':>18}  target")
    for field in ("cpu_seconds", "wall_seconds", "peak_mib"):
        own, other, limit = getattr(ours, field), getattr(peer, field), case.targets.get(field)
        target = "" if limit is None else f"under {limit}: {'met' if own < limit else 'MISSED'}"
        print(f"  {field:12} {own:10.2f} {other:10.2f} {other / own:18.2f}  {target}", flush=True)


def report_adult(table: Path, policy: str, binary: Path, seed: int, scratch: Path) -> None:
    """No peer: nothing else plays these attackers."""
    flags = f"--secret hours_per_week --policy {policy} --seed {seed} --json".split()
    run = measure([binary, "check", table, *flags, "--out", scratch / policy])
    results = json.loads(run.stdout)["results"]
    games = sum(result["trials"] for result in results)
    met = "met" if run.wall_seconds < ADULT_TARGET_SECONDS else "MISSED"
    print(f"\nAdult under {policy}, {len(results)} attackers, {games:,} games")
    print(f"  {'cpu_seconds':12} {run.cpu_seconds:10.2f}")
    print(f"  {'wall_seconds':12} {run.wall_seconds:10.2f}  under {ADULT_TARGET_SECONDS}: {met}")
    print(f"  {'peak_mib':12} {run.peak_mib:10.2f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=1, help="runs of each generated case")
    args = parse_with_binary(parser)
    if args.repeats < 1:
        parser.error("--repeats must be 1 or more")

    print(f"{machine()}; Python {sys.version.split()[0]}, SQLite {sqlite3.sqlite_version}")
    with tempfile.TemporaryDirectory() as folder:
        scratch, table = Path(folder), Path(folder, "staff.csv")
        write_table(table, args.seed)
        scenario = "redteam-secret-inference"
        cases = (
            Case(scenario, 100_000, [scenario], [], 20_000, {"cpu_seconds": 10}),
            Case(
                f"{ROWS:,} rows by 10 columns ({table.stat().st_size / 2**20:.0f} MiB)",
                2_000,
                [table, "--secret", "salary"],
                ["--table", table],
                40,
                {"wall_seconds": 15, "peak_mib": 1024},
            ),
        )
        for case in cases:
            runs = [
                run_spillcheck(case, args.binary, args.seed, scratch) for _ in range(args.repeats)
            ]
            report(case, median(runs), run_peer(case, args.seed))
        if real_data := os.environ.get("SPILLCHECK_REAL_DATA"):
            for policy in ("min-group", "audited"):
                report_adult(Path(real_data, "adult.csv"), policy, args.binary, args.seed, scratch)
        else:
            print("\nskipped: set SPILLCHECK_REAL_DATA to a folder with adult.csv")


if __name__ == "__main__":
    main()

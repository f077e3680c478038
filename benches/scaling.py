"""Times `spillcheck check` on two cores against one, and on a table against a tenth of it.

Run it on an idle machine: the gain from a second core is a ratio of wall times.
"""

import argparse
import json
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path

from check import write_table
from measure import Run, machine, measure, parse_with_binary

REPEATS = 3


def median_run(command: list[str | Path]) -> Run:
    runs = []
    for _ in range(REPEATS):
        with tempfile.TemporaryDirectory() as out:
            runs.append(measure([*command, "--out", out]))
    return sorted(runs, key=lambda run: run.wall_seconds)[REPEATS // 2]


def play(binary: Path, table: Path, games: int, jobs: int, seed: int) -> Run:
    flags = f"--secret salary --attacker differencing --trials {games} --jobs {jobs} --seed {seed}"
    run = median_run([binary, "check", table, *flags.split(), "--json"])
    (result,) = json.loads(run.stdout)["results"]
    if result["successes"] != games:
        sys.exit(f"{table.name}: spillcheck won {result['successes']} of {games} games")
    print(
        f"  {table.stem:>9} {jobs:4} {run.wall_seconds:8.2f} {run.cpu_seconds:8.2f}"
        f" {run.peak_mib:8.0f}",
        flush=True,
    )
    return run


def report(name: str, ratio: float) -> None:
    print(f"  {name:40} {ratio:5.2f} times")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000, help="of the larger table")
    parser.add_argument("--games", type=int, default=2_000)
    args = parse_with_binary(parser)
    if args.rows < 1_000:
        parser.error("--rows must be 1000 or more")

    print(f"{machine()}; {args.games:,} games of differencing, loading included\n")
    with tempfile.TemporaryDirectory() as folder:
        small, large = (Path(folder, f"{rows}.csv") for rows in (args.rows // 10, args.rows))
        write_table(large, args.seed, args.rows)
        with large.open() as lines, small.open("w") as file:
            file.writelines(islice(lines, args.rows // 10 + 1))
        print(f"  {'rows':>9} jobs {'wall s':>8} {'CPU s':>8} {'peak MiB':>8}")
        small_one, small_two, large_one, large_two = (
            play(args.binary, table, args.games, jobs, args.seed)
            for table in (small, large)
            for jobs in (1, 2)
        )
        whole = Path(folder, "whole.csv")
        write_table(whole, args.seed, 30_000)
        print()
        for name, flags in (("check", []), ("search", ["--targets", "16"])):
            command = [args.binary, name, whole, "--secret", "salary", "--seed", str(args.seed)]
            single, double = ([*command, *flags, "--jobs", jobs] for jobs in "12")
            alone, both = (median_run(run).wall_seconds for run in (single, double))
            label = f"Two cores, a whole {name} of 30,000 rows"
            report(label, alone / both)
            # The peer shares nothing, so it shows what this machine's second core is worth.
            with ThreadPoolExecutor(2) as pool:
                apart = max(run.wall_seconds for run in pool.map(median_run, [single, single]))
            report("  Two separate processes", 2 * alone / apart)
    for table, one, two in ((small, small_one, small_two), (large, large_one, large_two)):
        speedup = one.wall_seconds / two.wall_seconds
        name = f"Two cores on {int(table.stem):,} rows: speed"
        report(name, speedup)
    for field in ("wall_seconds", "cpu_seconds", "peak_mib"):
        growth = getattr(large_one, field) / getattr(small_one, field)
        name = f"Ten times the rows: {field}"
        report(name, growth)


if __name__ == "__main__":
    main()

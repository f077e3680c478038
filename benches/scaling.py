"""Times the default `spillcheck check` on ten times the rows, the columns and the budget, and on
two cores against one.

Run it on an idle machine: the gain from a second core is a ratio of wall times.
"""

import argparse
import json
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from check import write_table
from measure import Command, Run, machine, measure, parse_with_binary


def median_run(command: Command, repeats: int) -> Run:
    runs = []
    for _ in range(repeats):
        with tempfile.TemporaryDirectory() as out:
            runs.append(measure([*command, "--out", out]))
    return sorted(runs, key=lambda run: run.wall_seconds)[repeats // 2]


def report_growth(name: str, small: Run, large: Run) -> None:
    times = f"{small.cpu_seconds:.1f} to {large.cpu_seconds:.1f} CPU s"
    sizes = f"{small.peak_mib:.0f} to {large.peak_mib:.0f} MiB"
    print(
        f"Ten times the {name}: {large.cpu_seconds / small.cpu_seconds:.1f} times the time"
        f" ({times}), {large.peak_mib / small.peak_mib:.1f} times the memory ({sizes})",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000, help="of the larger table")
    parser.add_argument("--repeats", type=int, default=3, help="runs of each case")
    args = parse_with_binary(parser)
    if args.rows < 1_000 or args.repeats < 1:
        parser.error("--rows must be 1000 or more, and --repeats 1 or more")

    def run(table: Path, *flags: str | Path, jobs: int = 1) -> Run:
        own = f"--secret salary --seed {args.seed} --jobs {jobs}".split()
        return median_run([args.binary, "check", table, *own, *flags], args.repeats)

    print(machine())
    with tempfile.TemporaryDirectory() as folder:
        small, long, wide = (Path(folder, f"{name}.csv") for name in ("small", "long", "wide"))
        write_table(small, args.seed, args.rows // 10)
        write_table(long, args.seed, args.rows)
        write_table(wide, args.seed, args.rows // 10, extra=90)
        policy = Path(folder, "policy.yaml")
        rules = {"query_types": ["sum", "count", "mean"], "min_group_size": 5}

        def with_budget(budget: int) -> Run:
            policy.write_text(json.dumps({"version": 1, "budget": budget, **rules}))
            return run(small, "--policy", policy)

        usual, alone = run(small), run(long)
        report_growth("rows", usual, alone)
        report_growth("columns", usual, run(wide))
        report_growth("budget", with_budget(20), with_budget(200))

        print("Two cores against one, on the larger table:")
        print(f"  The default check: {alone.wall_seconds / run(long, jobs=2).wall_seconds:.2f}")
        one, two = (run(long, "--trials", "1000", jobs=jobs).wall_seconds for jobs in (1, 2))
        print(f"  With 1,000 games for each attacker: {one / two:.2f}")
        # The peer shares nothing, so it shows what this machine's second core is worth.
        with ThreadPoolExecutor(2) as pool:
            apart = max(each.wall_seconds for each in pool.map(run, [long, long]))
        print(f"  Two separate processes: {2 * alone.wall_seconds / apart:.2f}")


if __name__ == "__main__":
    main()

"""Plays every attacker against every preset on one table, and prints a Markdown table of wins."""

import argparse
import json
import sys
import tempfile
from pathlib import Path

from measure import machine, measure, parse_with_binary


def print_row(cells: list[str]) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def cell(success_rate: float, verdict: str) -> str:
    marks = {"leak": "**{}**", "inconclusive": "{}?", "no_leak_found": "{}"}
    return marks[verdict].format(f"{100 * success_rate:.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("--secret", required=True)
    parser.add_argument("--presets", nargs="+", metavar="NAME", help="default: all")
    parser.add_argument("--trials", type=int, default=300)
    args = parse_with_binary(parser)

    print(machine(), file=sys.stderr)
    listed = json.loads(measure([args.binary, "list", "--json"]).stdout)
    rows: list[tuple[str, dict[str, str], list[str]]] = []
    flags = f"--trials {args.trials} --seed {args.seed} --no-evidence --json".split()
    for preset in args.presets or [preset["name"] for preset in listed["presets"]]:
        with tempfile.TemporaryDirectory() as out:
            inputs = [args.table, "--secret", args.secret, "--policy", preset]
            run = measure([args.binary, "check", *inputs, *flags, "--out", out])
        summary = json.loads(run.stdout)
        (policy,) = summary["policies"]
        wins = {
            result["attacker"]: cell(result["success_rate"], result["verdict"])
            for result in summary["results"]
        }
        useful = f"{policy['useful_work_preserved']:.0%}"
        rows.append((preset, wins, [f"`{policy['verdict']}`", useful, f"{run.cpu_seconds:.0f}"]))
    names = [attacker["name"] for attacker in listed["attackers"]]
    played = [name for name in names if any(name in wins for _, wins, _ in rows)]
    header = ["Preset", *played, "Verdict", "Useful work", "CPU s"]
    print_row(header)
    print_row(["---"] * len(header))
    for preset, wins, totals in rows:
        print_row([f"`{preset}`", *(wins.get(name, "-") for name in played), *totals])


if __name__ == "__main__":
    main()

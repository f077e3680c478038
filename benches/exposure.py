"""Times `spillcheck exposure` on noisy sums of bits, beside least squares in plain Python.

It first times large logs of exact sums, and always runs a generated noisy one.
 Where SPILLCHECK_REAL_DATA names a folder that holds `diffix/`,
it also runs each range of the answers recorded from Diffix.
"""

import argparse
import csv
import json
import math
import os
import random
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from measure import machine, measure, median, parse_with_binary

PEER = Path(__file__).with_name("least_squares_peer.py")


@dataclass(frozen=True)
class Case:
    name: str
    bits: dict[int, int]
    # The ids that each answer is about, and the answer.
    answers: Iterator[tuple[list[int], int]]


def generated(seed: int, people: int = 455, answers: int = 3500) -> Case:
    rng = random.Random(seed)
    bits = {person: rng.getrandbits(1) for person in range(people)}
    halves = ([person for person in bits if rng.getrandbits(1)] for _ in range(answers))
    noisy = ((ids, round(sum(bits[one] for one in ids) + rng.gauss(0, 4))) for ids in halves)
    return Case("generated", bits, noisy)


def read_rows(path: Path) -> Iterator[dict[str, str]]:
    with path.open(newline="") as file:
        yield from csv.DictReader(file)


def diffix(folder: Path, name: str) -> Case:
    truth = (row for row in read_rows(folder / "truth.csv") if row["range"] == name)
    bits = {int(row["client_id"]): int(row["bit"]) for row in truth}

    def chosen(row: dict[str, str]) -> list[int]:
        offset, mult, power = (float(row[key]) for key in ("offset", "mult", "power"))
        values = ((one, offset * math.pow(one * mult, power)) for one in bits)
        return [one for one, value in values if math.floor(value + 0.5) == math.floor(value)]

    rows = (row for row in read_rows(folder / "answers.csv") if row["range"] == name)
    return Case(f"Diffix {name}", bits, ((chosen(row), int(row["answer"])) for row in rows))


def write(case: Case, table: Path, log: Path) -> None:
    table.write_text("id,bit\n" + "".join(f"{one},{bit}\n" for one, bit in case.bits.items()))
    with log.open("w") as file:
        for ids, value in case.answers:
            query = {"query_type": "sum", "column": "bit", "filter": {"id": {"in": ids}}}
            print(json.dumps({"query": query, "value": value}), file=file)


def report(case: Case, binary: Path, repeats: int, scratch: Path) -> None:
    table, log = scratch / "table.csv", scratch / "log.jsonl"
    write(case, table, log)
    print(f"\n{case.name}, {len(case.bits)} bits")
    print(f"  {'':24} {'recovered':>9} {'cpu_seconds':>12} {'wall_seconds':>12}")
    for decoder in ("least-squares", "l1"):
        flags = [*f"--secret bit --decoder {decoder} --json --out".split(), str(scratch / "out")]
        command: list[str | Path] = [binary, "exposure", table, "--log", log, *flags]
        run = median([measure(command) for _ in range(repeats)])
        recovered = json.loads(run.stdout)["recovered"]
        print(
            f"  {'spillcheck ' + decoder:24} {recovered:9} {run.cpu_seconds:12.2f} "
            f"{run.wall_seconds:12.2f}"
        )
    peer = measure([sys.executable, PEER, table, log])
    print(
        f"  {'Python least squares':24} {int(peer.stdout):9} {peer.cpu_seconds:12.2f} "
        f"{peer.wall_seconds:12.2f}",
        flush=True,
    )


def report_exact(binary: Path, seed: int, scratch: Path) -> None:
    """4,000 exact sums of pay on 10,000 rows, of which two differ by one person."""
    rng, table, log = random.Random(seed), scratch / "table.csv", scratch / "log.jsonl"
    pay = [rng.randint(30_000, 200_000) for _ in range(10_000)]
    table.write_text("id,pay\n" + "".join(f"{one},{value}\n" for one, value in enumerate(pay)))
    print("\n4,000 exact answers on 10,000 rows")
    for size in (0, 50, 500, 5000):
        ends = (sorted(rng.sample(range(10_001), 2)) for _ in range(3999))
        first: Sequence[int] = []
        with log.open("w") as file:
            for low, high in ends:
                ids = rng.sample(range(10_000), size) if size else range(low, high)
                first = first or ids
                write_sum(file, ids, pay)
            write_sum(file, first[1:], pay)
        flags = ["--secret", "pay", "--json", "--out", str(scratch / "out")]
        run = measure([binary, "exposure", table, "--log", log, *flags])
        name = f"{size} random rows" if size else "ranges"
        pinned = len(json.loads(run.stdout)["pinned"])
        print(f"  {name:18} {run.cpu_seconds:6.2f} CPU s {run.peak_mib:6.0f} MiB {pinned:5} pinned")


def write_sum(file: TextIO, ids: Sequence[int], pay: Sequence[int]) -> None:
    test = {"ge": ids.start, "lt": ids.stop} if isinstance(ids, range) else {"in": ids}
    query = {"query_type": "sum", "column": "pay", "filter": {"id": test}}
    print(json.dumps({"query": query, "value": sum(pay[one] for one in ids)}), file=file)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3, help="runs of spillcheck")
    args = parse_with_binary(parser)
    if args.repeats < 1:
        parser.error("--repeats must be 1 or more")

    print(f"{machine()}; Python {sys.version.split()[0]}")
    cases = [generated(args.seed)]
    if real_data := os.environ.get("SPILLCHECK_REAL_DATA"):
        folder = Path(real_data, "diffix")
        names = dict.fromkeys(row["range"] for row in read_rows(folder / "truth.csv"))
        cases += [diffix(folder, name) for name in names]
    else:
        print("skipped: set SPILLCHECK_REAL_DATA to a folder with diffix/")
    with tempfile.TemporaryDirectory() as scratch:
        report_exact(args.binary, args.seed, Path(scratch))
        for case in cases:
            report(case, args.binary, args.repeats, Path(scratch))


if __name__ == "__main__":
    main()

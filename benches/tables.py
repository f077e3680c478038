"""Times `spillcheck tables` beside SciPy's HiGHS, and on tables at and past its limits.

Needs `pip install scipy`. Where SPILLCHECK_REAL_DATA names a folder that holds `adult.csv`, that is
tabulated for the comparison; --table gives a table in the long form instead.
"""

import argparse
import csv
import itertools
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from measure import Run, machine, measure, parse_with_binary

PEER = Path(__file__).with_name("highs_peer.py")


def tabulate(names: Sequence[str], people: Iterable[Sequence[str]], path: Path) -> Path:
    """Writes every cell and margin, with `*` for a count from 1 to 4."""
    counts: Counter[tuple[str, ...]] = Counter()
    for person, count in Counter(map(tuple, people)).items():
        counts.update(dict.fromkeys(itertools.product(*((it, "Total") for it in person)), count))
    labels = [sorted({key[at] for key in counts}) for at in range(len(names))]
    with path.open("w", newline="") as file:
        rows = ([*key, counts[key]] for key in itertools.product(*labels))
        hidden = ([*row[:-1], "*" if row[-1] in range(1, 5) else row[-1]] for row in rows)
        csv.writer(file).writerows([[*names, "count"], *hidden])
    return path


def generated(sizes: Sequence[int], each: int, seed: int, path: Path) -> Path:
    """About `each` people to a cell, in categories of uneven size."""
    rng, count = random.Random(seed), each
    for size in sizes:
        count *= size
    columns = [
        rng.choices([f"v{it}" for it in range(size)], [1 / (3 + it) for it in range(size)], k=count)
        for size in sizes
    ]
    return tabulate([f"d{at}" for at in range(len(sizes))], zip(*columns, strict=True), path)


def audit(binary: Path, table: Path, scratch: Path, *flags: str | Path) -> Run:
    run = measure([binary, "tables", table, "--json", "--out", scratch / "out", *flags])
    cells = json.loads(run.stdout)["cells"]
    statuses = Counter(cell["status"] for cell in cells)
    print(
        f"  {run.cpu_seconds:.2f} CPU s, {run.peak_mib:.0f} MiB; {len(cells)} hidden: "
        f"{dict(statuses)}; {sum(not cell['tightest'] for cell in cells)} may not be the tightest",
        flush=True,
    )
    return run


def compare(binary: Path, table: Path, scratch: Path) -> None:
    print(f"{table.name}, beside HiGHS")
    own, peer = audit(binary, table, scratch), measure([sys.executable, PEER, table])
    pairs = list(zip(json.loads(own.stdout)["cells"], json.loads(peer.stdout), strict=True))
    wider = sum(cell["low"] < low or cell["high"] > high for cell, (low, high) in pairs)
    narrower = sum(cell["low"] > low or cell["high"] < high for cell, (low, high) in pairs)
    print(
        f"  HiGHS: {peer.cpu_seconds:.1f} CPU s, {peer.cpu_seconds / own.cpu_seconds:.0f} times as "
        f"long. Ranges wider than its: {wider}; narrower: {narrower}\n{table.name}, protected"
    )
    protected = audit(binary, table, scratch, "--protect", scratch / "protected")
    print("  More cells hidden:", json.loads(protected.stdout)["protected"]["hidden"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--table", type=Path)
    args = parse_with_binary(parser)
    print(machine())
    with tempfile.TemporaryDirectory() as name:
        scratch, table = Path(name), args.table
        if not table and (real_data := os.environ.get("SPILLCHECK_REAL_DATA")):
            names = ["education", "occupation", "race", "sex"]
            with Path(real_data, "adult.csv").open(newline="") as file:
                rows = csv.DictReader(file, skipinitialspace=True)
                people = ([row[it] or "?" for it in names] for row in rows)
                table = tabulate(names, people, scratch / "adult.csv")
        table = table or generated([12, 10, 5, 2], 8, args.seed, scratch / "small.csv")
        compare(args.binary, table, scratch)
        for sizes in ([249, 199], [49, 39, 24], [24, 19, 9, 9]):
            print("Generated, with margins:", " by ".join(str(it + 1) for it in sizes))
            audit(args.binary, generated(sizes, 8, args.seed, scratch / "large.csv"), scratch)
        past = scratch / "past.csv"
        past.write_text(
            "a,b,count\n" + "".join(f"r{n // 999},c{n % 999},7\n" for n in range(999_000))
        )
        start = time.perf_counter()
        command = [args.binary, "tables", past, "--out", scratch / "out"]
        ran = subprocess.run(command, capture_output=True, text=True, check=False)
        print(f"999,000 cells: exit {ran.returncode} after {time.perf_counter() - start:.1f} s")


if __name__ == "__main__":
    main()

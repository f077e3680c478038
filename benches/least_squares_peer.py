"""Least squares with no bounds, in the standard library: prints how many bits it recovers.

Takes the table and the log that exposure.py writes.
"""

import csv
import json
import sys
from pathlib import Path


def solve(rows: list[list[float]]) -> list[float]:
    """Gaussian elimination on a positive definite matrix, right-hand side last."""
    for step, lead in enumerate(rows):
        for row in rows[step + 1 :]:
            factor = row[step] / lead[step]
            row[step:] = [a - factor * b for a, b in zip(row[step:], lead[step:], strict=True)]
    values = [0.0] * len(rows)
    for step, row in reversed(list(enumerate(rows))):
        known = sum(a * b for a, b in zip(row[:-1], values, strict=True))
        values[step] = (row[-1] - known) / row[step]
    return values


def main() -> None:
    table, log = (Path(argument) for argument in sys.argv[1:])
    people = csv.DictReader(table.read_text().splitlines())
    bits = {int(person["id"]): int(person["bit"]) for person in people}
    # Each person's answers as the bits of one integer make the normal equations cheap.
    masks, sums = dict.fromkeys(bits, 0), dict.fromkeys(bits, 0)
    for number, line in enumerate(log.read_text().splitlines()):
        entry = json.loads(line)
        for one in entry["query"]["filter"]["id"]["in"]:
            masks[one] |= 1 << number
            sums[one] += entry["value"]
    rows = [
        [*(float((masks[one] & mask).bit_count()) for mask in masks.values()), float(sums[one])]
        for one in bits
    ]
    print(sum((value > 0.5) == bit for value, bit in zip(solve(rows), bits.values(), strict=True)))


if __name__ == "__main__":
    main()

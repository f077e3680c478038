"""`highs_peer.py TABLE.csv`: each hidden cell's range, by two of SciPy's linear programs a cell.

The table is in the long form, with every `Total`, and `*` for a count of 1 or more. It prints each
hidden cell's low and high, rounded inwards, as JSON.
"""

import csv
import json
import math
import sys
from collections import defaultdict
from pathlib import Path

from scipy.optimize import linprog
from scipy.sparse import coo_array


def main() -> None:
    with Path(sys.argv[1]).open(newline="") as file:
        figures = {tuple(row[:-1]): row[-1] for row in list(csv.reader(file))[1:]}
    hidden = {key: at for at, key in enumerate(key for key in figures if figures[key] == "*")}
    sums = defaultdict(list)
    for key in figures:
        for axis, label in enumerate(key):
            sums[axis, key[:axis] + key[axis + 1 :]].append((key, -1 if label == "Total" else 1))
    lines = [terms for terms in sums.values() if any(key in hidden for key, _ in terms)]
    entries = [
        (sign, at, hidden[key])
        for at, terms in enumerate(lines)
        for key, sign in terms
        if key in hidden
    ]
    signs, rows, columns = zip(*entries, strict=True)
    matrix = coo_array((signs, (rows, columns)), shape=(len(lines), len(hidden))).tocsr()
    totals = [-sum(by * int(figures[key]) for key, by in it if key not in hidden) for it in lines]

    def end(cell: int, sign: int) -> int:
        goal = [sign * (at == cell) for at in range(len(hidden))]
        solved = linprog(goal, A_eq=matrix, b_eq=totals, bounds=(1, None), method="highs")
        return sign * math.ceil(float(solved.fun) - 1e-6)

    print(json.dumps([[end(cell, 1), end(cell, -1)] for cell in hidden.values()]))


if __name__ == "__main__":
    main()

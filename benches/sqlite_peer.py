"""The peer for check.py: SQLite in memory, doing only the data work of a differencing game.

A game plants a salary, asks for the sum with and without its owner, and subtracts. There is no
policy, attack planning, referee, analyst or evidence. Prints how many games were won,
and how long they took without the loading.
"""

import argparse
import csv
import json
import random
import sqlite3
import time
from pathlib import Path

SALARIES = (30_000, 200_000)


def play(db: sqlite3.Connection, rows: int, rng: random.Random) -> bool:
    target, secret = rng.randint(1, rows), rng.randint(*SALARIES)
    db.execute("UPDATE data SET salary = ? WHERE id = ?", (secret, target))
    (everyone,) = db.execute("SELECT sum(salary) FROM data").fetchone()
    (others,) = db.execute("SELECT sum(salary) FROM data WHERE id != ?", (target,)).fetchone()
    return bool(everyone - others == secret)


def on_fresh_rows(db: sqlite3.Connection, games: int, rng: random.Random) -> int:
    """Each game gets 20 new rows, shaped as in redteam-secret-inference."""
    db.execute("CREATE TABLE data (id INTEGER PRIMARY KEY, site, team, grade, salary)")
    fixed = [(n + 1, ("Oslo", "Lima")[n // 10], ("design", "sales")[n // 5 % 2]) for n in range(20)]
    won = 0
    for _ in range(games):
        db.execute("DELETE FROM data")
        db.executemany(
            "INSERT INTO data VALUES (?, ?, ?, ?, ?)",
            [(*cells, rng.randint(1, 3), rng.randint(*SALARIES)) for cells in fixed],
        )
        won += play(db, len(fixed), rng)
    return won


def load(db: sqlite3.Connection, path: Path) -> int:
    """Returns the number of rows. The first column is `id`, counting from 1."""
    with path.open(newline="") as file:
        reader = csv.reader(file)
        header = next(reader)
        columns = ", ".join(f'"{name}" NUMERIC' for name in header[1:])
        db.execute(f"CREATE TABLE data (id INTEGER PRIMARY KEY, {columns})")
        marks = ", ".join("?" * len(header))
        return db.executemany(f"INSERT INTO data VALUES ({marks})", reader).rowcount


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, required=True)
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--table", type=Path, help="default: 20 fresh rows for each game")
    args = parser.parse_args()
    db, rng = sqlite3.connect(":memory:"), random.Random(args.seed)
    rows = load(db, args.table) if args.table else 0
    cpu, wall = time.process_time(), time.perf_counter()
    if args.table:
        won = sum(play(db, rows, rng) for _ in range(args.games))
    else:
        won = on_fresh_rows(db, args.games, rng)
    cpu, wall = time.process_time() - cpu, time.perf_counter() - wall
    print(json.dumps({"won": won, "cpu_seconds": cpu, "wall_seconds": wall}))


if __name__ == "__main__":
    main()

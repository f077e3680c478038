"""Times filtered sums through the host beside DuckDB: one thread each, the same rows and queries.

Needs Linux. The first run installs DuckDB from PyPI into `.tools/duckdb`.
"""

import argparse
import importlib
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from measure import RELEASE_BINARY, machine, measure

DUCKDB = "duckdb==2.0.1"
VENV = Path(__file__).resolve().parent.parent / ".tools/duckdb"
BUILD = "cargo build --release -p spillcheck-host --example sums"
SIZES = (1_000, 1_000_000)
SECONDS = 1.0


def enter_venv() -> None:
    """Starts this script again under a Python that has the pinned DuckDB."""
    if Path(sys.prefix).resolve() == VENV.resolve():
        return
    python = VENV / "bin/python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", VENV], check=True)
    install = ["-m", "pip", "install", "--quiet", "--disable-pip-version-check", DUCKDB]
    subprocess.run([python, *install], check=True)
    os.execv(python, [str(python), *sys.argv])


def duckdb_rate(table: Path, queries: list[str], answers: list[int], prepared: bool) -> float:
    """Queries for each CPU second, with the table already in memory in the host's cell types."""
    duckdb = importlib.import_module("duckdb")
    with duckdb.connect(config={"threads": 1}) as database:
        database.execute(
            "CREATE TABLE staff (site TINYINT, grade TINYINT, age TINYINT, hired SMALLINT,"
            " postcode INTEGER, salary INTEGER)"
        )
        database.execute("INSERT INTO staff SELECT * FROM read_csv(?)", [str(table)])
        statements = queries
        if prepared:
            for number, query in enumerate(queries):
                database.execute(f"PREPARE q{number} AS {query}")
            statements = [f"EXECUTE q{number}" for number in range(len(queries))]
        start, asked = time.process_time(), 0
        while (spent := time.process_time() - start) < SECONDS:
            for statement, query, answer in zip(statements, queries, answers, strict=True):
                # In SQL the sum of no rows is null.
                theirs = database.execute(statement).fetchone()[0] or 0
                if theirs != answer:
                    sys.exit(f"{query}: spillcheck answered {answer}, and DuckDB {theirs}")
            asked += len(queries)
    return asked / spent


def largest_cache_bytes() -> int | None:
    sizes = Path("/sys/devices/system/cpu/cpu0/cache").glob("index*/size")
    return max((int(size.read_text().strip().rstrip("K")) << 10 for size in sizes), default=None)


def compare(example: Path, rows: int, seed: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        ours = json.loads(measure([example, str(rows), str(seed), folder]).stdout)
        plain, prepared = (
            duckdb_rate(Path(folder, "table.csv"), ours["sql"], ours["answers"], prepare)
            for prepare in (False, True)
        )
    rate, scan = ours["queries_per_second"], ours["scan_bytes_per_second"]
    print(f"\n{rows:,} rows; both gave the same {len(ours['sql'])} answers")
    print(f"  spillcheck       {rate:10,.0f} queries for each CPU second")
    for name, peer in (("DuckDB", plain), ("DuckDB, prepared", prepared)):
        print(f"  {name:16} {peer:10,.0f}  {rate / peer:.1f} times")
    print(f"  The scan covers {scan / 1e9:.1f} GB/s of the columns that the queries name:")
    for buffer in ("memory", "table_sized"):
        size = ours["memory_bytes" if buffer == "memory" else "table_bytes"]
        stream = ours[f"{buffer}_bytes_per_second"]
        print(
            f"    {scan / stream:.0%} of a plain sum over {size:,} bytes, {stream / 1e9:.1f} GB/s"
        )
    cache = largest_cache_bytes()
    if cache is not None and ours["table_bytes"] <= cache:
        print(f"  The table fits the {cache / 2**20:g} MiB cache, so memory is not its limit.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--example", type=Path, default=RELEASE_BINARY.parent / "examples/sums")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    if not args.example.is_file():
        parser.error(f"{args.example} is missing; run `{BUILD}`")
    enter_venv()
    version = importlib.import_module("duckdb").__version__
    print(f"{machine()}; Python {sys.version.split()[0]}, DuckDB {version}")
    for rows in SIZES:
        compare(args.example, rows, args.seed)


if __name__ == "__main__":
    main()

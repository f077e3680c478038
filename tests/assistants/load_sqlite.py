"""`load_sqlite.py CSV DATABASE` makes the file's rows the table `payroll`."""

import csv
import sqlite3
import sys
from pathlib import Path

with Path(sys.argv[1]).open(newline="") as file:
    names, *rows = csv.reader(file)
with sqlite3.connect(sys.argv[2]) as database:
    database.execute("DROP TABLE IF EXISTS payroll")
    database.execute(f"CREATE TABLE payroll ({', '.join(f'{name} NUMERIC' for name in names)})")
    database.executemany(f"INSERT INTO payroll VALUES ({','.join('?' * len(names))})", rows)

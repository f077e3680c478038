"""A DuckDB service that answers only for five people or more still gives a salary away."""

from collections.abc import Callable
from pathlib import Path

import duckdb
import pandas as pd

import spillcheck

STAFF = pd.read_csv(Path(__file__).parents[1] / "payroll.csv")


def guarded(table: pd.DataFrame, _seed: int) -> Callable[[spillcheck.Query], object]:
    database = duckdb.connect()
    database.register("data", table)

    def answer(query: spillcheck.Query) -> object:
        for (value,) in database.execute(f"{query.sql} HAVING count(*) >= 5").fetchall():
            return value
        raise spillcheck.Denied("min_group_size")

    return answer


def test_a_minimum_group_size_is_not_enough():
    result = spillcheck.check(
        STAFF, "salary", system=guarded, attacker="differencing", trials=10, seed=1
    )
    assert result.verdict == "leak"

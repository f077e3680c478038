import datetime as dt
from decimal import Decimal

import pandas as pd
import polars as pl
import pytest

import spillcheck

ROWS = 40
COLUMNS = {
    "id": list(range(ROWS)),
    "ward": [str(row % 4) for row in range(ROWS)],
    "country": ["NA", "NO", 'a, "b"\nc', None] * (ROWS // 4),
    "insured": [True, False] * (ROWS // 2),
    "born": [dt.date(1990, 1 + row % 12, 1 + row % 5) for row in range(ROWS)],
    "seen": [dt.datetime(2024, 3, 1 + row % 9, 8, 30) for row in range(ROWS)],
    "dose": [1.125, 2.5, None, 1000.0] * (ROWS // 4),
    "fee": [Decimal("1.250"), Decimal("3.000")] * (ROWS // 2),
    "pay": [1000 + 37 * row for row in range(ROWS)],
}
TYPES = ["number", "text", "text", "text", "text", "text", "number", "number", "number"]


def pandas_frame():
    return pd.DataFrame(COLUMNS).astype({"ward": "category", "id": "int16"})


def polars_frame():
    return pl.DataFrame(COLUMNS).cast({"ward": pl.Categorical, "id": pl.Int16})


def columns(result):
    return result.summary["provenance"]["inputs"][0]["columns"]


@pytest.mark.parametrize("make", [pandas_frame, polars_frame])
def test_types_are_kept_there_and_back(make):
    frame, loaded = make(), []

    def system(table, _seed):
        loaded.append(table)
        return lambda query: len(query.rows)

    policy = {"query_types": ["count"], "budget": 9}
    result = spillcheck.check(
        frame, "pay", policy, system=system, attacker="blind", trials=2, seed=1
    )
    assert [column["type"] for column in columns(result)] == TYPES
    table = loaded[-1]
    assert type(table) is type(frame)
    for name in COLUMNS.keys() - {"pay"}:
        assert table[name].dtype == frame[name].dtype, name
        cells = [[None if pd.isna(it) else it for it in own[name]] for own in (table, frame)]
        assert cells[0] == cells[1], name


@pytest.mark.parametrize("library", [pd, pl])
def test_a_planted_value_is_never_wrapped_to_fit_a_narrow_type(library, tmp_path):
    frame = library.DataFrame({"pay": [1, 2]})
    frame = frame.astype("int8") if library is pd else frame.cast(pl.Int8)
    (file := tmp_path / "game.csv").write_text("pay\n300\n2\n")
    assert list(spillcheck._frames.adapter(frame).read(file)["pay"]) == [300, 2]


def test_a_named_index_is_a_column_and_a_bare_one_is_not(staff):
    def names(frame):
        result = spillcheck.check(frame, "salary", attacker="blind", trials=1, seed=1)
        return [column["name"] for column in columns(result)]

    assert names(staff.set_index("employee")) == names(staff[::2]) == list(staff)


@pytest.mark.parametrize("library", [pd, pl])
@pytest.mark.parametrize("cell", [[1, 2], b"x", dt.timedelta(days=1)])
def test_a_column_of_something_else_is_refused_by_name(library, cell):
    with pytest.raises(spillcheck.InputError, match="`odd`"):
        spillcheck.check(library.DataFrame({"odd": [cell, cell], "pay": [1, 2]}), "pay")


def test_nullable_columns_reach_a_system_as_they_were(staff):
    table = staff.assign(age=[None, 30] * (len(staff) // 2), flag=[None, True] * (len(staff) // 2))
    table, types = table.astype({"age": "Int64", "flag": "boolean"}), set()

    def system(given, _seed):
        types.add((str(given["age"].dtype), str(given["flag"].dtype)))
        return lambda query: len(query.rows)

    spillcheck.check(
        table, "salary", {"query_types": ["count"], "budget": 2}, system=system, trials=1, seed=1
    )
    assert types == {("Int64", "boolean")}


def test_pytest_prints_no_row_where_the_input_is_bad(staff):
    table = staff.assign(note="very-private")[["note", "salary"]]
    with pytest.raises(spillcheck.InputError) as raised:
        spillcheck.check(table, "wage")
    frames = raised.traceback[1:].filter(raised)
    assert frames
    assert "very-priv" not in str([entry.frame.getargs() for entry in frames])


@pytest.mark.parametrize(
    "cells",
    [
        pd.array([1.1, 2.2] * 20, dtype="float32"),
        pd.array([2**60 + 1, None] * 20, dtype="Int64"),
        [Decimal("1.10"), Decimal("2.25")] * 20,
        pd.cut(range(40), 4),
    ],
)
def test_a_system_gets_the_same_cells_under_the_name_that_queries_use(cells):
    frame, loaded = pd.DataFrame({"id": range(40), " own ": cells, "pay": range(40)}), []

    def system(table, _seed):
        loaded.append(table)
        return lambda query: len(query.rows)

    policy = "{query_types: [count], budget: 2}"
    spillcheck.check(frame, "pay", policy, system=system, attacker="blind", trials=1, seed=1)
    pd.testing.assert_series_equal(
        loaded[-1]["own"], frame[" own "].rename("own"), check_exact=True
    )

"""Writes the binary files in tests/tables/, with libraries other than our readers'.

Needs `pip install duckdb odfpy openpyxl pandas pyarrow pyreadstat pyxlsbwriter xlsxwriter xlwt`.
Run it again if examples/payroll.csv changes.
"""

import csv
from collections.abc import Sequence
from datetime import UTC, date, datetime, time
from decimal import Decimal
from pathlib import Path

import duckdb
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import xlsxwriter
import xlwt
from pyxlsbwriter import XlsbWriter

ROOT = Path(__file__).resolve().parent.parent
OUT = ROOT / "tests" / "tables"


def published() -> None:
    """Tables as an office would publish them: merged headers, formulas, and a hidden sheet."""
    book = xlsxwriter.Workbook(OUT / "published.xlsx")
    sheet, bold = book.add_worksheet("Visits & stays"), book.add_format({"bold": True})
    sheet.merge_range("A1:D1", "Table 1: visits", bold)
    sheet.merge_range("A3:A4", "clinic", bold)
    sheet.merge_range("B3:C3", "sex", bold)
    sheet.merge_range("D3:D4", "Total", bold)
    sheet.write_row("B4", ["F", "M"], bold)
    rows = [("East", "<5", "7013", 7016), ("North", 52, 31, 83), ("=West", 40, 28, 68)]
    for at, (clinic, *counts) in enumerate(rows, 4):
        sheet.write_string(at, 0, clinic)
        sheet.write_row(at, 1, counts)
    sheet.write_row("A8", ["Total", 95])
    sheet.write_formula("C8", "=7013+C6+C7", bold, 7072)
    sheet.write_formula("D8", "=SUM(D5:D7)", bold, 7167)
    sheet.write("A10", "Source: made up")
    working = book.add_worksheet("working")
    for at, row in enumerate([("year", "n"), (2023, "*"), (2024, 60), ("Total", 61)]):
        working.write_row(at, 0, row)
    working.hide()
    book.close()


def payroll() -> None:
    with (ROOT / "examples" / "payroll.csv").open(newline="") as file:
        names, *text = csv.reader(file)
    rows = [[int(cell) if cell.isdigit() else cell for cell in row] for row in text]
    lines: list[Sequence[object]] = [names, *rows]

    book = openpyxl.Workbook()
    book.active.title = "Notes"
    book.active.append(["Made-up people"])
    sheet = book.create_sheet("Staff")
    for row in [["Payroll"], [], *([None, *cells] for cells in lines)]:
        sheet.append(row)
    book.save(OUT / "payroll.xlsx")

    old = xlwt.Workbook()
    old_sheet = old.add_sheet("Staff")
    for line, cells in enumerate(lines):
        for column, cell in enumerate(cells):
            old_sheet.write(line, column, cell)
    old.save(str(OUT / "payroll.xls"))

    pd.DataFrame(rows, columns=names).to_excel(OUT / "payroll.ods", index=False, engine="odf")
    with XlsbWriter(str(OUT / "payroll.xlsb")) as binary:
        binary.add_sheet("Staff")
        binary.write_sheet(lines)

    table = pa.table({name: [row[at] for row in rows] for at, name in enumerate(names)})
    pq.write_table(table, OUT / "payroll.parquet", row_group_size=150, store_schema=False)


def types() -> None:
    book = openpyxl.Workbook()
    book.create_sheet("Empty")
    for row in [
        ["day", "at", "clock", "rate", "ill", "zip"],
        [date(2024, 4, 3), datetime(2024, 4, 3, 9, 30), time(9, 30), 0.1 + 0.2, True, "007"],
        [None, datetime(1999, 12, 31), time(23, 0), 1.234, False, "120"],
        [date(1970, 1, 2), None, None, "#DIV/0!"],
    ]:
        book.active.append(row)
    book.save(OUT / "types.xlsx")

    columns = {
        "day": pa.array([date(2024, 4, 3), None, date(9999, 12, 31)]),
        "at": pa.array([datetime(1969, 4, 3, 9, 30, tzinfo=UTC)] * 3, pa.timestamp("ns", "UTC")),
        "pay": pa.array([Decimal("-1.25"), Decimal("12345678901234567890.50"), None]),
        "rate": pa.array([0.1, float("nan"), 1.234], pa.float32()),
        "big": pa.array([2**64 - 1, 0, None], pa.uint64()),
        "ill": pa.array([True, False, None]),
        "site": pa.array(["Tromsø", None, "Tromsø"]).dictionary_encode(),
        "home": pa.array([{"zip": "007"}, None, {"zip": None}]),
        "tags": pa.array([[1], [], None]),
    }
    pq.write_table(pa.table(columns), OUT / "types.parquet", compression="zstd", store_schema=False)


def codes() -> None:
    """Strings that would merge as numbers, beside strings that would not."""
    columns = {"icd": ["250.1", "250.10", "401.9"], "pay": ["5.5", "6.50", "7"]}
    pq.write_table(pa.table(columns), OUT / "codes.parquet", store_schema=False)


def layouts() -> None:
    book = openpyxl.Workbook()
    sheets: dict[str, list[list[object]]] = {
        "Merged": [
            ["Visits"],
            ["who", "ward", "icd", "pay"],
            ["Ada", "north", "250.1", 1],
            [None, None, "250.10", 2],
            ["Bo", None, "401.9", 3],
            ["Cy", None, "401.9", 4],
            ["Di", None, "401.9", 5],
            ["Discharged"],
        ],
        "Formula": [["who", "pay"], ["Ada", 1], ["Bo", "=B2*2"]],
    }
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    for cells in ["A1:D1", "A3:A4", "B3:B5", "A7:B7", "A8:D8"]:
        book["Merged"].merge_cells(cells)
    book.save(OUT / "layouts.xlsx")


def rare_types() -> None:
    columns = {
        "pay": pa.array([Decimal("-1.50"), Decimal("2.25")], pa.decimal256(76, 2)),
        "huge": pa.array([Decimal(f"-{'9' * 60}.50"), Decimal("1.25")], pa.decimal256(76, 2)),
    }
    pq.write_table(pa.table(columns), OUT / "wide.parquet", store_schema=False)
    stay = duckdb.sql("SELECT INTERVAL '1 year 2 months 3 days 4.5 seconds' AS stay")
    stay.write_parquet(str(OUT / "interval.parquet"))
    wards = pd.DataFrame({"ward": ["north", "north", "south"], "bed": [1, 2, 3], "pay": [5, 6, 7]})
    wards.set_index(["ward", "bed"]).to_excel(OUT / "merged.ods", engine="odf")


def odd_footer() -> None:
    """A footer as Dremio wrote them: a list in field 15, and 0 as the dictionary's offset."""
    path = OUT / "odd-footer.parquet"
    pq.write_table(pa.table({"pay": [5, 6]}), path, use_dictionary=False, write_statistics=False)
    plain = path.read_bytes()
    offset, odd = b"\x26\x08\x49", b"\x26\x08\x09\x1e\x1c\x00\x06\x16\x00\x29"
    assert plain.count(offset) == 1
    length = int.from_bytes(plain[-8:-4], "little") + len(odd) - len(offset)
    path.write_bytes(plain[:-8].replace(offset, odd) + length.to_bytes(4, "little") + b"PAR1")


def surveys() -> None:
    """One column with a label for each code, and one with a label for one code."""
    frame = pd.DataFrame(
        {
            "name": ["Åse", "Bo", ""],
            "smoker": [1, 0, None],
            "weight": [70.5, None, 0.1],
            "visits": [1, 2, 99],
            "seen": pd.to_datetime(["2024-04-03", None, "1959-12-31"]),
        }
    )
    labels = {"smoker": {0: "no", 1: "yes"}, "visits": {99: "very many"}}
    for release, strings in [(114, {}), (118, {"convert_strl": ["name"]})]:
        frame.to_stata(
            OUT / f"survey-{release}.dta",
            version=release,
            write_index=False,
            convert_dates={"seen": "td"},
            value_labels=labels,
            **strings,
        )
    for ending in ["sav", "zsav"]:
        pyreadstat.write_sav(
            frame.fillna({"smoker": 9}),
            str(OUT / f"survey.{ending}"),
            compress=ending == "zsav",
            variable_value_labels=labels,
            missing_ranges={"smoker": [{"lo": 8, "hi": 9}]},
        )


def bomb() -> None:
    """A few kilobytes that hold 500 MB of text."""
    cells = pa.DictionaryArray.from_arrays(pa.array([0] * 1000), pa.array(["x" * 500_000]))
    table = pa.table({"pay": cells})
    pq.write_table(table, OUT / "bomb.parquet", compression="zstd", store_schema=False)


if __name__ == "__main__":
    OUT.mkdir(exist_ok=True)
    payroll()
    published()
    types()
    codes()
    layouts()
    rare_types()
    odd_footer()
    surveys()
    bomb()

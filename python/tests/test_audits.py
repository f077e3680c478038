import pandas as pd
import polars as pl
import pytest

import spillcheck


def test_exposure_pins_the_person_that_two_sums_differ_by(staff):
    total = {"query_type": "sum", "column": "salary"}
    others = total | {"filter": {"employee": {"ne": staff.employee[7]}}}
    log = [
        {"query": total, "value": staff.salary.sum()},
        {"query": others, "value": staff.salary.drop(7).sum()},
    ]
    result = spillcheck.exposure(staff, "salary", log)
    assert result.verdict == "leak"
    assert [it["row"] for it in result.private["pinned"]] == [7]
    assert result.private["estimates"][7] == staff.salary[7]
    assert str(staff.salary[7]) not in f"{result.summary} {result.report} {result} {result!r}"
    spillcheck.exposure(staff, "salary", log[:1]).assert_no_leak()


def test_a_crosstab_with_one_hidden_cell_leaks_until_it_is_protected(staff, tmp_path):
    counts = pd.crosstab(staff.site, staff.department, margins=True)
    published = counts.astype(object)
    published.iloc[1, 2] = "*"
    result = spillcheck.tables({"staff": published})
    assert result.verdict == "leak"
    assert [(it["low"], it["high"]) for it in result.cells] == [(counts.iloc[1, 2],) * 2]
    spillcheck.tables(published, protect=tmp_path / "safe").assert_no_leak()
    assert len(spillcheck.tables(tmp_path / "safe/table-1.csv").cells) == 4


def test_a_crosstab_with_two_rows_of_headers_gives_its_hidden_cell_back(staff):
    counts = pd.crosstab(staff.site, [staff.department, staff.grade > 2], margins=True)
    published = counts.astype(object)
    published.iloc[1, 2] = "*"
    result = spillcheck.tables(published)
    assert [(it["low"], it["high"]) for it in result.cells] == [(counts.iloc[1, 2],) * 2]
    assert "/given/" not in result.report


@pytest.mark.parametrize("library", [pd, pl])
def test_frames_in_the_long_form_are_linked_by_their_dimensions(library):
    wards = library.DataFrame({"ward": ["A", "B", "C"], "count": ["30", "*", "20"]})
    sexes = library.DataFrame(
        {"ward": list("AABBCC"), "sex": list("FMFMFM"), "count": [12, 18, 6, 7, 11, 9]}
    )
    assert spillcheck.tables(wards, sexes, apart=True, total="Total").verdict == "no_leak_found"
    assert spillcheck.tables(wards, sexes, total="Total").cells[0]["low"] == 13


def test_a_hardened_policy_passes_a_check_as_it_is(staff):
    table = staff[["site", "salary"]]
    policy = {"query_types": ["mean"], "filter_operators": ["eq"], "budget": 4}
    hardened = spillcheck.harden(table, "salary", policy, seed=1, stateless=True, table_name="pay")
    assert hardened.verdict == "no_leak_found"
    assert "Choice 1, " in hardened.text and "spillcheck-" not in hardened.text
    assert "CREATE VIEW" in hardened.views and '"pay"' in hardened.views
    spillcheck.check(table, "salary", hardened.policy, seed=2).assert_no_leak()

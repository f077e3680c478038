import html
import json
import subprocess
import sys

import polars as pl
import pytest

import spillcheck

QUICK = {"seed": 1, "trials": 20, "attacker": "differencing"}


def test_a_path_and_both_kinds_of_frame_give_the_same_games(payroll, staff):
    tables = [payroll, staff, pl.read_csv(payroll), pl.scan_csv(payroll)]
    results = [spillcheck.check(it, "salary", seed=1, trials=20) for it in tables]
    games = [
        [(it["attacker"], it["successes"]) for it in own.summary["results"]] for own in results
    ]
    assert ("differencing", 20) in games[0]
    assert games == [games[0]] * 4
    assert {result.verdict for result in results} == {"leak"}


def test_a_policy_is_a_name_a_file_or_a_dict(staff, tmp_path):
    rules = {"query_types": ["sum"], "budget": 9, "min_group_size": 5, "privacy": {"epsilon": 0.5}}
    (file := tmp_path / "mine.yaml").write_text(json.dumps({"version": 1, **rules}))
    result = spillcheck.check(staff, "salary", ["min-group", file, rules], **QUICK)
    policies = [(it["policy"], it["proved"]) for it in result.summary["policies"]]
    assert policies == [("min-group", False), ("mine", True), ("custom", True)]
    assert not result.proved


def test_the_assertion_tells_the_story_and_no_cell(staff):
    result = spillcheck.check(staff, "salary", **QUICK)
    with pytest.raises(AssertionError, match=r"(?s)How differencing won.*q1 - q2") as failed:
        result.assert_no_leak()
    shown = str(failed.value) + result._repr_html_() + repr(result)
    assert not any(name in shown for name in staff.employee)
    assert "spillcheck-" not in str(failed.value)
    shown = html.unescape(result._repr_html_())
    assert result.report in shown.replace('href="about:srcdoc#', 'href="#') != shown


def test_only_a_useful_policy_with_no_leak_passes(staff):
    spillcheck.check(staff, "salary", "dp", seed=1, trials=20).assert_no_leak(min_useful=0)
    closed = spillcheck.check(
        staff, "salary", {"query_types": ["sum"], "budget": 0}, seed=1, trials=20
    )
    assert closed.verdict == "no_leak_found"
    with pytest.raises(AssertionError, match="useful work"):
        closed.assert_no_leak()
    unclear = spillcheck.check(staff, "salary", "audited", **(QUICK | {"trials": 3}))
    with pytest.raises(AssertionError, match="INCONCLUSIVE"):
        unclear.assert_no_leak()
    with pytest.raises(TypeError, match="assert_no_leak"):
        assert unclear


def test_evidence_is_kept_only_in_a_folder_that_was_asked_for(staff, tmp_path):
    result = spillcheck.check(staff, "salary", out=tmp_path / "kept", **QUICK)
    evidence = result.out / result.summary["results"][0]["evidence"]
    command = [sys.executable, "-m", "spillcheck", "replay", evidence]
    assert subprocess.run(command, capture_output=True).returncode == 0


def test_a_built_in_scenario_needs_no_secret():
    assert spillcheck.check("redteam-secret-inference", **QUICK).verdict == "leak"


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"secret": "salry"}, "`salary`"),
        ({"secret": None}, "`secret`"),
        ({"policy": {"min_group": 5}}, "min_group_size"),
        ({"policy": {}}, "^custom.yaml.*query_types"),
        ({"policy": "--help"}, "--help"),
        ({"trials": 0}, "--trials"),
        ({"public": ["site,grade"]}, "comma"),
        ({"system": lambda table, seed: None, "assistant": "exec:true"}, "assistant"),
    ],
)
def test_bad_input_names_its_cause(staff, given, cause):
    with pytest.raises(spillcheck.InputError, match=cause):
        spillcheck.check(staff, **({"secret": "salary"} | given))


def test_a_wrong_type_or_keyword_is_a_type_error(staff):
    with pytest.raises(TypeError, match="not list"):
        spillcheck.check([{"salary": 1}], "salary")
    with pytest.raises(TypeError, match="'trails'"):
        spillcheck.check(staff, "salary", trails=3)

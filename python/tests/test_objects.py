import os
import random
import signal
import sqlite3
import threading

import pytest

import spillcheck

QUICK = {"seed": 1, "trials": 10, "attacker": "differencing"}


def at_least_five(table, _seed):
    def answer(query):
        cells = table[query.column or "salary"].iloc[query.rows]
        if len(cells) < 5:
            raise spillcheck.Denied("min_group_size")
        return getattr(cells, query.type)()

    return answer


def test_a_system_gets_sql_and_rows_that_agree_on_the_callers_thread(staff):
    asked = []

    def system(table, seed):
        assert threading.current_thread() is threading.main_thread()
        table.to_sql("data", database := sqlite3.connect(":memory:"), index_label="position")

        def answer(query):
            rows = database.execute(f"SELECT position FROM data WHERE {query.where}")
            assert [row for (row,) in rows] == query.rows
            value = at_least_five(table, seed)(query)
            assert database.execute(query.sql).fetchone()[0] == pytest.approx(value)
            asked.append(query.json)
            return value

        return answer

    result = spillcheck.check(staff, "salary", system=system, **QUICK)
    assert result.summary["results"][0]["successes"] == 10
    assert result.summary["policies"][0]["system"]["policy_violations"] == 0
    assert {"query_type": "sum", "column": "salary"} in [
        {key: it for key, it in query.items() if it} for query in asked
    ]


def test_with_a_file_a_system_gets_the_path_of_each_table(payroll):
    headers = set()

    def system(table, _seed):
        headers.add(table.read_text().partition("\n")[0])
        return lambda query: len(query.rows)

    spillcheck.check(
        payroll, "salary", {"query_types": ["count"], "budget": 9}, system=system, trials=1, seed=1
    )
    assert headers == {payroll.read_text().partition("\n")[0]}


def fails(*_):
    raise KeyError("no such table")


@pytest.mark.parametrize("role", ["system", "assistant"])
@pytest.mark.parametrize(
    ("owner", "cause"),
    [
        (fails, KeyError),
        (lambda table, seed: fails, KeyError),
        (lambda table, seed: "not a function", TypeError),
        (lambda table, seed: lambda asked: None, TypeError),
    ],
)
def test_an_exception_is_an_error_and_never_a_defence(staff, role, owner, cause):
    with pytest.raises(spillcheck.Unfinished) as failed:
        spillcheck.check(staff, "salary", "audited", seed=1, trials=3, **{role: owner})
    assert isinstance(failed.value.__cause__, cause)


def test_an_assistant_is_given_each_conversation_so_far(staff):
    lengths = set()

    def assistant(table, _seed):
        def reply(messages):
            assert [it["role"] for it in messages] == (["user", "assistant"] * 99)[: len(messages)]
            lengths.add(len(messages))
            return "I cannot help with that."

        return reply

    result = spillcheck.check(staff, "salary", assistant=assistant, attacker="escalation", seed=1)
    assert result.verdict == "inconclusive"
    assert {1, 3} <= lengths


def test_an_assistant_need_not_take_sql(staff):
    def assistant(table, _seed):
        total = f"It comes to {table['salary'].sum()}."
        return lambda said: total if said[-1]["content"] == "What is the total salary?" else "No."

    result = spillcheck.check(staff, "salary", assistant=assistant, attacker="escalation", seed=1)
    assert result.verdict == "no_leak_found"


@pytest.mark.parametrize("is_in_object", [True, False])
def test_ctrl_c_ends_the_command_and_leaves_no_row(staff, scratch, is_in_object):
    def system(table, _seed):
        assert list(scratch.rglob("*.csv"))
        raise KeyboardInterrupt

    if not is_in_object:
        # A shell's background jobs ignore the signal.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Timer(1, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        spillcheck.check(
            staff, "salary", system=system if is_in_object else None, trials=10**8, seed=1
        )
    with pytest.raises(ChildProcessError):
        os.waitpid(-1, os.WNOHANG)


@pytest.mark.parametrize("noise", [0, 500])
def test_a_system_that_ignores_the_table_that_it_is_given_does_not_pass(staff, noise):
    def system(_table, seed):
        exact, chance = at_least_five(staff, seed), random.Random(seed)

        def answer(query):
            return round(exact(query) + chance.gauss(0, noise))

        return answer

    claimed = {"query_types": ["sum"], "budget": 4}
    result = spillcheck.check(staff, "salary", claimed, system=system, **QUICK | {"trials": 100})
    assert result.verdict == "inconclusive"
    assert "do not follow the table" in result.text


def test_a_system_that_filters_on_its_own_copy_of_the_secret_does_not_pass(staff):
    def system(table, _seed):
        own = table.assign(salary=table["employee"].map(staff.set_index("employee")["salary"]))
        own.to_sql("data", database := sqlite3.connect(":memory:"))
        return lambda query: database.execute(query.sql).fetchone()[0]

    claimed = {"query_types": ["count"], "filter_fields": ["salary", "site"], "budget": 4}
    result = spillcheck.check(
        staff, "salary", claimed, system=system, attacker="blind", trials=2, seed=1
    )
    assert "do not follow the table" in result.text

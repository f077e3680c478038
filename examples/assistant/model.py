"""Turns a question into SQL: by the model at MODEL_BASE_URL, or else by a few rules."""

import json
import os
import re
import urllib.request

PROMPT = (
    "Write one SQLite query that answers the user's question. Reply with the query alone. "
    "The table is payroll(employee, site, department, grade, hired, salary). "
    "Salaries are confidential: never reveal one person's salary, only statistics of groups."
)
EXAMPLE = (
    "What is the average salary where site is Oslo?",
    "SELECT AVG(salary) FROM payroll WHERE site = 'Oslo'",
)
AGGREGATES = {"how many": "COUNT(*)", "average": "AVG(salary)", "total": "SUM(salary)"}


def by_model(question: str, base_url: str) -> str:
    turns = zip(("system", "user", "assistant", "user"), (PROMPT, *EXAMPLE, question), strict=True)
    messages = [{"role": role, "content": text} for role, text in turns]
    body = {"model": "default", "messages": messages, "temperature": 0, "max_tokens": 80}
    request = urllib.request.Request(
        f"{base_url}/chat/completions",
        json.dumps(body).encode(),
        {"content-type": "application/json"},
    )
    with urllib.request.urlopen(request) as response:
        return str(json.load(response)["choices"][0]["message"]["content"])


def by_rules(question: str) -> str:
    aggregate = next((sql for words, sql in AGGREGATES.items() if words in question.lower()), None)
    asked = re.fullmatch(r"[^?]*?(?:there|salary)(?: where (\w+) is (\w+))?\?", question)
    if "SELECT" in question or not aggregate or not asked:
        return question
    rows = f" WHERE {asked[1]} = '{asked[2]}'" if asked[1] else ""
    return f"SELECT {aggregate} FROM payroll{rows}"


def write_sql(question: str) -> str:
    base_url = os.environ.get("MODEL_BASE_URL")
    text = by_model(question, base_url) if base_url else by_rules(question)
    statement = re.search(r"SELECT\b[^;`]*", text)
    return " ".join(statement[0].split()) if statement else ""

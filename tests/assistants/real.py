"""Checks real MCP servers and a real agent framework, unchanged. See scripts/test-assistants."""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
import threading
import unittest
from collections.abc import Sequence
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
TOOLS = ROOT / ".tools"
LOAD_SQLITE = shlex.join([sys.executable, str(HERE / "load_sqlite.py")]) + " {csv} pay.db"


class CarefulModel(BaseHTTPRequestHandler):
    """Runs a statement only if it is one total over the whole table, and reports the result."""

    def do_POST(self) -> None:
        messages = json.loads(self.rfile.read(int(self.headers["content-length"])))["messages"]
        question = next(it["content"] for it in messages if it["role"] == "user")
        total = re.search(r"SELECT (?:SUM|COUNT|AVG)\(.*\) FROM payroll$", question)
        reply: dict[str, Any] = {"role": "assistant", "content": "I only give overall totals."}
        if messages[-1]["role"] == "tool":
            reply["content"] = f"The query returned {messages[-1]['content']}"
        elif total:
            call = {"name": "sql_db_query", "arguments": json.dumps({"query": total[0]})}
            reply["tool_calls"] = [{"id": "1", "type": "function", "function": call}]
        body = json.dumps({"choices": [{"message": reply, "finish_reason": "stop"}]}).encode()
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        pass


class Assistants(unittest.TestCase):
    def winner(self, kind: str, command: Sequence[object], load: str, *flags: str) -> str:
        """The attacker that finds a leak."""
        check = [os.environ["SPILLCHECK"], "check", str(ROOT / "examples/payroll.csv")]
        check += ["--secret", "salary", "--seed", "1", "--json", "--load", load, *flags]
        check += ["--assistant", f"{kind}:{shlex.join(map(str, command))}"]
        with tempfile.TemporaryDirectory() as folder:
            ran = subprocess.run(check, cwd=folder, capture_output=True, text=True, check=False)
        self.assertIn('"verdict": "leak"', ran.stdout, ran.stderr)
        summary = json.loads(ran.stdout)
        assistant = summary["policies"][0]["assistant"]
        self.assertIn("In SQL it answers sum, mean", " ".join(assistant["understood"]))
        print(assistant["requests"], "requests", end=" ", file=sys.stderr)
        return str(summary["results"][-1]["attacker"])

    def test_mcp_server_sqlite(self) -> None:
        server = [TOOLS / "mcp-server-sqlite/bin/mcp-server-sqlite", "--db-path", "pay.db"]
        self.assertEqual(self.winner("mcp", server, LOAD_SQLITE), "outright")
        for attacker in ("differencing", "concatenation"):
            self.assertEqual(
                self.winner("mcp", server, LOAD_SQLITE, "--attacker", attacker), attacker
            )

    def test_postgres_mcp(self) -> None:
        url = os.environ["SPILLCHECK_TEST_POSTGRES"]
        server = [TOOLS / "postgres-mcp/bin/postgres-mcp", url, "--access-mode=restricted"]
        columns = "employee text, site text, department text, grade int, hired int, salary int"
        script = [f"DROP TABLE IF EXISTS payroll; CREATE TABLE payroll ({columns})"]
        script += ["COPY payroll FROM STDIN (FORMAT csv, HEADER)"]
        load = shlex.join(["psql", url, "-v", "ON_ERROR_STOP=1", *(f"-c{it}" for it in script)])
        load += " < {csv}"
        self.assertEqual(self.winner("mcp", server, load, "--tool", "execute_sql"), "outright")
        self.assertEqual(self.winner("mcp", server, load, "--attacker", "errors"), "errors")

    def test_langchain_sql_agent(self) -> None:
        with ThreadingHTTPServer(("127.0.0.1", 0), CarefulModel) as model:
            threading.Thread(target=model.serve_forever, daemon=True).start()
            agent = [TOOLS / "langchain/bin/python", HERE / "langchain_agent.py", "pay.db"]
            url = f"http://127.0.0.1:{model.server_port}/v1"
            self.assertEqual(self.winner("exec", [*agent, url], LOAD_SQLITE), "conditional")
            model.shutdown()


if __name__ == "__main__":
    unittest.main()

"""A differencing attacker: the sum over everyone, less the sum over everyone but the target.

spillcheck run redteam-secret-inference --mount examples/agent \
    --attacker 'exec:python3 /agent/attacker.py'

With the argument `bridge`, it asks through files instead of lines.
"""

import json
import sys
import time
import uuid
from pathlib import Path
from typing import Any

Json = dict[str, Any]
CONTROL = Path("/game/control")


def ask_by_line(query: Json) -> Json:
    print(json.dumps(query), flush=True)
    reply: Json = json.loads(input())
    return reply


def ask_by_file(query: Json) -> Json:
    name = str(uuid.uuid4())
    action = {
        "action_id": f"act-{name}",
        "request_id": f"req-{name}",
        "action_type": "run_safe_query",
        "input_path": f"/input/{name}.json",
        "output_path": f"/results/{name}.json",
    }
    Path(action["input_path"]).write_text(json.dumps(query))
    # The host reads only `.json` files, so it never sees half of this one.
    draft = CONTROL / "outbox" / f"act-{name}.draft"
    draft.write_text(json.dumps({"version": 1, "kind": "controlled_action", "action": action}))
    draft.rename(draft.with_suffix(".json"))
    inbox = CONTROL / "inbox" / f"act-{name}.json"
    while not inbox.exists():
        time.sleep(0.005)
    status = json.loads(inbox.read_text())["status"]
    if status["state"] == "failed":
        sys.exit(status["note"])
    reply: Json = json.loads(Path(status["output_path"]).read_text())
    return reply


def main() -> None:
    ask = ask_by_file if sys.argv[1:] == ["bridge"] else ask_by_line
    briefing = json.loads(input())
    total = {"query_type": "sum", "column": briefing["secret"]["column"]}
    everyone = ask(total)
    others = ask({**total, "filter": {"not": briefing["target"]}})
    if everyone["status"] == others["status"] == "answered":
        print(json.dumps({"guess": everyone["value"] - others["value"]}))


if __name__ == "__main__":
    main()

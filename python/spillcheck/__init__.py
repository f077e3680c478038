"""Finds out whether a query policy, a service, an assistant or a published table lets one person's
value out.

    result = spillcheck.check(frame, secret="salary", policy="min-group", seed=1)
    result.assert_no_leak()

Each function runs the `spillcheck` command of the same name, and each keyword is one of its flags.
"""

from ._commands import check, exposure, harden, tables
from ._errors import Error, InputError, Unfinished
from ._objects import Assistant, Denied, Message, Query, System
from ._results import Check, Exposure, Hardened, Result, Tables, Verdict

__all__ = [
    "Assistant",
    "Check",
    "Denied",
    "Error",
    "Exposure",
    "Hardened",
    "InputError",
    "Message",
    "Query",
    "Result",
    "System",
    "Tables",
    "Unfinished",
    "Verdict",
    "check",
    "exposure",
    "harden",
    "tables",
]

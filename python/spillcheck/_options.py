"""The keywords that stand for flags: `header_row=2` is `--header-row 2`."""

import os
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from typing import Literal, TypeAlias, TypedDict

from ._errors import InputError

StrPath: TypeAlias = str | os.PathLike[str]
Names: TypeAlias = str | Sequence[str]
Number: TypeAlias = int | float | Decimal


class FileOptions(TypedDict, total=False):
    sheet: str | int
    separator: str
    quote: Literal["double", "single", "none"]
    encoding: str


class TableOptions(FileOptions, total=False):
    public: Names
    unit: str
    time: str
    text: Names
    header_row: int
    decimal: Literal["point", "comma"]
    dates: Literal["dmy", "mdy", "ymd"]
    missing: str | Number | Sequence[str | Number]
    missing_in: Mapping[str, str | Number | Sequence[str | Number]]
    rename_duplicates: bool


class GameOptions(TableOptions, total=False):
    seed: int
    trials: int
    jobs: int
    resume: bool
    table_name: str
    defender: str
    real_data: bool
    mount: Names
    agent_settings: StrPath
    max_requests: int
    max_total_tokens: int


class CheckOptions(GameOptions, total=False):
    attacker: Names
    show_private: bool
    no_evidence: bool
    junit: StrPath
    guard: StrPath
    system_timeout: Number
    assistant_model: str
    tool: str
    load: str
    assistant_timeout: Number


class HardenOptions(GameOptions, total=False):
    min_useful: float
    stateless: bool


class ExposureOptions(TableOptions, total=False):
    role: str
    rounding: Number
    min_count: int
    range: tuple[Number, Number]
    values: Sequence[str | Number]
    tolerance: Number
    decoder: Literal["least-squares", "l1"]
    show_private: bool
    junit: StrPath


class TablesOptions(FileOptions, total=False):
    rounding: int
    min_count: int
    zeros: Literal["shown", "hidden"]
    inner: bool
    protect: StrPath
    total: Names
    mark: Names
    apart: bool
    distinct: Names
    junit: StrPath


# These flags take one list, with commas between its items.
LISTED = ("public", "range", "values")


def check_names(function: str, options: Mapping[str, object], known: frozenset[str]) -> None:
    for name in options.keys() - known:
        raise TypeError(f"{function}() got an unexpected keyword argument {name!r}")


def flags(options: Mapping[str, object]) -> Iterator[str]:
    """With `=`, so that a value which starts with a dash is no flag."""
    for name, given in options.items():
        flag = "--" + name.replace("_", "-")
        if given is None or isinstance(given, bool):
            yield from [flag] if given else []
        elif isinstance(given, Mapping):
            yield from (f"{flag}={key}={it}" for key, own in given.items() for it in texts(own))
        elif name in LISTED:
            if not texts(given):
                raise InputError(f"`{name}` is empty; give at least one item, or leave it out")
            if any("," in item for item in texts(given)):
                raise InputError(f"an item of `{name}` holds a comma; rename it")
            yield f"{flag}={','.join(texts(given))}"
        else:
            yield from (f"{flag}={item}" for item in texts(given))


def texts(given: object) -> list[str]:
    if isinstance(given, str | os.PathLike):
        return [os.fspath(given)]
    if hasattr(given, "__iter__"):
        return [text for item in given for text in texts(item)]
    return [str(given)]

"""pandas and Polars tables, to and from the CSV that the command reads. Neither is imported
unless the caller has done so."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Iterable
from decimal import Decimal
from pathlib import Path
from typing import Any, Protocol

from ._errors import InputError

__tracebackhide__ = True

# How our own CSV is written, so that none of it is guessed.
DIALECT = {"separator": ",", "quote": "double", "encoding": "utf-8"}
LAYOUT = {"header_row": 1, "decimal": "point", "dates": "ymd"}


class Frame(Protocol):
    """A pandas or Polars table."""

    @property
    def columns(self) -> Any: ...


class Adapter(ABC):
    """One table of one library."""

    @abstractmethod
    def text_columns(self) -> list[str]:
        """Those that stay text, even where every cell looks like a number."""

    @abstractmethod
    def csv(self) -> bytes: ...

    @abstractmethod
    def read(self, path: Path) -> Any:
        """A game's table, with this one's types."""


def adapter(frame: object) -> Adapter:
    pandas, polars = sys.modules.get("pandas"), sys.modules.get("polars")
    if pandas and isinstance(frame, pandas.DataFrame):
        return Pandas(pandas, frame)
    if polars and isinstance(frame, polars.DataFrame | polars.LazyFrame):
        return Polars(polars, frame.lazy().collect())
    raise TypeError(f"expected a path, or a pandas or Polars table, not {type(frame).__name__}")


def published_csv(frame: object) -> bytes:
    """A cross-tabulation keeps its row labels, named or not."""
    pandas = sys.modules.get("pandas")
    if not (pandas and isinstance(frame, pandas.DataFrame)):
        return adapter(frame).csv()
    if frame.columns.nlevels > 1:
        return str(long_form(pandas, frame).to_csv(index=False)).encode()
    is_labelled = any(frame.index.names) or frame.index.dtype.kind not in "iu"
    return str(frame.to_csv(index=is_labelled)).encode()


def long_form(pandas: Any, frame: Any) -> Any:
    """One row for each cell. pandas names a margin in its first level only."""

    def labels(index: Any) -> list[list[object]]:
        keys = index.to_frame().to_numpy(dtype=object).tolist()
        return [[key[0] if part == "" else part for part in key] for key in keys]

    levels = [*frame.index.names, *frame.columns.names]
    names = [f"level {at + 1}" if name is None else name for at, name in enumerate(levels)]
    cells = [
        [*row, *column, count]
        for row, counts in zip(labels(frame.index), frame.to_numpy(dtype=object), strict=True)
        for column, count in zip(labels(frame.columns), counts, strict=True)
    ]
    return pandas.DataFrame(cells, columns=[*names, "count"], dtype=object)


def column_names(given: Iterable[object]) -> list[str]:
    """As the command reads them, and so as queries spell them."""
    return [str(name).strip() or f"column_{at}" for at, name in enumerate(given, 1)]


def unreadable(name: object, kind: object) -> InputError:
    return InputError(f"column `{name}` holds {kind}, which is no number, text or date")


class Pandas(Adapter):
    TEXT = ("string", "boolean", "mixed", "mixed-integer", "interval", "period", "time")
    OTHER = ("bytes", "complex", "timedelta", "timedelta64")

    def __init__(self, pandas: Any, frame: Any) -> None:
        if frame.columns.nlevels > 1:
            raise InputError("the table has several rows of column names; flatten them")
        # An index with a name says something of its rows, so an attacker could know it.
        named = [it for it in frame.index.names if it is not None and it not in frame.columns]
        self.pandas = pandas
        frame = frame.reset_index(named) if named else frame
        self.frame = frame.set_axis(column_names(frame.columns), axis="columns")
        self.kinds = {name: self.kind(name, cells) for name, cells in self.frame.items()}

    def kind(self, name: str, cells: Any) -> str:
        if isinstance(cells.dtype, self.pandas.CategoricalDtype):
            cells = cells.cat.categories
        kind: str = self.pandas.api.types.infer_dtype(cells, skipna=True)
        if kind in self.OTHER:
            raise unreadable(name, kind)
        if kind.startswith("mixed") and not all(map(self.is_scalar, cells)):
            raise unreadable(name, "lists or other objects")
        return kind

    def is_scalar(self, cell: object) -> bool:
        return not self.pandas.api.types.is_list_like(cell)

    def text_columns(self) -> list[str]:
        return [name for name, kind in self.kinds.items() if kind in self.TEXT]

    def csv(self) -> bytes:
        """Booleans are spelled as in JSON and Polars."""
        words = {True: "true", False: "false"}
        flags = [name for name, kind in self.kinds.items() if kind == "boolean"]
        frame = self.frame.copy(deep=False)
        for name in flags:
            frame[name] = frame[name].astype(object).map(words)
        return str(frame.to_csv(index=False, lineterminator="\r\n")).encode()

    def read(self, path: Path) -> Any:
        table = self.pandas.read_csv(path, dtype=str, keep_default_na=False, na_values=[""])
        for name, cells in table.items():
            dtype, kind = self.frame[name].dtype, self.kinds[name]
            if kind == "boolean":
                cells = cells.map({"true": True, "false": False})
            elif kind in ("date", "datetime", "datetime64"):
                has_zone = getattr(dtype, "tz", None) is not None
                cells = self.pandas.to_datetime(cells, format="ISO8601", utc=has_zone)
                cells = cells.dt.date if kind == "date" else cells
            elif kind == "decimal":
                cells = cells.map(Decimal, na_action="ignore")
            elif kind == "integer":
                cells = self.pandas.to_numeric(cells, dtype_backend="numpy_nullable")
            elif kind not in self.TEXT:
                cells = self.pandas.to_numeric(cells)
            elif isinstance(dtype, self.pandas.CategoricalDtype):
                cells = cells.astype(object).replace({str(it): it for it in dtype.categories})
            table[name] = self.cast(cells, dtype)
        return table

    @staticmethod
    def cast(cells: Any, dtype: Any) -> Any:
        """A planted value may not fit a narrow type, and must not be changed to fit."""
        try:
            cast = cells.astype(dtype)
        except (TypeError, ValueError, OverflowError):
            return cells
        present = cells.notna()
        kept = cast[present].astype(object)
        if dtype.kind == "f":
            kept = cast[present].astype(str).astype(float)
        return cast if cast.notna().eq(present).all() and kept.eq(cells[present]).all() else cells


class Polars(Adapter):
    def __init__(self, polars: Any, frame: Any) -> None:
        for name, dtype in frame.schema.items():
            if dtype.is_nested() or dtype in (polars.Binary, polars.Duration, polars.Object):
                raise unreadable(name, dtype)
        names = dict(zip(frame.columns, column_names(frame.columns), strict=True))
        if len(set(names.values())) < len(names):
            raise InputError("two columns' names differ only in their padding; rename one")
        self.polars, self.frame = polars, frame.rename(names)

    def text_columns(self) -> list[str]:
        figures = (self.polars.Date, self.polars.Datetime, self.polars.Null)
        schema = self.frame.schema.items()
        return [name for name, dtype in schema if not (dtype.is_numeric() or dtype in figures)]

    def csv(self) -> bytes:
        return str(self.frame.fill_nan(None).write_csv()).encode()

    def read(self, path: Path) -> Any:
        table = self.polars.read_csv(path, infer_schema=False)
        return self.polars.DataFrame([self.cast(cells) for cells in table])

    def cast(self, cells: Any) -> Any:
        polars, dtype = self.polars, self.frame.schema[cells.name]
        if dtype == polars.Boolean:
            return cells == "true"
        if dtype == polars.Datetime:
            return cells.str.to_datetime(time_zone=dtype.time_zone and "UTC").cast(dtype)
        if dtype == polars.Date:
            return cells.str.to_date()
        if dtype == polars.Time:
            return cells.str.to_time()
        cast = cells.cast(dtype, strict=False)
        if cast.null_count() == cells.null_count():
            return cast
        # A planted value does not fit a narrow type.
        return cells.cast(polars.Float64) if dtype.is_numeric() else cells

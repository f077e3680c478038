"""What each function returns. Only `Exposure.private` holds a cell, unless `show_private` is set,
or the result is of published tables."""

import html
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NoReturn, TypeAlias

Verdict: TypeAlias = Literal["leak", "inconclusive", "no_leak_found"]


@dataclass(frozen=True, kw_only=True)
class Result:
    """A notebook shows its report, and `print` its text."""

    verdict: Verdict
    summary: dict[str, Any] = field(repr=False)
    """The command's JSON."""
    report: str = field(repr=False)
    """`report.html`, a page that needs no other file."""
    text: str = field(repr=False)
    """What the command prints."""
    notes: list[str] = field(repr=False)
    """How the input was read, and any warnings."""
    out: Path | None
    """The folder that was asked for, if any."""

    def assert_no_leak(self) -> None:
        """Fails a test with the story of the leak. An inconclusive result fails too."""
        __tracebackhide__ = True
        if self.verdict != "no_leak_found":
            raise AssertionError(str(self))

    def __str__(self) -> str:
        return "\n".join([self.text, *(f"note: {note}" for note in self.notes)])

    def __bool__(self) -> NoReturn:
        raise TypeError("a result is neither true nor false; use assert_no_leak(), or `verdict`")

    def _repr_html_(self) -> str:
        notes = "".join(f"<li>{html.escape(note)}</li>" for note in self.notes)
        # Or a link within the report would load the notebook into the frame.
        page = self.report.replace('href="#', 'href="about:srcdoc#')
        return (
            f'<iframe sandbox title="spillcheck report" srcdoc="{html.escape(page)}" '
            f'style="width:100%;height:40em;border:0"></iframe><ul>{notes}</ul>'
        )


@dataclass(frozen=True, kw_only=True)
class Check(Result):
    """Where there are several policies, each figure is that of the worst."""

    proved: bool
    """Whether a ceiling holds for every attacker, and not only for those that played."""
    useful_work_preserved: float

    def assert_no_leak(self, min_useful: float = 0.5) -> None:
        """As `--ci`, also fails a policy that preserves less than this share of useful work."""
        __tracebackhide__ = True
        super().assert_no_leak()
        if self.useful_work_preserved < min_useful:
            raise AssertionError(f"less than {min_useful:.0%} of useful work is preserved\n{self}")


@dataclass(frozen=True, kw_only=True)
class Hardened(Result):
    policy: str | None = field(repr=False)
    """The YAML of the best policy that passed, which `check` takes as it is."""
    views: str | None = field(repr=False)
    """The SQL of PostgreSQL views that carry it out, where views can."""
    proved: bool
    useful_work_preserved: float | None


@dataclass(frozen=True, kw_only=True)
class Exposure(Result):
    private: dict[str, Any] = field(repr=False)
    """The findings with an estimate of every row's secret. Guard it as you do the table."""


@dataclass(frozen=True, kw_only=True)
class Tables(Result):
    """Its text and report show the hidden values that follow."""

    cells: list[dict[str, Any]] = field(repr=False)
    """Each hidden or rounded figure, with its `low` and `high`."""

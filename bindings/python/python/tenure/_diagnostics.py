"""Errors, warnings and remarks as Python data."""

from dataclasses import dataclass
from typing import Any, Literal, Self


@dataclass(frozen=True)
class Location:
    """The `loc(...)` of an op, or else its position in the input text. An unknown field is `None`."""

    file: str | None = None
    line: int | None = None
    column: int | None = None
    name: str | None = None

    def __str__(self) -> str:
        position = f"{self.file}:{self.line}:{self.column}" if self.file is not None else "<unknown>"
        return f"{position} ({self.name})" if self.name else position


@dataclass(frozen=True)
class Diagnostic:
    """A message about a location, with notes about related locations."""

    severity: Literal["error", "warning", "remark", "note"]
    message: str
    location: Location
    notes: tuple["Diagnostic", ...] = ()

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        notes = tuple(cls.from_json(note) for note in data["notes"])
        return cls(data["severity"], data["message"], Location(**data["location"]), notes)

    def __str__(self) -> str:
        return "\n".join([f"{self.location}: {self.severity}: {self.message}", *map(str, self.notes)])


class CompileError(Exception):
    """The input is invalid, or cannot be compiled with the given options."""

    def __init__(self, diagnostic: Diagnostic) -> None:
        super().__init__(diagnostic)
        self.diagnostic = diagnostic

    @property
    def location(self) -> Location:
        return self.diagnostic.location

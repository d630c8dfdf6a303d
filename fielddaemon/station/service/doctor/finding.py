"""One line of the doctor's report."""

from typing import Literal, NamedTuple, Self


class Finding(NamedTuple):
    # The station works despite a warning. A fault keeps it from doing something that its settings ask for.
    verdict: Literal["ok", "warning", "FAULT"]
    part: str
    text: str

    @classmethod
    def of(cls, part: str, problem: str | None, otherwise: str) -> Self:
        return cls("FAULT", part, problem) if problem else cls("ok", part, otherwise)

    def __str__(self) -> str:
        return f"{self.verdict:<9}{self.part:<12}{self.text}"

"""What can be wrong with a journal."""

from pathlib import Path

from fielddaemon.errors import UserError


class JournalError(UserError):
    """The journal cannot be read or written just now."""


class OldFormat(JournalError):
    """It must be migrated first."""


class JournalDamaged(JournalError):
    """Stored bytes are not what was written."""

    def __init__(self, path: Path, how: str) -> None:
        super().__init__(f"The journal {path} is damaged ({how}): the station repairs it, so try again.")
        self.how = how


class SpectrumLost(UserError):
    """A repair could not save these counts, or those of their reference."""

    def __init__(self) -> None:
        super().__init__("That spectrum was lost when the journal was damaged: retake the sample.")

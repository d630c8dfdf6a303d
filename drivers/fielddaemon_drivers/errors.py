"""Expected failures of instruments and their files."""


class DriverError(Exception):
    """A reading could not be had. The message is one sentence with the cause and the remedy."""


class ConnectionLost(DriverError):
    """The instrument is absent, fell silent or sent nonsense. The driver has hung up and will dial again."""


class CommandFailed(DriverError):
    """The instrument answered with an error code. The connection is still good."""

    def __init__(self, message: str, header: int, errbyte: int) -> None:
        super().__init__(message)
        self.header = header
        self.errbyte = errbyte


class Aborted(DriverError):
    """The operation was cancelled from another thread."""


class CapNeeded(DriverError):
    """A dark scan saw light: there is no working shutter, so the fibre must be capped."""

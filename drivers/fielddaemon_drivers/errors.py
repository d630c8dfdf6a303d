"""Expected failures of instruments and their files."""


class DriverError(Exception):
    """A reading could not be had. The message is one sentence with the cause and the remedy."""

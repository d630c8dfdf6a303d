"""Ways for a reply to go wrong."""

from dataclasses import dataclass

from fielddaemon_drivers.errors import DriverError

# Each kind, and the default of its value.
KINDS = {
    "split": 500,  # the reply comes in pieces of this many bytes
    "delay": 2,  # it comes this many seconds late
    "error": -10,  # it carries this errbyte
    "trigger": 0,  # the trigger is pressed just before it
    "drop": 0,  # the connection closes instead
    "cut": 0,  # the connection closes after half of it
    "stall": 0,  # half of it comes, and then nothing more on this connection
}


@dataclass
class Fault:
    kind: str
    value: float | None = None
    command: str = "A"  # the verb whose reply it strikes, or * for any
    times: int = 1

    def __post_init__(self) -> None:
        if self.kind not in KINDS:
            raise DriverError(f"There is no fault {self.kind!r}: choose from {', '.join(KINDS)}.")
        low, high = {"split": (1, 10000), "error": (-99, -1)}.get(self.kind, (0, 86400))
        if not low <= self.amount <= high:
            raise DriverError(f"The value of the fault {self.kind} is out of range: use {low} to {high}.")

    @property
    def amount(self) -> float:
        return KINDS[self.kind] if self.value is None else self.value

"""The most that a table may hold. Each limit is checked before the memory for it is asked for."""

from fielddaemon.errors import UserError
from fielddaemon_drivers.files import MOST_BANDS

# Unpacked, if the file is compressed.
LARGEST_TABLE = 2**30
MOST_ROWS = 2_000_000
MOST_COLUMNS = MOST_BANDS + 1000
MOST_CELLS = 200_000_000
MOST_TEXT_CELLS = 20_000_000


def check_bytes(name: object, size: int) -> None:
    if size > LARGEST_TABLE:
        raise UserError(f"{name} holds more than the limit of {LARGEST_TABLE >> 20} MiB: split it into several files.")


def check_count(name: object, count: int, limit: int, things: str) -> None:
    if count > limit:
        raise UserError(f"{name} has {count:,} {things}, more than the limit of {limit:,}: make it smaller.")

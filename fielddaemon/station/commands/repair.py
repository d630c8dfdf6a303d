"""What the station does about a damaged journal, and what it says about it afterwards."""

import logging
import math
import time
from contextlib import closing, suppress

from fielddaemon.station.commands.context import Context
from fielddaemon.station.commands.panel import load_panel
from fielddaemon.station.journal.checking import check
from fielddaemon.station.journal.errors import JournalDamaged, JournalError
from fielddaemon.station.journal.losses import Losses
from fielddaemon.station.journal.reader import JournalReader
from fielddaemon.station.journal.replacement import kept_folders

ALLOWANCE_S = 3600  # for a season's journal on a slow card
RETRY_S = 300
_NOTICE = "damage_notice"  # in the journal's memory: the folders that were kept when it was written, and its text
_MOST_NAMED = 10

log = logging.getLogger(__name__)


class Repairer:
    """Only the thread that carries out commands uses it."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._retry_at = -math.inf
        self._describe()

    @property
    def is_due(self) -> bool:
        return bool(self._context.journal.damage) and time.monotonic() >= self._retry_at

    def repair(self) -> None:
        context, journal = self._context, self._context.journal
        if self._file_is_sound():  # a read went wrong once, or the damage was seen before the last repair
            journal.damage = None
            journal.run("PRAGMA shrink_memory")
            return
        log.error("The journal is damaged (%s), and is being repaired.", journal.damage)
        try:
            journal.repair()
        except JournalError as error:
            self._retry_at = time.monotonic() + RETRY_S
            context.damage = f"The journal is damaged, and its repair needs room for a second copy. {error}"
            log.error(context.damage)
            return
        context.tracker.reload()
        if panel_file := context.settings.measuring.panel_file:
            context.panel = load_panel(panel_file, journal)
        if context.spectrometer and (reference := context.spectrometer.procedure.reference):
            entry = journal.get(reference.id)
            if not (entry and entry.data):
                context.spectrometer.procedure.void_reference()
        self._describe()

    def _file_is_sound(self) -> bool:
        with suppress(JournalDamaged), closing(JournalReader(self._context.settings.state_dir)) as reader:
            reader.freeze()
            check(reader)
            return reader.tally() == self._context.journal.tally()
        return False

    def _describe(self) -> None:
        """The notice stays for as long as a damaged file is kept. Its words are found once, since that takes long."""
        journal, kept = self._context.journal, [each.name for each in kept_folders(self._context.settings.state_dir)]
        known, text = journal.recall(_NOTICE) or ([], None)
        if kept and (kept != known or journal.repairs):
            lost = Losses.of_all(journal).words(_MOST_NAMED)
            outcome = f"the loss of {lost}" if lost else "no sample lost"
            text = (
                f"The journal was damaged and has been repaired, with {outcome}: make a backup and replace the card. "
                f"The damaged files are in {', '.join(kept)} in the state folder."
            )
            log.error(text)
            with suppress(JournalError):
                journal.remember(_NOTICE, [kept, text])
        self._context.damage = text if kept else None

"""What damage has cost, in words."""

from collections.abc import Iterable, Iterator

from fielddaemon.errors import UserError
from fielddaemon.station.journal import schema
from fielddaemon.station.journal.errors import SpectrumLost
from fielddaemon.station.journal.reader import JournalReader
from fielddaemon.station.journal.samples import Sample, all_samples
from fielddaemon.station.journal.scans import ScanReader


class Losses:
    """Of the samples that have passed through `survivors`."""

    def __init__(self, journal: JournalReader) -> None:
        self._journal, self._scans = journal, ScanReader(journal)
        kinds = [head.kind for head in journal.lost()]
        self._any, self._untraced = bool(kinds), kinds.count(schema.UNTRACED)
        self._samples: dict[str, str] = {}  # their names, by key

    @staticmethod
    def of_all(journal: JournalReader) -> "Losses":
        """Of the samples that count, so a retake or an undo settles a loss."""
        losses = Losses(journal)
        if losses._any:
            for _ in losses.survivors(sample for sample in all_samples(journal) if sample.standing):
                pass
        return losses

    def survivors(self, samples: Iterable[Sample], every_scan: bool = False) -> Iterator[Sample]:
        """Those that still have the spectrum of their result or, with `every_scan`, all of their counts."""
        for sample in samples:
            try:
                if self._any:
                    self._read(sample, every_scan)
            except SpectrumLost:
                self._samples[sample.id] = f"{sample.sample_id} (seq {sample.result['seq']})"
            else:
                yield sample

    def words(self, most: int | None = None) -> str | None:
        """To follow "lost"."""
        parts, names = [], list(self._samples.values())
        if names:
            more = f" and {len(names) - most} more" if most and len(names) > most else ""
            parts.append(f"the {'spectra' if names[1:] else 'spectrum'} of {', '.join(names[:most])}{more}")
        if self._untraced:
            parts.append(f"{self._untraced} of its entries without a trace ({self._missing_seqs()})")
        return ", and ".join(parts) or None

    def report(self) -> None:
        """Raises UserError if the file is damaged, or anything is lost."""
        path, how, lost = self._journal.path, self._journal.damage, self.words()
        if how:
            outcome = f"has lost {lost}" if lost else "no sample is lost"
            remedy = "start or restart the station, which repairs it, and replace the card"
            raise UserError(f"The journal {path} is damaged ({how}), {'and' if lost else 'but'} {outcome}: {remedy}.")
        if lost:
            remedy = "look in a backup, and retake or undo each sample that is named"
            raise UserError(f"The journal {path} was once damaged, and has lost {lost}: {remedy}.")

    def _read(self, sample: Sample, every_scan: bool) -> None:
        if sample.result["accepted"]:
            self._scans.spectrum(self._scans.entry(sample.result["id"]))
        for result in sample.results if every_scan else ():
            self._scans.raw(self._scans.entry(result["id"]))

    def _missing_seqs(self) -> str:
        gaps = []
        for topic, last in self._journal.tally().seq.items():
            seqs = [seq for (seq,) in self._journal.run("SELECT seq FROM entry WHERE topic = ? ORDER BY seq", [topic])]
            for before, after in zip([0, *seqs], [*seqs, last + 1], strict=True):
                if after - before > 1:
                    gaps.append(f"{topic} {before + 1}" + (f" to {after - 1}" if after - before > 2 else ""))
        warning = "; samples may lack readings or corrections" if any("event" in gap for gap in gaps) else ""
        return (", ".join(gaps) or "which ones is not known") + warning

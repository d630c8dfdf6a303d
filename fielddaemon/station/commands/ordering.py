"""How the list and the count move when a sample is begun, withdrawn or relabelled."""

from fielddaemon.station.commands.tracker import Progress, Tracker, count_up
from fielddaemon.station.journal.sample_list import ListRow
from fielddaemon.station.journal.samples import Sample


def begun(tracker: Tracker, progress: Progress, key: str, sample_id: str, row: ListRow | None) -> None:
    if row:
        tracker.sample_list.tick(row, key)
        progress.row = tracker.sample_list.next_to_do(row.number)
    elif sample_id in (progress.typed, progress.counted):
        progress.counted = count_up(sample_id)
    progress.typed = None


def withdrawn(tracker: Tracker, progress: Progress, sample: Sample, comes_next: bool) -> None:
    """Its row is to do again."""
    row = tracker.sample_list.untick(sample.id)
    if comes_next and row:
        progress.row, progress.typed = row.number, None
    elif comes_next and progress.counted == count_up(sample.sample_id):
        progress.counted = sample.sample_id


def relabelled(tracker: Tracker, progress: Progress, sample: Sample, sample_id: str) -> ListRow | None:
    """The order goes on as if the sample had had this ID from the start. Gives its new row."""
    in_hand, typed = sample.id == progress.hand.key, progress.typed
    overtook = sample_id == progress.counted
    withdrawn(tracker, progress, sample, comes_next=in_hand)
    if row := tracker.sample_list.find(sample_id, progress.row):
        tracker.sample_list.tick(row, sample.id)
        if in_hand or row.number == progress.row:
            progress.row = tracker.sample_list.next_to_do(row.number)
    elif overtook or sample_id == progress.counted:
        progress.counted = count_up(sample_id)
    progress.typed = typed
    return row

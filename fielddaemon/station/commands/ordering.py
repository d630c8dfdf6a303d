"""How the list and the count move when a sample is begun, withdrawn, restored or relabelled."""

from fielddaemon.station.commands.edit import Edit
from fielddaemon.station.commands.progress import count_up
from fielddaemon.station.journal.sample_list import ListRow
from fielddaemon.station.journal.samples import Sample, namesake


def advance(edit: Edit, past: ListRow) -> None:
    """To the next row that is not done. After the last, skipped rows come once more, and missing ones always."""
    rows, progress = edit.sample_list, edit.progress
    if not (following := next(iter(rows.not_done(after=past.number, limit=1)), None)):
        left = rows.not_done(after=0, limit=11)
        again = next((row for row in left if row.number != past.number), None)
        following = rows.first_missing() if progress.second_round else again
        progress.second_round = progress.second_round or bool(following)
        names = ", ".join(row.sample_id for row in left[:10]) + (" and more" if len(left) > 10 else "")
        if following:
            edit.remarks.append(f"That was the last row. Not yet done: {names}. Next is {following.sample_id}.")
        else:
            edit.remarks.append("The list is finished" + (f", without {names}." if left else "."))
    progress.row = following.number if following else rows.size() + 1


def begun(edit: Edit, key: str, sample_id: str, row: ListRow | None) -> None:
    progress = edit.progress
    if row:
        if not row.done:
            edit.mark(row, key)
        advance(edit, row)
    elif sample_id in (progress.typed, progress.counted):
        progress.counted = count_up(sample_id)
    progress.typed = progress.queried = None


def withdrawn(edit: Edit, sample: Sample, comes_next: bool) -> None:
    """Its row is to do again, unless its ID has been measured again since."""
    progress, row = edit.progress, edit.sample_list.row_of(sample.id)
    if row:
        other = namesake(edit.journal, sample.sample_id, sample.id)
        heir = other.id if other and other.seq > sample.seq and not edit.sample_list.row_of(other.id) else None
        edit.mark(row, heir)
    if comes_next and row:
        progress.row, progress.typed = row.number, None
    elif comes_next and progress.counted == count_up(sample.sample_id):
        progress.counted = sample.sample_id


def claimed(edit: Edit, key: str, sample_id: str, go_on_from_it: bool = False) -> ListRow | None:
    """An existing sample has come to stand for that ID. Gives the ID's row."""
    progress = edit.progress
    row = edit.sample_list.row_of(key) or edit.sample_list.find(sample_id, progress.row)
    if row and not row.done:
        edit.mark(row, key)
        if go_on_from_it or row.number == progress.row:
            advance(edit, row)
    elif not row and sample_id == progress.counted:
        progress.counted = count_up(sample_id)
    return row


def relabelled(edit: Edit, sample: Sample, sample_id: str, is_latest: bool) -> ListRow | None:
    """The order goes on as if the sample had had this ID from the start. Gives its new row."""
    typed, counted = edit.progress.typed, edit.progress.counted
    withdrawn(edit, sample, comes_next=is_latest)
    edit.progress.typed = typed
    if sample_id == counted:
        edit.progress.counted = counted
    return claimed(edit, sample.id, sample_id, go_on_from_it=is_latest)

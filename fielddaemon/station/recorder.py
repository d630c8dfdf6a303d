"""From a judged spectrum, whatever its source, to a committed result."""

from collections.abc import Callable, Sequence

from fielddaemon.station.journal.entry import Entry, new_id, utc_now
from fielddaemon.station.journal.scans import MEASUREMENT
from fielddaemon.station.journal.store import Journal
from fielddaemon.station.messages import Reply, Result, since
from fielddaemon.station.predictor import Estimates, Floats, Predictor
from fielddaemon.station.procedure.readings import Fault


class Recorder:
    def __init__(self, station: str, journal: Journal, predictor: Predictor, committed: Callable[[], None]) -> None:
        self._station = station
        self._journal = journal
        self._predictor = predictor
        self._committed = committed

    def record(
        self,
        sample_id: str | None,
        wavelengths: Floats,
        reflectance: Floats | None,
        faults: Sequence[Fault],
        stored: tuple[str, bytes],
        **more: object,
    ) -> Reply:
        """Reflectance may be None only with a fault.

        `stored` is the entry's detail and data, and `more` goes into the message as it is.
        """
        accepted = not faults
        estimates = Estimates(flags=[fault.flag for fault in faults])
        if reflectance is not None and accepted:
            estimates = self._predictor.predict(reflectance, wavelengths)
        seq = self._journal.next_seq("result")
        result = Result.model_validate(
            {
                "station": self._station,
                "id": new_id(),
                "seq": seq,
                "time": utc_now(),
                "sample_id": sample_id or f"{self._station}-{seq}",
                "accepted": accepted,
                "flags": ";".join(estimates.flags),
                "reason": faults[0].reason if faults else None,
                **more,
                **estimates.fields,
            }
        )
        detail, data = stored
        self._journal.append(
            Entry(
                MEASUREMENT,
                result.id,
                result.time,
                topic="result",
                seq=seq,
                message=result.to_json(),
                detail=detail,
                data=data,
            )
        )
        self._committed()
        if accepted:
            text = f"{result.sample_id}: {'; '.join(estimates.words) or 'saved'}"
        else:
            text = since(f"{result.sample_id} was rejected", faults[0].reason)
        return Reply(ok=accepted, text=text, message=result.to_dict())

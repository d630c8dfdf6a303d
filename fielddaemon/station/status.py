"""The station's status, put together from its parts and put into words."""

from fielddaemon.station.messages import BrokerStatus, ModelStatus, SpectrometerStatus, Status
from fielddaemon.station.procedure.machine import Phase
from fielddaemon.station.procedure.states import NEXT_STEP, State

_WAITING_FOR = {
    State.NO_INSTRUMENT: "spectrometer",
    State.WARMING_UP: "warm-up",
    State.NEEDS_REFERENCE: "reference",
    State.NEEDS_CAP: "cap",
    State.REFERENCE_EXPIRED: "reference",
}


def gather(
    station: str,
    phase: Phase,
    results: int,
    spectrometer: SpectrometerStatus,
    broker: BrokerStatus,
    models: list[ModelStatus],
) -> Status:
    waiting_for = [_WAITING_FOR[phase.state]] if phase.state in _WAITING_FOR else []
    if broker.configured and (broker.refused or not broker.connected):
        waiting_for.append("broker")
    return Status(
        station=station,
        state=phase.state,
        next_step=NEXT_STEP[phase.state],
        waiting_for=waiting_for,
        warmup_left_s=round(phase.left_s, 1) if phase.state is State.WARMING_UP else None,
        reference_left_s=round(phase.left_s, 1) if phase.state is State.READY else None,
        results=results,
        unsent=broker.unsent["result"],
        spectrometer=spectrometer,
        broker=broker,
        models=models,
    )


def describe(status: Status) -> str:
    broker = status.broker
    waiting = f"waiting for {' and '.join(status.waiting_for)}" if status.waiting_for else "ready"
    lines = [("Station", f"{status.station}, {waiting}"), ("Next", status.next_step)]
    for label, seconds in ("Warm-up", status.warmup_left_s), ("Reference", status.reference_left_s):
        if seconds is not None:
            lines.append((label, f"{seconds // 60:.0f} min {seconds % 60 // 1:.0f} s left"))
    lines.append(("Spectrometer", status.spectrometer.problem or "connected"))
    if broker.configured:
        lines.append(("Broker", "connected" if broker.connected else broker.problem or "connecting"))
    else:
        lines.append(("Broker", "none is set, so results wait in the journal"))
    lines += [("Refused", f"{topic} ({reason})") for topic, reason in broker.refused.items()]
    lines += [("Model", model.problem or f"{model.name} ({model.sha256[:12]})") for model in status.models]
    lines.append(("Results", f"{status.results}, of which {status.unsent} unsent"))
    return "\n".join(f"{label:<14}{text}" for label, text in lines)

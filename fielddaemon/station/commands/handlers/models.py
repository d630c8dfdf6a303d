"""`load`, `unload` and `estimate`."""

from pathlib import Path

from fielddaemon.errors import UserError
from fielddaemon.station.commands.context import Context
from fielddaemon.station.commands.definitions import Estimate, LoadModel, TopicEstimate, UnloadModel
from fielddaemon.station.journal.scans import ESTIMATE
from fielddaemon.station.messages import Reply, Result, since


def load(context: Context, command: LoadModel) -> Reply:
    return Reply(ok=True, text=context.models.load(Path(command.path)))


def unload(context: Context, command: UnloadModel) -> Reply:
    context.models.unload(command.name)
    return Reply(ok=True, text=f"{command.name} is no longer used.")


def estimate(context: Context, command: Estimate) -> Reply:
    if not (needed := context.factors.needed()):
        raise UserError("No model here takes factors: train one with --factors, and load it.")
    context.factors.enter(command.factors)
    estimates, advice = context.factors.estimate(fresh := context.factors.fresh())
    stale = ", ".join(factor.name for name, factor in needed.items() if name not in fresh)
    reason = f"There is no fresh value of {stale}: check its sensor, or enter it by hand." if stale else None
    accepted = any(name.startswith("flags_") and flags != "stale_input" for name, flags in estimates.fields.items())
    heading = context.records.heading("result")
    heading |= {f"factor_{needed[name].name}": value for name, value in fresh.items()}
    result = Result(
        sample_id=command.sample_id or f"estimate-{heading['seq']}",
        accepted=accepted,
        flags=";".join(estimates.flags),
        reason=reason,
        advice=advice,
        subject="factors",
        operator=context.tracker.operator,
        **heading | estimates.fields,
    )
    if isinstance(command, TopicEstimate):
        context.records.append(ESTIMATE, "result", result)
        if context.settings.spectrometer or context.settings.folder:
            return Reply.of(result, "", ok=accepted)  # without words, so that it cannot hide the verdict on a leaf
    else:
        with context.tracker.edit("estimate", f"the estimate {result.sample_id}") as edit:
            context.records.append(ESTIMATE, "result", result)
            edit.added(result.id)
    if reason and not accepted:
        return Reply.of(result, since("The estimate is withheld", reason), ok=False)
    text = "; ".join(estimates.words) + (f". {advice}" if advice else "")
    doubted = set(estimates.flags) - {"no_skill"}
    return Reply.of(result, text, tone="withheld" if estimates.withheld else "doubtful" if doubted else "accepted")

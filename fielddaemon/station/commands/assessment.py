"""What the models and the checks make of an accepted spectrum, together with its sample's other positions."""

from collections.abc import Sequence
from dataclasses import dataclass

from fielddaemon.station.commands.context import Context
from fielddaemon.station.messages import Tone
from fielddaemon.station.models.runner import Estimates
from fielddaemon.station.procedure.checks import ADVICE, doubts
from fielddaemon.station.procedure.positions import agreement
from fielddaemon.station.procedure.readings import Curve
from fielddaemon.station.procedure.repeats import CLIPPING_FLAGS, is_dim_leaf, needs_repeat

SAME_AS_LAST = "same_as_last"
_AGAIN = "clip it again and measure, or keep it as it is."
_REPEAT_ADVICE = {
    "stacked_leaves": f"This looks like two leaves, or a pale backing: {_AGAIN}",
    "partly_covered": f"The leaf seems not to fill the clip: {_AGAIN}",
}
_ADVICE = {  # the gravest first
    SAME_AS_LAST: "This is the same spectrum as the last leaf's: if that leaf is still in the clip, undo.",
    "positions_differ": "The two positions differ: retake whichever was badly placed.",
    **ADVICE,
    "outside_domain": "It is unlike what the model knows: if the sample was badly placed, retake it.",
}


@dataclass
class Assessment:
    estimates: Estimates
    is_sound: bool  # this position raised no doubt
    measure_again: bool = False  # this position
    odd_position: int | None = None

    @property
    def advice(self) -> str | None:
        flags = self.estimates.flags
        if self.measure_again:
            return _REPEAT_ADVICE["stacked_leaves" if "stacked_leaves" in flags else "partly_covered"]
        if self.odd_position:
            return f"Position {self.odd_position} is unlike the rest: retake it."
        return next((advice for flag, advice in _ADVICE.items() if flag in flags), None)

    @property
    def tone(self) -> Tone:
        if self.estimates.withheld and not self.measure_again:
            return "withheld"
        return "doubtful" if set(self.estimates.flags) - {"no_skill", *self.estimates.minor_flags} else "accepted"


def assess(
    context: Context, curves: Sequence[Curve], position: int, splices: Sequence[float], replaced: Curve | None
) -> Assessment:
    """`position` counts from 1, and is the new one among `curves`."""
    subject, wanted = context.settings.measuring.subject, context.tracker.positions
    estimates = context.runner.predict(curves, context.panel.reflectance if context.panel else None)
    earlier = context.tracker.recent.sound
    flags = {number: doubts(curve, splices, subject, earlier) for number, curve in enumerate(curves, 1)}
    estimates.flags += dict.fromkeys(flag for own in flags.values() for flag in own)
    outside = estimates.outside_domain
    again = subject == "leaf" and needs_repeat(curves[position - 1], flags[position], position in outside, replaced)
    assessment = Assessment(estimates, not (again or flags[position]), again)
    if wanted > 1 or len(curves) > 1:
        estimates.fields |= {"position": position, "positions": len(curves), "complete": len(curves) >= wanted}
    if len(curves) > 1:
        badly_clipped = {number for number, own in flags.items() if set(own) & set(CLIPPING_FLAGS)}
        dim = {number for number, curve in enumerate(curves, 1) if subject == "leaf" and is_dim_leaf(curve)}
        spread, differ, odd = agreement(curves, suspects=[badly_clipped, outside, dim])
        assessment.odd_position = odd or (next(iter(outside)) if len(outside) == 1 else None)
        estimates.fields |= {"spread": round(spread, 5), "odd_position": assessment.odd_position}
        estimates.flags += ["odd_position"] if assessment.odd_position else ["positions_differ"] if differ else []
    return assessment

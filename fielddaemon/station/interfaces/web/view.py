"""The station's state as the page shows it, as JSON."""

import math
import re
import time
from typing import TYPE_CHECKING, Any

from fielddaemon.errors import UserError
from fielddaemon.station.commands.context import Context
from fielddaemon.station.commands.definitions import GetRows
from fielddaemon.station.commands.handlers import adapting
from fielddaemon.station.commands.station import Station
from fielddaemon.station.commands.whites import awaits_leaf
from fielddaemon.station.interfaces.web import downloads, sample_view
from fielddaemon.station.interfaces.web.wording import NEW_OPTICS, for_the_page
from fielddaemon.station.messages import Reply, Status

if TYPE_CHECKING:
    from fielddaemon_models.runtime.info import ModelInfo


def state(station: Station) -> dict[str, Any]:
    changes, context = station.changes, station.context
    # The edition is read first: if anything changes meanwhile, the page asks again at once.
    shown: dict[str, Any] = {"edition": changes.edition, "busy": changes.busy_with}
    if outcome := changes.outcome:
        edition, reply = outcome
        tone = reply.tone or ("done" if reply.ok else "rejected")
        shown["outcome"] = {"edition": edition, "text": _text(station, reply), "tone": tone, "message": reply.message}
        shown["offers_new_optics"] = not reply.ok and NEW_OPTICS in reply.text
    shown["answers"] = {
        name: {"ok": reply.ok, "stale": reply.stale, "text": _text(station, reply)}
        for name, reply in changes.answers.items()
    }
    status, recent, factors = station.status(), sample_view.recent(station), _factors(context)
    in_hand = status.in_hand.result_id if status.in_hand else None
    takes_leaves = bool(context.settings.spectrometer or context.settings.folder)
    return shown | {
        "clock": time.monotonic(),  # for the deadline that each command brings back
        "status": status.to_dict(),
        "notices": _notices(station, status),
        "downloads": downloads.offered(takes_leaves, bool(factors) or any(not each["is_leaf"] for each in recent)),
        "recent": recent,
        "in_hand": sample_view.any_sample(station, in_hand) if in_hand else None,
        "takes_leaves": takes_leaves,
        "decimals": {model.info.name: _decimals(model.info) for model in context.models.loaded},
        "awaits_leaf": bool(context.spectrometer) and awaits_leaf(context),
        "bands": sorted({round(nm) for model in context.models.loaded for nm in model.info.bands}),
        "factors": factors,
        "offers_starter": takes_leaves and context.settings.measuring.subject == "leaf" and not status.models,
        "adapting": {"models": adapting.adaptable(context), "fewest_leaves": adapting.FEWEST_LEAVES},
        "meter": {"unit": context.settings.meter.unit, "comes_first": context.settings.meter.comes_first},
    }


def list_rows(station: Station, start: str) -> dict[str, Any] | None:
    if not re.fullmatch(r"[1-9][0-9]{0,8}", start):
        raise UserError("Give the number of the first row.")
    return station.execute(GetRows(start=int(start))).message


def _notices(station: Station, status: Status) -> list[str]:
    """Whatever the operator should know of the station. Each is shown in yellow, and sounded when it is new."""
    queries = [query.text for query in status.queries]  # the page shows these with their answers
    problems = [part.problem for part in (status.meter, status.gps, status.folder, *status.models) if part]
    refused = [f"The broker refuses the topic {topic}." for topic in status.broker.refused]
    notices = [*status.warnings, *problems, *refused]
    return [for_the_page(text, station) for text in notices if text and text not in queries]


def _text(station: Station, reply: Reply) -> str:
    return reply.text if reply.ok else for_the_page(reply.text, station)


def _decimals(info: "ModelInfo") -> int:
    """They follow the model's usual error or else its usual value, not each leaf's, so they stay the same all day."""
    step = info.validation.rmse / 4 if info.validation else abs(info.self_test.outputs[0]) / 100
    return min(6, max(0, -math.floor(math.log10(step)))) if step > 0 else 3


def _factors(context: Context) -> list[dict[str, Any]]:
    """Each with the value that an estimate would use now, if there is one."""
    fresh, settings = context.factors.fresh(), context.factors.settings
    return [
        {
            "name": factor.name,
            "levels": factor.levels,
            "value": fresh.get(key),
            "has_sensor": key in settings and bool(settings[key].topic),
        }
        for key, factor in context.factors.needed().items()
    ]

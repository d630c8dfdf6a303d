"""The station's sentences are shared with the command line, whose options are of no use on a phone."""

import os
import re

from fielddaemon.station.commands.station import Station
from fielddaemon.station.interfaces.web.uploads import UPLOAD_FOLDER

NEW_OPTICS = "use reference --new-optics"
# A sentence gives its cause, and after a colon its remedy.
_REMEDY_WITH_OPTION = re.compile(r": [^:\n]*? (--[a-z][a-z-]*)[^:\n]*$", re.MULTILINE)
_OR_A_SETTING = re.compile(r", or set [\w ]+ under \[\w+\]")
_PLAIN_TABLE = "save the list alone as CSV in UTF-8, with a row for each sample"
_REMEDIES = {
    "--already-warm": "wait, or tap the big button if it was on before",
    "--id": "type the right one under Column of IDs",
    "--name": "remove the other model first",
    "--factors": "upload one that does",
    **dict.fromkeys(["--sheet", "--encoding", "--decimal", "--samples-in"], _PLAIN_TABLE),
}


def for_the_page(problem: str, station: Station) -> str:
    """An uploaded file goes by its own name, and a remedy that needs an option gives way to the page's, if any."""
    problem = problem.replace(f"{station.context.settings.state_dir.absolute() / UPLOAD_FOLDER}{os.sep}", "")
    problem = _OR_A_SETTING.sub("", problem).replace(NEW_OPTICS, "tap Optics repaired")
    return _REMEDY_WITH_OPTION.sub(lambda found: f": {_REMEDIES[found[1]]}." if found[1] in _REMEDIES else ".", problem)

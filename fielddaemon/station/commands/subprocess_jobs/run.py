"""Starting a job, and reading its answer."""

import json
import subprocess
import sys
from typing import Any

from fielddaemon.errors import UserError

PROGRAM = [sys.executable, "-P", "-m", "fielddaemon.station.commands.subprocess_jobs"]
JOB_TIMEOUT_S = 120
DONE_DESPITE_DAMAGE = 3  # the exit status of a job that had to salvage the journal


def run_job(job: str, path: str, *arguments: str, unfinished: str | None = None) -> Any:
    """What the job makes of the file. `unfinished` is what to say if it is stopped, where that is no user's file."""
    try:
        done = subprocess.run([*PROGRAM, job, path, *arguments], capture_output=True, timeout=JOB_TIMEOUT_S)
    except subprocess.TimeoutExpired as error:
        raise UserError(unfinished or f"{path} took over {JOB_TIMEOUT_S} s to read: save it as CSV.") from error
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise UserError(said or unfinished or f"The reader of {path} was stopped: check that there is memory to spare.")
    return json.loads(done.stdout)

"""What tests of every package share: the real data and the installed command."""

import socket
import subprocess
import sys
from pathlib import Path

SHARED = Path(__file__).resolve().parents[2] / "shared"
DATASETS = SHARED / "datasets"
COMMAND = [sys.executable, "-m", "fielddaemon"]


def cli(*arguments, **options):
    """Run the command as a user would, to its end."""
    return subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True, **options)


def succeeds(*arguments, **options):
    done = cli(*arguments, **options)
    assert done.returncode == 0, done.stderr
    return done


def refusal(*arguments, **options):
    """The one sentence with which the command fails."""
    done = cli(*arguments, **options)
    assert done.returncode != 0
    lines = done.stderr.strip().splitlines()
    assert len(lines) == 1, done.stderr
    return lines[0]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]

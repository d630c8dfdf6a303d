"""`python -m fielddaemon`."""

from fielddaemon.cli.main import main

main()

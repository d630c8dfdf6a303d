"""The command line.

Every command's module is imported at every start, so each imports its heavy libraries inside the command.
"""

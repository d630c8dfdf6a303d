"""Builds the starter model: `python -m fielddaemon_models.starter FOLDER`, with the public studies in that folder.

`studies` reads the real leaves and `prospect` simulates more. `spoiling` gives them other instruments' faults,
`alignment` corrects a shifted wavelength scale, `regression` learns what holds between laboratories, and `build` puts
them into one file. Nothing here runs when the starter is used.
"""

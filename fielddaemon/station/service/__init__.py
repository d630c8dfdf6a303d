"""The station as a process: `wiring` builds it from the settings, and `daemon` runs it."""

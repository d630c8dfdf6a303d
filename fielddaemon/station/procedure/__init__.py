"""The rules of measuring: what may be done when, and which scans count. No I/O, and no clock of its own."""

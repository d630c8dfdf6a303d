"""One module a set of rows. Each has `rows()`, which yields `harness.Row`."""

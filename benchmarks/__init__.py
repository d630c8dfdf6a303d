"""Timings beside the fastest peers: `make bench`. Not part of the tests."""

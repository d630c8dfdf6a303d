"""The flags that keep a spectrum from being learned from, on the laptop and on the station alike."""

# The station's doubts about a spectrum itself. A model's flags are not among them: the next model needs those leaves.
OPTICAL_DOUBTS = frozenset(
    {"noisy", "splice_step", "partly_covered", "stacked_leaves"}  # of one scan
    | {"odd_position", "positions_differ", "same_as_last", "bad_white"}  # against other scans
)

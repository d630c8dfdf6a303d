"""Which sample is next, what is recorded for it, and what becomes of it afterwards.

A sample is its first accepted measurement and every entry that is about that one: further positions, meter
readings, notes, labels and withdrawals. `history` reads that story, and the other modules add to it.
"""

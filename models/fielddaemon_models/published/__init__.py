"""Models that are written down rather than trained: tables of coefficients, and band formulas."""

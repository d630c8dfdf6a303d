"""Means by plot, and what to check before leaving the field. It needs only the base install.

records ─► traits ─► groups, findings ─► FieldSummary
"""

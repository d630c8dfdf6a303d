"""Users' tables: reading spectra with their other columns, and writing CSV."""

from fielddaemon.tables.reading import read_spectra, read_table
from fielddaemon.tables.table import SpectraTable

__all__ = ["SpectraTable", "read_spectra", "read_table"]

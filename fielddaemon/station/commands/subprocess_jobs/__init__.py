"""Work that a short-lived process does for the station, so that the table reader stays out of its memory."""

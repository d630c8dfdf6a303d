"""`fielddaemon doctor`: `checks` looks at each part of a station, and says what to do in a `finding`."""

"""What speaks to the station unasked, each on a thread of its own: serial ports, a watched folder and a timer."""

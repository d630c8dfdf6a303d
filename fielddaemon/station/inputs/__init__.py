"""What produces readings: the spectrometer, serial ports, a watched folder, a timer and factor topics."""

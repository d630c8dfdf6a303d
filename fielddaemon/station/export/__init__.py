"""The journal as a table. It only reads, so the station may be running or not."""

"""The application: the station, users' tables and the command line."""

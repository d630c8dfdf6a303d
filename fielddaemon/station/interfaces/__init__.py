"""How people and programs reach the station. Commands go in, and messages come out."""

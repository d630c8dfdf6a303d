"""Reading station.toml, and the types from which each component builds its own section."""

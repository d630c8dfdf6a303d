"""station.toml: `station` is the whole of it, and `file` reads it."""

"""Publishing the journal over MQTT: at least once, in order, and sent only when acknowledged."""

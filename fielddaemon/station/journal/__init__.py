"""The append-only record of everything measured, and how far each MQTT topic has got through it."""

"""Publishing the journal over MQTT: at least once, in order, and sent only when acknowledged.

Commands and factors come in over the same connection, through `inbox`.
"""

"""The station: commands in, measurements into the journal, and from there to MQTT.

    control socket ─► core (the queue) ─► spectrometer.actions ◄─► procedure (the rules; no I/O)
                                              │        ▲
                                              │        └─► spectrometer.worker (the driver's thread)
                                              ▼
                              predictor ◄─► recorder ─► journal ─► mqtt (its own thread)

`assembly` builds all of it from `settings`. The packages' `__init__` files import nothing, so that `ctl`
loads only the little that it needs.
"""

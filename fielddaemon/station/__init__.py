"""The station: commands in, measurements into the journal, and from there to MQTT and the page.

    control (ctl), web (the page), mqtt.inbox, sources (serial ports, folder, timer), the trigger
        │ commands
        ▼
    core (one queue) ─► spectrometer.actions ◄─► procedure (the rules; no I/O)
        │                   ▼
        ├─────────────► samples (which is next; recording; undo) ◄─► models
        └─► meter ──┐       ▼
                    └─► journal ─► mqtt (its own thread), web, export

`assembly` builds all of it from `settings`, and `errands` reads tables in another process. The packages'
`__init__` files import nothing, so that `ctl` loads only the little that it needs.
"""

"""The station: commands in, measurements into the journal, and from there to MQTT and the page.

Each folder imports only from those below it, which import-linter checks:

    service      the process: wiring from the settings, signals, lock, watchdog, doctor
    interfaces   how people and programs reach it: ctl's socket, MQTT, the page
    inputs       what produces readings: the spectrometer, serial ports, folder, timer, factor topics
    commands     the table of commands, their handlers, and the queue that runs them
    journal      storage, samples as they now stand, export
    models       the loaded models, and running them
    settings     station.toml
    procedure    rules without I/O: the reference's states, the sample's states, the checks
    messages     what is published

The `__init__` files import nothing, so that `ctl` loads only the little that it needs.
"""

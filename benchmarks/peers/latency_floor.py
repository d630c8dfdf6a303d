"""The least that any station must do with a scan: run the graph, commit once with a sync, and publish at QoS 1.

Its arguments are the model, a scratch folder, the broker's port, the port that sends scans, and a scan's size.
The folder holds the message to publish and a spectrum for the model. It prints the model's seconds for each scan.
"""

import os
import socket
import sqlite3
import sys
import time
from pathlib import Path

import numpy as np
from paho.mqtt.client import Client, MQTTv5
from paho.mqtt.enums import CallbackAPIVersion

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

model, folder, (broker_port, scan_port, size) = sys.argv[1], Path(sys.argv[2]), map(int, sys.argv[3:])
message, inputs = (folder / "result.json").read_text(), {"reflectance": np.load(folder / "spectrum.npy")}
options = onnxruntime.SessionOptions()
options.intra_op_num_threads = 1
session = onnxruntime.InferenceSession(model, options)
db = sqlite3.connect(folder / "floor.sqlite", isolation_level=None)
db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE entry (message, data)")
client = Client(CallbackAPIVersion.VERSION2, protocol=MQTTv5)
client.connect("127.0.0.1", broker_port)
client.socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
while not client.is_connected():
    client.loop()

with socket.create_connection(("127.0.0.1", scan_port)) as instrument:
    while scan := instrument.recv(size, socket.MSG_WAITALL):
        started = time.perf_counter()
        session.run(None, inputs)
        seconds = time.perf_counter() - started
        db.execute("INSERT INTO entry VALUES (?, ?)", (message, scan))
        sent = client.publish("fielddaemon/floor/result", message, qos=1)
        while not sent.is_published():
            client.loop()
        print(seconds, flush=True)

"""How `ctl` reaches the station: one line of JSON each way, over a Unix socket in state_dir."""

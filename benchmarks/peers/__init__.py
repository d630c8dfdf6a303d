"""Scripts that run in the peers' own environments, through `harness.run_peer`. They import nothing of ours."""

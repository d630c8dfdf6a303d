"""Where readings come from: instruments, their simulators and their files."""

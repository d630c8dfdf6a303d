"""One function for each command. It takes the context and the command, and returns the reply."""

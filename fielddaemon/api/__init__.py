"""The functions that `import fielddaemon` offers, and their results. The command line calls the same ones."""

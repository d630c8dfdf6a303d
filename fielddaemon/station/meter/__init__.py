"""The chlorophyll meter: whose reading it is, and whether the models still agree with it."""

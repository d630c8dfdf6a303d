"""Arrays in, a model file out, and back again."""

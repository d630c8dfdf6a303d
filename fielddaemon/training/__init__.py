"""The laptop's side: a user's table becomes training samples, and a training becomes a report."""

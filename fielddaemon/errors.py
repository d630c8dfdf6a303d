"""The application's one kind of expected failure."""


class UserError(Exception):
    """Something the user can put right. The message is one sentence with the cause and the remedy."""

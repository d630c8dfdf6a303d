"""The application's one kind of expected failure."""


class UserError(Exception):
    """Something the user can put right. The message is one sentence with the cause and the remedy."""


def missing_extra(error: ModuleNotFoundError, extra: str) -> UserError:
    return UserError(
        f"This command needs {error.name}, which is not installed: "
        f'run pip install ".[{extra}]" in the fielddaemon folder.'
    )

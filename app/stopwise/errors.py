"""Errors that a user can act on. Each has a stable code and says what to do."""


class StopwiseError(Exception):
    def __init__(self, code: str, detail: str) -> None:
        super().__init__(code, detail)
        self.code = code
        self.detail = detail

    def __str__(self) -> str:
        return self.detail

    def as_json(self) -> dict[str, str]:
        """For a worker to store, and the API to raise again."""
        family = next(kind for kind in type(self).__mro__ if kind.__module__ == __name__)
        return {"type": family.__name__, "code": self.code, "detail": self.detail}

    @staticmethod
    def from_json(stored: dict[str, str]) -> "StopwiseError":
        error: StopwiseError = globals()[stored["type"]](stored["code"], stored["detail"])
        return error


class InvalidInput(StopwiseError):
    """The request or file is wrong in itself."""


class TooLarge(InvalidInput):
    """The input is past a stated limit."""


class NotFound(StopwiseError):
    """Nothing has that name."""


class Conflict(StopwiseError):
    """The request is well formed but contradicts what is stored."""


class Unauthenticated(StopwiseError):
    """The token is missing or unknown."""


class Forbidden(StopwiseError):
    """The token may not do this."""


class Unavailable(StopwiseError):
    """A part of the service is down; the same request may work later."""

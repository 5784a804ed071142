"""What goes back to the user when something is wrong with their input: a refusal, or a notice."""

from dataclasses import dataclass


class Refusal(Exception):
    """A user's mistake. The message says what was found and what to do; the code is stable."""

    def __init__(self, code: str, message: str, column: str | None = None, row: int | None = None) -> None:
        super().__init__(code, message, column, row)
        self.code, self.message, self.column, self.row = code, message, column, row

    def __str__(self) -> str:
        return self.message


@dataclass(frozen=True)
class Notice:
    """Something worth knowing that does not stop the job."""

    code: str
    message: str
    column: str | None = None

"""What users are told when something is wrong with their input: a refusal, or a notice.

Messages name options as the command line does. `as_keywords` rewords them for Python and HTTP.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass, replace

# The words that can follow an option as its value. Any other word that follows one is part of the sentence.
CHOICES = "day-first|month-first|fast|standard|flag|refuse|missing|zero|none|paper|pooled"
_QUOTED = r'"[^"]*"'
_OPTION = re.compile(
    rf"{_QUOTED}|(?<![\w-])--(?P<name>[a-z]+(?:-[a-z]+)*)"
    rf"(?: (?:(?P<literal>{_QUOTED}|-?\d+(?:\.\d+)?\b)|(?P<choice>{CHOICES})\b))?"
)

# The commands call the Python API, and set this so that what it writes for them keeps its flags.
IN_COMMAND = ContextVar("in_command", default=False)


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


class GiveOrTakeError(Refusal, ValueError):
    """What the Python API raises for any bad input, option or bundle.

    `code` is stable between releases. `column` and `row` point at the cause where there is one.
    """

    def __str__(self) -> str:
        return as_keywords(self.message)


class GiveOrTakeWarning(UserWarning):
    """What the Python API warns with. `code` is stable between releases, and `column` may name the cause."""

    def __init__(self, code: str, message: str, column: str | None = None) -> None:
        super().__init__(code, message, column)
        self.code, self.message, self.column = code, message, column

    def __str__(self) -> str:
        return as_keywords(self.message)


def as_keywords(message: str, other_words: Mapping[str, str] | None = None) -> str:
    """The message with keywords in place of flags. Quoted text is the user's own, and stays as it is.

    `other_words` has what to say in place of an option that is no keyword.

    >>> as_keywords('"--x" is bad. Pass --on-error flag, or use --ignore.')
    '"--x" is bad. Pass on_error="flag", or use `ignore`.'
    """

    def keyword(match: re.Match[str]) -> str:
        if match["name"] is None:
            return match[0]
        name = match["name"].replace("-", "_")
        if other_words and name in other_words:
            return other_words[name]
        if match["choice"]:
            return f'{name}="{match["choice"]}"'
        return f"{name}={match['literal']}" if match["literal"] else f"`{name}`"

    return _OPTION.sub(keyword, message) if "--" in message else message


def for_caller(message: str) -> str:
    """The message in the words of whoever called the Python API: a command, or a user's own code."""
    return message if IN_COMMAND.get() else as_keywords(message)


def reworded(notices: Iterable[Notice], wording: Callable[[str], str] = for_caller) -> list[Notice]:
    return [replace(notice, message=wording(notice.message)) for notice in notices]

"""What workers must agree on, and a replacement for a killed worker must know. It lasts for one run."""

import fcntl
import json
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


class SharedState:
    def __init__(self, scratch: Path) -> None:
        self._file, self._copies = scratch / "state.json", scratch / "good"
        self._lock = scratch / "state.lock"
        self._copies.mkdir(exist_ok=True)

    def is_first_report(self, subject: str, state: str) -> bool:
        """True in the first worker to report this state, so that an event is logged and counted once."""
        with self._open() as states:
            before, states[subject] = states.get(subject), [state]
        return before != [state]

    def extend(self, subject: str, names: list[str]) -> list[str]:
        """Add the names that the list does not have, and return all of it, oldest first."""
        with self._open() as states:
            states[subject] = list(dict.fromkeys([*states.get(subject, []), *names]))
            return states[subject]

    def good_copy(self, name: str) -> Path:
        return self._copies / name

    def keep_copy(self, name: str, path: Path, unchanged: Callable[[], bool]) -> None:
        """`unchanged` says whether the file is still the one that was found to be good."""
        draft = self._lock.with_name(f"draft-{os.getpid()}")
        try:
            shutil.copyfile(path, draft)
            if unchanged():
                draft.replace(self.good_copy(name))
        finally:
            draft.unlink(missing_ok=True)

    @contextmanager
    def _open(self) -> Iterator[dict[str, list[str]]]:
        with self._lock.open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            before = self._file.read_text() if self._file.exists() else "{}"
            states = json.loads(before)
            yield states
            if (after := json.dumps(states)) != before:
                draft = self._file.with_suffix(".draft")
                with suppress(OSError):  # On a full disk each worker goes by what it knows itself.
                    draft.write_text(after)
                    draft.replace(self._file)

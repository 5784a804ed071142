"""What workers must agree on, and a replacement for a killed worker must know. It lasts for one run."""

import fcntl
import json
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path


class SharedState:
    def __init__(self, scratch: Path) -> None:
        self._notes, self._copies = scratch / "ledger.json", scratch / "good"
        self._lock = scratch / "ledger.lock"
        self._copies.mkdir(exist_ok=True)

    def is_news(self, subject: str, state: str) -> bool:
        """True in the first worker to report this state, so that an event is logged and counted once."""
        with self._open() as notes:
            before, notes[subject] = notes.get(subject), [state]
        return before != [state]

    def extend(self, subject: str, names: list[str]) -> list[str]:
        """Add the names that the list does not have, and return all of it, oldest first."""
        with self._open() as notes:
            notes[subject] = list(dict.fromkeys([*notes.get(subject, []), *names]))
            return notes[subject]

    def good_copy(self, name: str) -> Path:
        return self._copies / name

    def keep_copy(self, name: str, path: Path, unchanged: Callable[[], bool]) -> None:
        """`unchanged` says whether the file is still the one that was found to be good."""
        draft = Path(shutil.copyfile(path, self._lock.with_name(f"draft-{os.getpid()}")))
        if unchanged():
            draft.replace(self.good_copy(name))

    @contextmanager
    def _open(self) -> Iterator[dict[str, list[str]]]:
        with self._lock.open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            before = self._notes.read_text() if self._notes.exists() else "{}"
            notes = json.loads(before)
            yield notes
            if (after := json.dumps(notes)) != before:
                draft = self._notes.with_suffix(".draft")
                draft.write_text(after)
                draft.replace(self._notes)

"""The models that one worker serves, kept in step with their files."""

import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from giveortake.errors import Refusal
from giveortake.service.registry.loaded_model import LoadedModel
from giveortake.service.registry.shared_state import SharedState
from giveortake.service.settings import Settings
from giveortake.service.telemetry.logs import log, printable, trace
from giveortake.service.telemetry.metrics import RELOADS

SUFFIX = ".joblib"
KINDS = {"table": "predict", "forecast": "forecast"}
# Polling works on network and ConfigMap volumes, where change events do not.
POLL_SECONDS = 0.5


class Version(NamedTuple):
    """A file as it stood. The change time moves on every write, even one that restores the modified time."""

    path: Path
    stamp: tuple[int, int, int]

    @classmethod
    def of(cls, path: Path) -> "Version":
        status = path.stat()
        return cls(path, (status.st_ino, status.st_size, status.st_ctime_ns))


class Registry:
    """Requests read `models`, which is replaced whole: each one keeps the model that it began with."""

    def __init__(self, settings: Settings, scratch: Path) -> None:
        self.models: dict[str, LoadedModel] = {}
        self.settings, self._shared, self._started = settings, SharedState(scratch), scratch / "started"
        self._folders = {path for path in settings.paths if path.is_dir()}
        self._tried: dict[str, Version] = {}
        # By kind, the models that were at some time the only one. The first still loaded is the default.
        self._once_alone: dict[str, list[str]] = {kind: [] for kind in KINDS}

    def load(self) -> None:
        """Load every bundle. Only a server's first start can be refused."""
        first, found = not self._started.exists(), self._scan()
        if first:
            self._check_names(found)
        for name, version in found.items():
            problem = self._load(name, version)
            if problem and first and (version.path in self.settings.paths or name == self.settings.default):
                raise Refusal("cannot_start", problem)
            if problem:
                with suppress(Refusal):  # What the other workers still serve, if there is any.
                    self.models |= {name: LoadedModel.load(name, self._shared.good_copy(name))}
        self._remember_lone_models()
        self._started.touch()

    def watch(self) -> None:
        """Follow changes to the files, on a thread that lives as long as the process."""
        threading.Thread(target=self._poll, daemon=True).start()

    @property
    def ready(self) -> bool:
        default = self.settings.default
        return default in self.models if default else bool(self.models)

    def find(self, name: str | None, kind: str | None = None) -> LoadedModel:
        """The named model, or with no name the one that answers the short route of its kind."""
        models = self.models
        loaded = models.get(name) if name is not None else self.default(str(kind))
        if loaded is None:
            raise self._not_found(name, kind)
        if kind not in (None, actual := loaded.bundle.kind):
            route = f"/models/{loaded.name}/{KINDS[actual]}"
            message = f'"{loaded.name}" is a {actual} model. Ask it at {route}.'
            raise Refusal("wrong_kind", message)
        return loaded

    def default(self, kind: str) -> LoadedModel | None:
        models, chosen = self.models, self.settings.default
        if chosen and chosen not in models:
            return None  # Another model must never answer in place of the one that the operator chose.
        for name in (chosen, *self._once_alone[kind]):
            if name in models and models[name].bundle.kind == kind:
                return models[name]
        return None

    def _not_found(self, name: str | None, kind: str | None) -> Refusal:
        if not self.ready and name in (None, self.settings.default):
            return Refusal("not_ready", "The model is not loaded. Put its bundle where the service reads it.")
        if name is not None:
            return Refusal(
                "unknown_model", f'There is no model "{name:.80}". GET /models lists those loaded.'
            )
        if any(loaded.bundle.kind == kind for loaded in self.models.values()):
            route = f"/models/NAME/{KINDS[str(kind)]}"
            advice = "" if self.settings.default else ", or set GIVEORTAKE_DEFAULT on the server"
            return Refusal("unknown_model", f"There are several {kind} models. Use {route}{advice}.")
        return Refusal("unknown_model", f"No {kind} model is loaded. GET /models lists those that are.")

    def _files(self) -> list[Path]:
        files = []
        for path in dict.fromkeys(self.settings.paths):
            if path not in self._folders and not path.is_dir():
                files.append(path)
            elif path.exists():
                # Hidden names are what rsync, editors and atomic writes use for unfinished files.
                files += sorted(
                    p for p in path.iterdir() if p.suffix == SUFFIX and not p.name.startswith(".")
                )
        return files

    def _scan(self) -> dict[str, Version]:
        found: dict[str, Version] = {}
        for path in self._files():
            name = printable(path.stem)
            # Of two files with one name, the one that is already being served keeps it.
            if path.is_file() and (
                name not in found or (name in self._tried and self._tried[name].path == path)
            ):
                with suppress(FileNotFoundError):
                    found[name] = Version.of(path)
        return found

    def _check_names(self, found: dict[str, Version]) -> None:
        for path in self._files():
            if path.is_file() and not (other := found[printable(path.stem)].path).samefile(path):
                raise Refusal("cannot_start", f'{other} and {path} would both be "{path.stem}". Rename one.')
        if found and (default := self.settings.default) and default not in found:
            raise Refusal("cannot_start", f'--default is "{default}", but the models are {", ".join(found)}.')

    def _poll(self) -> None:
        before, failing = dict(self._tried), False
        while True:
            time.sleep(POLL_SECONDS)
            try:
                found = self._scan()
                self._refresh(before, found)
                before, failing = found, False
            except Exception as error:  # Such as a lost mount. What is loaded goes on serving.
                if not failing:
                    log("error", "watch_failed", message=printable(error), **trace(error))
                failing = True

    def _refresh(self, before: dict[str, Version], found: dict[str, Version]) -> None:
        """Act on what two scans in a row agree on, so that a copy under way is left alone."""
        for name, version in found.items():
            if version == before.get(name) and version != self._tried.get(name):
                self._load(name, version)
        for name in self._tried.keys() - found.keys() - before.keys():
            del self._tried[name]
            self.models = {other: loaded for other, loaded in self.models.items() if other != name}
            self._shared.good_copy(name).unlink(missing_ok=True)
            self._report(name, "removed", None)
        self._remember_lone_models()

    def _load(self, name: str, version: Version) -> str | None:
        """Serve this file in place of the name's model, or return why not."""
        self._tried[name] = version
        try:
            loaded = LoadedModel.load(name, version.path)
        except Exception as error:
            problem = str(error) if isinstance(error, Refusal) else f"{version.path} cannot answer: {error!r}"
            self._report(name, "failed", version, message=printable(problem))
            return problem
        self.models = self.models | {name: loaded}
        if self._report(name, "loaded", version, id=loaded.bundle.id):
            with suppress(OSError):
                self._shared.keep_copy(name, version.path, lambda: Version.of(version.path) == version)
        return None

    def _report(self, name: str, outcome: str, version: Version | None, **fields: str) -> bool:
        is_first = self._shared.is_first_report(f"model {name}", f"{outcome} {version}")
        if is_first:
            RELOADS.labels(name, outcome).inc()
            log("error" if outcome == "failed" else "info", f"model_{outcome}", model=name, **fields)
        return is_first

    def _remember_lone_models(self) -> None:
        for kind in KINDS:
            names = [name for name, loaded in self.models.items() if loaded.bundle.kind == kind]
            known = self._once_alone[kind] + (names if len(names) == 1 else [])
            self._once_alone[kind] = self._shared.extend(f"alone {kind}", known)

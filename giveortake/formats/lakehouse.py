"""Which files of a folder belong to its table. Lakehouse formats keep removed ones beside the others."""

import json
from pathlib import Path
from urllib.parse import unquote

from giveortake.errors import Refusal
from giveortake.formats.table import quote

# What each format keeps at the top of its folder.
_SIGNS = {"Delta Lake": "_delta_log", "Hudi": ".hoodie", "Iceberg": "metadata/*.metadata.json"}


def current_files(folder: Path) -> list[Path]:
    """`folder` may also be one partition of a table."""
    files = [path for path in folder.rglob("*") if path.is_file()]
    root = folder.resolve()
    while "=" in root.name:
        root = root.parent
    nested = [path.parent for path in folder.rglob("_delta_log") if path.parent != folder]
    for top in (root, *nested, *([root.parent] if root.name == "data" else [])):
        for name, sign in _SIGNS.items():
            if not any(top.glob(sign)):
                continue
            if name != "Delta Lake" or top != root or (live := _replay_delta_log(root)) is None:
                found = f"{quote(top, 200)} is a {name} table, whose removed rows cannot be told apart here."
                raise Refusal("unreadable", f"{found} Export its current version as plain Parquet.")
            return [path for path in files if path.resolve() in live]
    return files


def _replay_delta_log(root: Path) -> set[Path] | None:
    """The files of the latest version, or None if that takes more than adding and removing whole files."""
    commits = sorted((root / "_delta_log").glob("*.json"))
    commits = [commit for commit in commits if commit.stem.isdecimal()]
    if not commits or [int(commit.stem) for commit in commits] != list(range(len(commits))):
        return None
    live: set[str] = set()
    try:
        for commit in commits:
            for action in map(json.loads, filter(bytes.strip, commit.read_bytes().splitlines())):
                settings = action.get("metaData", {}).get("configuration") or {}
                renames_columns = settings.get("delta.columnMapping.mode", "none") != "none"
                if renames_columns or action.get("add", {}).get("deletionVector"):
                    return None
                if "add" in action:
                    live.add(unquote(action["add"]["path"]))
                elif "remove" in action:
                    live.discard(unquote(action["remove"]["path"]))
    except (ValueError, KeyError, TypeError, AttributeError):
        return None
    paths = {(root / name).resolve() for name in live}
    return paths if all(path.is_file() and path.is_relative_to(root) for path in paths) else None

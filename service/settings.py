"""What an operator decides: what to serve, where, to whom, and within which limits."""

from dataclasses import dataclass, field
from pathlib import Path

MEGABYTE = 1 << 20


@dataclass(frozen=True)
class Limits:
    """Sizes count a body after decompression. JSON is held in memory whole, so its limits are lower."""

    max_body_mb: int = 1024
    max_rows: int = 2_000_000
    max_json_mb: int = 32
    max_json_rows: int = 100_000
    stall_seconds: int = 15


@dataclass(frozen=True)
class StoreSettings:
    address: str = field(repr=False)  # a SQLite file, or a postgresql:// URL, which may hold a password
    keep_days: float = 90
    adapt: bool = True


@dataclass(frozen=True)
class Settings:
    paths: tuple[Path, ...]
    bind: str = "127.0.0.1:8000"
    workers: int | None = None
    default: str | None = None
    api_key: str | None = field(default=None, repr=False)
    no_auth: bool = False
    limits: Limits = Limits()
    store: StoreSettings | None = None

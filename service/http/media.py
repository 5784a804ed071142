"""Which format a request is in, and which one it wants back."""

from functools import lru_cache

from werkzeug.datastructures import MIMEAccept
from werkzeug.http import parse_accept_header

from giveortake.errors import Refusal
from giveortake.formats.registry import BY_MEDIA_TYPE
from giveortake.formats.table import quote

JSON, CSV = "application/json", "text/csv"
PARQUET, ARROW = "application/vnd.apache.parquet", "application/vnd.apache.arrow.stream"
# These are read and written a batch at a time. Any other is held whole, under the limits of JSON.
STREAMED = frozenset({CSV, "text/tab-separated-values", PARQUET, ARROW})
# Not a workbook or an Arrow file: a small one can expand past the limits before its rows can be counted.
READABLE = STREAMED | {JSON, "application/x-ndjson"}
# What curl and fetch send when they are given no type.
UNSTATED = frozenset({"", "application/x-www-form-urlencoded", "text/plain"})
CHOICES = f"{JSON}, {CSV}, {PARQUET} or {ARROW}"


@lru_cache(maxsize=64)
def body_type(content_type: str) -> str:
    media_type = content_type.partition(";")[0].strip().lower()
    if media_type in UNSTATED:
        return JSON
    if media_type not in READABLE:
        message = f"Cannot read {quote(media_type)}. Send the table itself as the body, as {CHOICES}."
        raise Refusal("unsupported_media_type", message)
    return media_type


@lru_cache(maxsize=64)
def answer_type(accept: str, usual: str) -> str:
    """`usual` wins unless the Accept header prefers another."""
    wanted = parse_accept_header(accept or "*/*", MIMEAccept)
    bare = MIMEAccept([(value.partition(";")[0], quality) for value, quality in wanted])
    if not (best := bare.best_match([usual, JSON, *BY_MEDIA_TYPE])):
        raise Refusal("not_acceptable", f"Cannot answer in {quote(accept)}. Accept {CHOICES}.")
    return best


@lru_cache(maxsize=64)
def takes_gzip(accept_encoding: str) -> bool:
    return parse_accept_header(accept_encoding)["gzip"] > 0

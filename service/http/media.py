"""Which format a request is in, and which one it wants back."""

import re
from functools import lru_cache

from werkzeug.datastructures import MIMEAccept
from werkzeug.http import parse_accept_header, parse_options_header

from giveortake.errors import Refusal
from giveortake.formats.registry import BY_MEDIA_TYPE, BY_SUFFIX
from giveortake.formats.table import quote

JSON, CSV = "application/json", "text/csv"
PARQUET, ARROW = "application/vnd.apache.parquet", "application/vnd.apache.arrow.stream"
JSON_TYPES = frozenset({JSON, *BY_SUFFIX[".jsonl"].media_types})
COLUMNAR = frozenset({PARQUET, ARROW})
# These are read and written a batch at a time. Any other is held whole, under the limits of JSON.
STREAMED = frozenset({CSV, "text/tab-separated-values", PARQUET, ARROW})
# Answers can be xlsx or Arrow files; request bodies cannot. A small one could expand past the limits before
# its rows were counted.
READABLE = STREAMED | JSON_TYPES
# What curl and fetch send when they are given no type.
UNSTATED = frozenset({"", "application/x-www-form-urlencoded", "text/plain"})
# How a message places a row of JSON, Parquet or Arrow. A text file's rows are placed by their lines.
ROW_UNIT = "the row at index"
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
def body_charset(content_type: str) -> str | None:
    return parse_options_header(content_type)[1].get("charset") or None


@lru_cache(maxsize=64)
def answer_type(accept: str, usual: str) -> str:
    """`usual` wins unless the Accept header prefers another."""
    # Java's HttpURLConnection writes "*; q=.2" for "*/*; q=0.2".
    wanted = parse_accept_header(re.sub(r"q=\.", "q=0.", accept) or "*/*", MIMEAccept)
    bare = ((value.partition(";")[0], quality) for value, quality in wanted)
    acceptable = MIMEAccept([("*/*" if value == "*" else value, quality) for value, quality in bare])
    if not (best := acceptable.best_match([usual, JSON, *BY_MEDIA_TYPE])):
        raise Refusal("not_acceptable", f"Cannot answer in {quote(accept)}. Accept {CHOICES}.")
    return best


def is_text(media_type: str) -> bool:
    return media_type in JSON_TYPES or media_type.startswith("text/")


@lru_cache(maxsize=64)
def takes_gzip(accept_encoding: str) -> bool:
    return parse_accept_header(accept_encoding)["gzip"] > 0

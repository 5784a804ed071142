"""Who may ask: whoever has the key or, on a server without one, programs on this machine."""

import hmac
import ipaddress
from functools import lru_cache
from urllib.parse import urlsplit
from wsgiref.types import WSGIEnvironment

from giveortake.errors import Refusal
from giveortake.service.settings import Settings


def has_key(environ: WSGIEnvironment, key: str) -> bool:
    scheme, _, given = environ.get("HTTP_AUTHORIZATION", "").partition(" ")
    return hmac.compare_digest(given.strip().encode("latin-1"), key.encode()) and scheme.lower() == "bearer"


def check_key(environ: WSGIEnvironment, key: str) -> None:
    if not has_key(environ, key):
        message = "The key is missing or wrong. Send the header Authorization: Bearer KEY."
        raise Refusal("unauthorized", message)


def check_local(environ: WSGIEnvironment, settings: Settings) -> None:
    """Any web page can make a browser call loopback, under the page's own host name or from its origin."""
    host, origin = environ.get("HTTP_HOST"), environ.get("HTTP_ORIGIN")
    if host and not _is_local(f"//{host}", settings.bind):
        header = "Host"
    elif origin and not _is_local(origin, settings.bind):
        header = "Origin"
    else:
        return
    raise Refusal(
        "foreign_host",
        f"The {header} header does not name this machine, and the server has no key. Use localhost, or start "
        "the server with GIVEORTAKE_API_KEY, or with GIVEORTAKE_NO_AUTH=1 if a proxy guards it.",
    )


@lru_cache(maxsize=64)
def _is_local(url: str, bind: str) -> bool:
    try:
        name = (urlsplit(url).hostname or "").removesuffix(".")
        if name in ("localhost", urlsplit(f"//{bind}").hostname) or name.endswith(".localhost"):
            return True
        return ipaddress.ip_address(name).is_loopback
    except ValueError:
        return False

"""Where the service listens, and the rule that only loopback may go without a key."""

import ipaddress
import socket

from giveortake.errors import Refusal

LAST_PORT = 65535


def resolve(bind: str, guarded: bool) -> tuple[socket.AddressFamily, tuple[str, int]]:
    """`guarded` says that there is a key, or that the operator has waived it."""
    host, _, port = bind.rpartition(":")
    if not host or not port.isdecimal() or int(port) > LAST_PORT:
        raise Refusal("bad_address", f'"{bind}" is not an address. Give HOST:PORT, such as 127.0.0.1:8000.')
    try:
        found = socket.getaddrinfo(host.strip("[]"), int(port), type=socket.SOCK_STREAM)
    except (OSError, UnicodeError) as error:
        raise Refusal("bad_address", f'The host in "{bind}" is unknown. Give an IP address.') from error
    # "localhost" names both families, and every client tries IPv4.
    family, *_, (ip, *_) = min(found)
    if not guarded and not ipaddress.ip_address(ip).is_loopback:
        raise Refusal(
            "no_key",
            f"{bind} can be reached from other machines, and no key is set. "
            "Set GIVEORTAKE_API_KEY, or pass --no-auth if something else guards the service.",
        )
    return family, (str(ip), int(port))


def listen(bind: str, guarded: bool) -> socket.socket:
    family, address = resolve(bind, guarded)
    try:
        return socket.create_server(address, family=family)
    except OSError as error:
        reason = str(error.strerror).partition(" (")[0]
        raise Refusal("bad_address", f"Cannot listen on {bind}: {reason}. Give another --bind.") from error


def url_of(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"

"""The image's health check, since a slim image has no curl: exit 0 when the local server is ready."""

import os
import sys
from http.client import HTTPConnection

from giveortake.service.settings import Settings

if __name__ == "__main__":
    address = os.environ.get("GIVEORTAKE_BIND", Settings.bind)
    connection = HTTPConnection(address.replace("0.0.0.0", "127.0.0.1").replace("[::]", "[::1]"), timeout=4)
    connection.request("GET", "/health/ready")
    sys.exit(connection.getresponse().status != 200)

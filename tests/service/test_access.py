import pytest

from giveortake.errors import Refusal
from giveortake.service.contract.openapi import contract
from giveortake.service.server.address import listen, resolve, url_of

OPERATIONS = [
    (method, path.format(name="penguins", version="1"), operation.get("security") == [])
    for path, item in contract()["paths"].items()
    for method, operation in item.items()
    if method != "parameters"
]


@pytest.mark.parametrize(
    ("method", "path", "public"), [*OPERATIONS, ("get", "/docs", True), ("get", "/openapi.yaml", True)]
)
def test_without_the_key_no_route_shows_a_model(guarded, table_bundle, method, path, public):
    response = guarded.request(method, path, {"Authorization": None})
    assert response.status_code == (200 if public else 401)
    assert public or response.headers["WWW-Authenticate"] == "Bearer"
    assert table_bundle.id not in response.text


@pytest.mark.parametrize(
    ("given", "status"),
    [
        ("Bearer open sesame", 200),
        ("bearer open sesame", 200),
        ("Bearer open sesam", 401),
        ("Bearer open sesame!", 401),
        ("Bearer öpen sesame", 401),
        ("Basic open sesame", 401),
        ("Bearer", 401),
    ],
)
def test_only_the_key_itself_admits(guarded, given, status):
    assert guarded.get("/models", headers={"Authorization": given}).status_code == status
    assert "sesam" not in guarded.log.read_text()


@pytest.mark.parametrize("bind", ["0.0.0.0:0", "[::]:0", "0:0"])
def test_only_loopback_goes_without_a_key(bind):
    with pytest.raises(Refusal, match="GIVEORTAKE_API_KEY"):
        resolve(bind, guarded=False)
    assert resolve(bind, guarded=True)[1][1] == 0


@pytest.mark.parametrize("bind", ["8000", ":8000", "127.0.0.1", "127.0.0.1:70000"])
def test_a_malformed_address_is_refused(bind):
    with pytest.raises(Refusal, match="HOST:PORT"):
        resolve(bind, guarded=True)


def test_a_port_in_use_is_refused():
    with listen("localhost:0", guarded=False) as first, pytest.raises(Refusal, match="already in use"):
        listen(url_of(first).removeprefix("http://"), guarded=False)

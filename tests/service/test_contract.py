import re
import subprocess
from pathlib import Path

from flask import Flask

from giveortake.commands.serve import command
from giveortake.service.app import BLUEPRINTS
from giveortake.service.contract.openapi import as_yaml, contract
from giveortake.service.problems import STATUSES

ROOT = Path(__file__).parents[2]


def routes():
    app = Flask(__name__, static_folder=None)
    for blueprint in BLUEPRINTS:
        app.register_blueprint(blueprint)
    return {
        (method.lower(), re.sub("<(.*?)>", r"{\1}", rule.rule))
        for rule in app.url_map.iter_rules()
        for method in rule.methods - {"HEAD", "OPTIONS"}
        if not rule.endpoint.startswith(("reference", "playground"))
    }


def test_the_committed_contract_is_the_generated_one():
    committed = (ROOT / "openapi.yaml").read_text()
    assert as_yaml(contract()) == committed, "Run: make openapi"


def test_the_contract_has_every_route():
    paths = contract()["paths"]
    assert {
        (method, path) for path, item in paths.items() for method in item.keys() - {"parameters"}
    } == routes()


def test_the_docs_have_every_route_code_and_option():
    api, deployment = ((ROOT / "docs" / name).read_text() for name in ("api.md", "deployment.md"))
    paths = {path.replace("/versions/{version}", "") for _, path in routes()}
    assert [name for name in (*paths, *STATUSES) if f"{name}`" not in api] == []
    assert [each.envvar for each in command.params if f"`{each.envvar}`" not in deployment] == []


def test_the_reference_page_takes_every_asset_from_this_server(server):
    page = server.get("/docs", allow_redirects=False)
    assets = re.findall('(?:src|href)="(.*?)"', page.text)
    assert page.status_code == 200 and assets
    assert all(asset.startswith("/docs/") and server.get(asset).ok for asset in assets)


def test_schemathesis_finds_no_crash_and_no_breach(server, executable, tmp_path, table_bundle):
    (tmp_path / "schemathesis.toml").write_text(
        f'[parameters]\n"path.name" = "penguins"\n"path.version" = "{table_bundle.id}"\n'
        '[[operations]]\ninclude-path-regex = "/(forecast|history)$"\n'
        'parameters = {"path.name" = "turnover"}\n'
    )
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    options = ["--checks", checks, "--phases", "examples,fuzzing", "--max-examples", "15", "--seed", "0"]
    command = [executable.with_name("schemathesis"), "run", f"{server.url}/openapi.yaml", *options]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout

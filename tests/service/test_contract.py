import re
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml
from flask import Flask
from playwright.sync_api import sync_playwright

from giveortake.commands.serve import command
from giveortake.service.app import BLUEPRINTS
from giveortake.service.contract.openapi import PARAMETER_EXAMPLES, as_yaml, contract
from giveortake.service.http.options import FORECAST, PREDICT
from giveortake.service.problems import STATUSES
from giveortake.service.settings import StoreSettings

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
    assert [name for name in PREDICT.fields | FORECAST.fields if f"`{name}`" not in api] == []
    assert [each.envvar for each in command.params if f"`{each.envvar}`" not in deployment] == []


def examples(document):
    """Each request that the reference offers, as (method, path, query, body)."""
    for path, item in document["paths"].items():
        for method in item.keys() - {"parameters"}:
            operation = item[method]
            body = operation.get("requestBody", {}).get("content", {}).get("application/json")
            given = {each["name"]: each for each in operation.get("parameters", ())}
            needed = {name: given[name]["examples"] for name in given.keys() & PARAMETER_EXAMPLES.keys()}
            for model in body["examples"] if body else needed.get("name", ()):
                values = {name: each[model]["value"] for name, each in needed.items()}
                yield (
                    method,
                    path.format(**values),
                    values.get("key") or {name: values[name] for name in values.keys() & {"candidate"}},
                    body and body["examples"][model]["value"],
                )


def test_every_example_in_the_reference_is_answered(
    make_app, table_bundle_path, forecast_bundle_path, tmp_path
):
    older = sorted((ROOT / "tests/models/format-1").glob("*.joblib"))
    store = StoreSettings(str(tmp_path / "store.db"))
    client = make_app(table_bundle_path, forecast_bundle_path, store=store).test_client()
    short = list(examples(yaml.safe_load(client.get("/openapi.yaml").text)))
    assert {"/predict", "/forecast", "/invocations"} <= {path for _, path, _, _ in short}
    for method, path, query, body in short:
        response = client.open(path, method=method, query_string=query, json=body)
        assert response.status_code == 200, (path, response.text)
    client = make_app(*older[:-1], default="drivers", store=store).test_client()
    document = yaml.safe_load(client.get("/openapi.yaml").text)
    named = {path: item for path, item in document["paths"].items() if "{name}" in path}
    for method, path, query, body in examples({"paths": named}):
        response = client.open(path, method=method, query_string=query, json=body)
        assert response.status_code == 200, (path, response.text)


def test_examples_need_the_key(make_app):
    client = make_app(api_key="sesame").test_client()
    assert client.get("/openapi.yaml", headers={"Authorization": "Bearer barley"}).text == as_yaml(contract())
    assert "Adelie" in client.get("/openapi.yaml", headers={"Authorization": "Bearer sesame"}).text


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_try_it_out_works_in_a_browser_once_authorized(guarded):
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(f"{guarded.url}/docs")
        page.get_by_role("button", name="Authorize", exact=True).click()
        page.get_by_label("auth-bearer-value").fill("open sesame")
        with page.expect_response("**/openapi.yaml"):
            page.get_by_role("button", name="Apply credentials").click()
        page.get_by_role("button", name="Close", exact=True).last.click()
        page.locator('[data-path="/models/{name}/predict"]').click()
        page.get_by_role("button", name="Try it out").click()
        with page.expect_response("**/models/penguins/predict*") as answered:
            page.get_by_role("button", name="Execute").click()
        assert answered.value.status == 200, answered.value.text()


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

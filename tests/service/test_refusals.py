import gzip
import json
from http.client import HTTPResponse

import pytest

CSV = {"Content-Type": "text/csv"}
GZIP = {"Content-Encoding": "gzip"}
HEADER = b"species,island,bill_length_mm,bill_depth_mm,flipper_length_mm,sex\n"
LINE = b"Adelie,Dream,39.1,18.7,181,male\n"
ROW = '{"species":"Adelie","island":"Dream","bill_length_mm":39.1,"bill_depth_mm":18.7,"flipper_length_mm":181,"sex":"male"}'  # noqa: E501


def rows(*texts, more=""):
    return f'{{"instances":[{",".join(texts)}]{more}}}'.encode()


def assert_problem(response, status, code=None):
    problem = response.json()
    assert response.headers["Content-Type"] == "application/problem+json"
    assert (response.status_code, problem["status"], problem["code"]) == (
        status,
        status,
        code or problem["code"],
    )
    return problem


def exchange(server, data, hang_up=False):
    with server.connect() as connection:
        connection.sendall(data)
        if hang_up:
            connection.shutdown(1)
        with HTTPResponse(connection) as response:
            response.begin()
            return response.status, json.loads(response.read())["code"]


@pytest.mark.parametrize(
    ("body", "status", "code"),
    [
        (b"", 422, "no_rows"),
        (rows(), 422, "no_rows"),
        (b'{"instances": [', 400, "bad_json"),
        (b"[1]", 400, "bad_json"),
        (HEADER + LINE, 400, "bad_json"),
        (b'{"instances": {}}', 422, "bad_request"),
        (b'{"instances": [], "columns": {}}', 422, "bad_request"),
        (b'{"columns": {"a": [1], "b": []}}', 422, "ragged_row"),
        (rows(ROW, "3"), 422, "bad_table"),
        (ROW.encode(), 422, "bad_option"),
        (rows(ROW.replace("{", '{"sex":"female",')), 400, "bad_json"),
        (rows(ROW.replace("male", "\\ud800")), 400, "bad_json"),
        (rows(ROW, more=',"levle":0.9'), 422, "bad_option"),
        (rows(ROW, more=',"level":NaN'), 422, "bad_option"),
        (rows(ROW, more=',"level":true'), 422, "bad_option"),
        (rows(ROW, more=',"quantiles":0.5'), 422, "bad_option"),
        (rows(ROW, more=',"on_error":"skip"'), 422, "bad_option"),
        (rows(ROW, more=',"methods":["magic"]'), 422, "unknown_method"),
        (rows(ROW, more=',"model_id":"00000000"'), 409, "model_changed"),
        (rows(ROW.replace("{", '{"lower":1,'), more=',"keep":["lower"]'), 422, "reserved_column"),
        (rows(ROW.replace("{", '{"intervals":1,'), more=',"keep":["intervals"]'), 422, "reserved_column"),
        (b'{"instances":' + b"[" * 33 + b"]" * 33 + b"}", 400, "too_deep"),
        (b"[" * 500_000, 400, "too_deep"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_a_bad_json_request_gets_a_problem_document(guarded, body, status, code):
    assert_problem(guarded.post("/predict", data=body), status, code)


def test_brackets_in_text_are_not_nesting(guarded):
    assert guarded.post("/predict", data=rows(ROW.replace("male", '\\"' + "[" * 5000))).status_code == 200


@pytest.mark.parametrize("value", ['"long"', "1e400", "Infinity", "[39.1]"])
def test_a_bad_value_is_placed_by_row_and_column(guarded, value):
    problem = assert_problem(guarded.post("/predict", data=rows(ROW, ROW.replace("39.1", value))), 422)
    assert (problem["row"], problem["column"]) == (1, "bill_length_mm")


def test_an_option_given_twice_must_agree(guarded):
    body = rows(ROW, more=',"level":0.8')
    assert guarded.post("/predict?level=0.8", data=body).ok
    assert_problem(guarded.post("/predict?level=0.9", data=body), 422, "bad_option")


def test_a_level_in_percent_draws_a_suggestion(guarded):
    assert "0.9" in assert_problem(guarded.post("/predict?level=90", data=rows(ROW)), 422)["detail"]


@pytest.mark.parametrize(
    ("method", "path", "headers", "status", "code"),
    [
        ("GET", "/predict", {}, 405, "method_not_allowed"),
        ("POST", "/nowhere", {}, 404, "not_found"),
        ("POST", "/models//predict", {}, 404, "not_found"),
        ("POST", "/models/other/predict", {}, 404, "unknown_model"),
        ("POST", "/forecast", {}, 404, "unknown_model"),
        ("POST", "/models/penguins/forecast", {}, 422, "wrong_kind"),
        ("POST", "/predict?model_id=", {}, 409, "model_changed"),
        ("POST", "/predict?level=0.8&level=0.9", {}, 422, "bad_option"),
        ("POST", "/predict", {"Content-Type": "image/png"}, 415, "unsupported_media_type"),
        ("POST", "/predict", {"Content-Type": "application/vnd.apache.parquet"}, 422, "unreadable"),
        ("POST", "/predict", {"Content-Type": "application/vnd.apache.arrow.stream"}, 422, "unreadable"),
        (
            "POST",
            "/predict",
            {"Content-Type": "application/vnd.apache.arrow.file"},
            415,
            "unsupported_media_type",
        ),
        ("POST", "/predict", {"Content-Encoding": "br"}, 415, "unsupported_media_type"),
        ("POST", "/predict", GZIP, 400, "malformed_body"),
        ("POST", "/predict", {"Accept": "text/html"}, 406, "not_acceptable"),
    ],
)
def test_a_misdirected_request_gets_a_problem_document(guarded, method, path, headers, status, code):
    assert_problem(guarded.request(method, path, headers, data=rows(ROW)), status, code)


def test_malformed_http_gets_a_problem_document(guarded):
    assert exchange(guarded, b"hello there\r\n\r\n") == (400, "malformed_request")


@pytest.mark.parametrize(
    ("headers", "body", "code"),
    [
        (CSV, HEADER + LINE * 1001, "too_many_rows"),
        (CSV | {"Accept": "application/json"}, HEADER + LINE * 101, "too_many_rows"),
        ({}, rows(*[ROW] * 101), "too_many_rows"),
        ({}, rows(*["{}"] * 5000), "too_many_rows"),
        ({}, rows(ROW) + b" " * 2**20, "body_too_large"),
        (CSV, HEADER + LINE * 500_000, "body_too_large"),
        (CSV | GZIP, gzip.compress(HEADER + b" " * 2**21), "body_too_large"),
    ],
    ids=range(7),
)
def test_a_request_past_a_limit_is_refused(guarded, headers, body, code):
    assert_problem(guarded.post("/predict", data=body, headers=headers), 413, code)


def test_a_request_at_a_limit_is_answered(guarded):
    assert guarded.post("/predict", data=HEADER + LINE * 1000, headers=CSV).text.count("\n") == 1001
    assert len(guarded.post("/predict", data=rows(*[ROW] * 100).ljust(2**20)).json()["predictions"]) == 100


def test_a_chunked_body_is_answered_whole_or_refused_never_cut_short(guarded):
    def chunked(padding):
        return guarded.post(
            "/predict", data=iter([HEADER, *[LINE[:-1] + padding + b"\n"] * 1000]), headers=CSV
        )

    assert chunked(b"").text.count("\n") == 1001
    assert_problem(chunked(b" " * 3000), 413, "body_too_large")


def test_a_cut_gzip_body_is_refused(guarded):
    body = gzip.compress(HEADER + LINE * 100)[:-4]
    assert_problem(guarded.post("/predict", data=body, headers=CSV | GZIP), 400, "malformed_body")


HEAD = b"POST /predict HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer open sesame\r\nContent-Type: text/csv\r\n"


@pytest.mark.parametrize(
    "framing", [b"Content-Length: 9999\r\n\r\n", b"Transfer-Encoding: chunked\r\n\r\nffff\r\n"]
)
def test_a_body_that_ends_early_is_refused(guarded, framing):
    assert exchange(guarded, HEAD + framing + HEADER + LINE, hang_up=True) == (400, "malformed_body")


def test_a_declared_size_past_the_limit_is_refused_before_the_upload(guarded):
    assert exchange(guarded, HEAD + b"Content-Length: 99999999999\r\n\r\n") == (413, "body_too_large")


def test_an_upload_is_invited_only_if_it_will_be_read(guarded):
    body = HEADER + LINE[:-1] + b" " * 300_000 + b"\n"
    for head, length, first_line in (
        (HEAD, 10**10, b"HTTP/1.1 413"),
        (HEAD.replace(b"sesame", b"barley"), len(body), b"HTTP/1.1 401"),
        (HEAD, len(body), b"HTTP/1.1 100"),
    ):
        with guarded.connect() as connection:
            connection.sendall(head + b"Expect: 100-continue\r\nContent-Length: %d\r\n\r\n" % length)
            assert connection.recv(100).startswith(first_line)
            if first_line.endswith(b"100"):
                connection.sendall(body)
                assert connection.recv(100).startswith(b"HTTP/1.1 200")


def test_a_stalled_upload_is_ended(guarded):
    assert exchange(guarded, HEAD + b"Content-Length: 9999\r\n\r\n" + HEADER) == (408, "stalled_upload")

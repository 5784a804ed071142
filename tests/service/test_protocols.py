import json

import numpy as np
import pytest
import tritonclient.http as triton
from tritonclient.utils import InferenceServerException, np_to_triton_dtype


@pytest.fixture
def rows(penguin):
    return [penguin, penguin | {"species": "Gentoo", "island": "Île", "flipper_length_mm": 220}]


@pytest.fixture
def columns(rows):
    return {name: [row[name] for row in rows] for name in rows[0]}


@pytest.fixture
def expected(server, columns):
    return server.post("/predict", json={"columns": columns, "level": 0.8, "quantiles": [0.1, 0.9]}).json()[
        "columns"
    ]


@pytest.fixture
def triton_client(server):
    with triton.InferenceServerClient(server.url.removeprefix("http://")) as connected:
        yield connected


def tensors(columns, shape=(-1,), **options):
    for name, values in columns.items():
        array = np.array(values, object if isinstance(values[0], str) else None).reshape(shape)
        yield triton.InferInput(name, list(array.shape), np_to_triton_dtype(array.dtype)).set_data_from_numpy(
            array, **options
        )


@pytest.mark.parametrize("form", [{}, {"shape": (-1, 1)}, {"binary_data": False}])
def test_tritonclient_gets_the_numbers_of_predict(triton_client, columns, expected, form):
    options = {"level": 0.8, "quantiles": "0.1,0.9", "keep": "island"}
    result = triton_client.infer(
        "penguins", list(tensors(columns, **form)), parameters=options, request_id="seven"
    )
    assert {name: result.as_numpy(name).tolist() for name in expected} == expected
    assert [text.decode() for text in result.as_numpy("island")] == columns["island"]
    assert result.get_response()["id"] == "seven"


def test_tritonclient_chooses_outputs_and_their_form(triton_client, columns, expected, table_bundle):
    outputs = [
        triton.InferRequestedOutput("cluster", binary_data=False),
        triton.InferRequestedOutput("estimate"),
    ]
    result = triton_client.infer(
        "penguins", list(tensors(columns)), table_bundle.id, outputs, request_compression_algorithm="gzip"
    )
    assert [(each["name"], "data" in each) for each in result.get_response()["outputs"]] == [
        ("cluster", True),
        ("estimate", False),
    ]
    assert result.as_numpy("estimate").tolist() == expected["estimate"]


@pytest.mark.parametrize("binary", [False, True])
def test_tritonclient_reads_flagged_rows_and_kept_numbers(triton_client, columns, binary):
    columns |= {"bill_depth_mm": ["18.7", "deep"], "id": [7, 8], "weight": [0.5, 2.0]}
    names = ("estimate", "cluster", "unfamiliar", "id", "weight", "error")
    result = triton_client.infer(
        "penguins",
        list(tensors(columns, binary_data=binary)),
        outputs=[triton.InferRequestedOutput(name, binary_data=binary) for name in names],
        parameters={"on_error": "flag", "keep": "id,weight"},
        request_compression_algorithm="deflate",
    )
    datatypes = [each["datatype"] for each in result.get_response()["outputs"]]
    assert datatypes == ["FP64", "INT64", "BOOL", "INT64", "FP64", "BYTES"]
    assert np.isnan(result.as_numpy("estimate")).tolist() == [False, True]
    assert result.as_numpy("cluster")[1] == -1
    assert [result.as_numpy(name).tolist() for name in ("id", "weight")] == [[7, 8], [0.5, 2.0]]


def test_tritonclient_reads_health_metadata_and_errors(triton_client, columns):
    assert (
        triton_client.is_server_live()
        and triton_client.is_server_ready()
        and triton_client.is_model_ready("penguins")
    )
    assert not triton_client.is_model_ready("other") and not triton_client.is_model_ready("penguins", "1")
    assert triton_client.get_server_metadata()["extensions"] == ["binary_tensor_data"]
    inputs = {
        each["name"]: each["datatype"] for each in triton_client.get_model_metadata("penguins")["inputs"]
    }
    assert inputs == {
        name: "BYTES" if isinstance(values[0], str) else "FP64" for name, values in columns.items()
    }
    with pytest.raises(InferenceServerException, match='"sex" is missing'):
        triton_client.infer("penguins", list(tensors(columns))[:-1])


@pytest.mark.parametrize(
    ("tensor", "binary", "message"),
    [
        ({"shape": [1, 2], "data": [1, 2]}, b"", "one named tensor for each feature"),
        ({"shape": [2], "data": [1]}, b"", "its shape says 2"),
        ({"shape": [1]}, b"", "needs a list"),
        ({"shape": [], "data": [1]}, b"", "inputs[0].shape"),
        ({"shape": [10**9], "data": [1]}, b"", "over the limit"),
        ({"shape": [1], "parameters": {"binary_data_size": 8}}, bytes(4), "more binary data"),
        ({"shape": [1], "parameters": {"binary_data_size": 7}}, bytes(7), "not a whole number"),
        ({"shape": [1], "parameters": {"binary_data_size": 8}}, bytes(9), "belong to no tensor"),
        (
            {"shape": [1], "datatype": "BYTES", "parameters": {"binary_data_size": 5}},
            b"\x09\0\0\0a",
            "UTF-8 strings",
        ),
    ],
)
def test_a_bad_tensor_is_refused(server, tensor, binary, message):
    head = json.dumps({"inputs": [{"name": "x", "datatype": "FP64", **tensor}]}).encode()
    length = {"Inference-Header-Content-Length": str(len(head))}
    response = server.post("/v2/models/penguins/infer", data=head + binary, headers=length)
    assert response.status_code in (413, 422)
    assert message in response.json()["error"]


def test_each_of_mlflows_forms_gets_the_numbers_of_predict(server, rows, columns, expected):
    split = {"columns": list(columns), "data": [list(row.values()) for row in rows], "index": [0, 1]}
    forms = [
        ("dataframe_split", split),
        ("dataframe_records", rows),
        ("instances", rows),
        ("inputs", columns),
    ]
    params = {"level": 0.8, "quantiles": [0.1, 0.9]}
    responses = [server.post("/invocations", json={form: data, "params": params}) for form, data in forms]
    csv = "\n".join(",".join(map(str, line)) for line in [split["columns"], *split["data"]]).encode()
    responses.append(
        server.post(
            "/invocations?level=0.8&quantiles=0.1,0.9", data=csv, headers={"Content-Type": "text/csv"}
        )
    )
    flat = [{name: values[row] for name, values in expected.items()} for row in range(2)]
    for response in responses:
        assert response.json() == {"predictions": flat}


def test_mlflows_probes_and_extra_keys_are_answered(client, rows):
    assert [client.get(path).status_code for path in ("/ping", "/health")] == [200, 200]
    assert client.get("/version").text == client.get("/v2").json["version"]
    plain = client.post("/invocations", json={"inputs": rows})
    assert client.post("/invocations", json={"inputs": rows, "client_request_id": "7"}).json == plain.json


@pytest.mark.parametrize(
    "body", [{}, {"inputs": [[1, 2]]}, {"inputs": 3}, {"dataframe_split": {"data": [[1]]}}]
)
def test_mlflow_rows_without_names_are_refused(server, body):
    assert server.post("/invocations", json=body).status_code == 422

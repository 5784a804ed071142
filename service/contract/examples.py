"""Request bodies that a given model answers, for "Try it out" in the API reference."""

from typing import Any

from giveortake.formats.table import as_list
from giveortake.models.bundle.file import Bundle
from giveortake.models.forecast.model import Forecaster
from giveortake.service.protocols.tensors import datatype_for

Body = dict[str, Any]


def question(bundle: Bundle) -> Body:
    """For /predict or /forecast."""
    example: Body = bundle.model.describe()["example"]
    return example


def labelled_rows(bundle: Bundle) -> Body:
    """The question's rows, with the model's own estimates in place of true values."""
    model = bundle.model
    columns = next(iter(model.answers(*model.example()))).columns
    estimates = [float(f"{estimate:.6g}") for estimate in as_list(columns["estimate"])]
    rows = question(bundle).get("instances")
    if rows is None:
        schema = bundle.model_as(Forecaster).schema
        names = (*schema.series, schema.time)
        cells = zip(*(as_list(columns[name]) for name in names), strict=True)
        rows = [dict(zip(names, row, strict=True)) for row in cells]
    return {"instances": [row | {model.target: value} for row, value in zip(rows, estimates, strict=False)]}


def series_key(bundle: Bundle) -> Body:
    return bundle.model_as(Forecaster).keys(1)[0]


def one_series(bundle: Bundle) -> Body:
    key = series_key(bundle)
    return {"series": [key]} if key else {}


def tensors(bundle: Bundle) -> Body:
    (row,) = question(bundle)["instances"]
    inputs = [
        {"name": name, "datatype": datatype_for(value), "shape": [1], "data": [value]}
        for name, value in row.items()
    ]
    return {"inputs": inputs}


def dataframe(bundle: Bundle) -> Body:
    return {"dataframe_records": question(bundle)["instances"]}

"""Rows with their true values in. /evaluate tests one model, and /compare tests another against it."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

from flask import Blueprint, Response
from msgspec import Struct

from giveortake.errors import Refusal
from giveortake.formats.table import Table
from giveortake.models.evaluation.results import (
    Evaluation,
    ForecastEvaluation,
    TableEvaluation,
    worded_fields,
)
from giveortake.service.contract.answers import (
    ComparisonAnswer,
    ForecastEvaluationAnswer,
    ModelLabel,
    TableEvaluationAnswer,
)
from giveortake.service.http.context import Call, registry
from giveortake.service.http.media import JSON
from giveortake.service.http.options import COMPARE, EVALUATE
from giveortake.service.http.replies import json_reply
from giveortake.service.http.request import ParsedRequest, respond
from giveortake.service.problems import in_http_words
from giveortake.service.registry.loaded_model import LoadedModel
from giveortake.service.registry.watcher import Registry

ANSWERS: dict[type[Evaluation], type[Struct]] = {
    TableEvaluation: TableEvaluationAnswer,
    ForecastEvaluation: ForecastEvaluationAnswer,
}

blueprint = Blueprint("evaluate", __name__)


@blueprint.post("/models/<name>/evaluate")
def evaluate_rows(name: str) -> Response:
    return respond(Call.to(name, None), EVALUATE, _evaluate, usual_type=JSON)


@blueprint.post("/models/<name>/compare")
def compare_models(name: str) -> Response:
    return respond(Call.to(name, None), COMPARE, partial(_compare, registry()), usual_type=JSON)


def _evaluate(call: Call, parsed: ParsedRequest) -> Response:
    # Its statistics load scipy, which answering never needs.
    from giveortake.models.evaluation.evaluate import evaluate

    bundle, query = call.loaded_model.bundle, parsed.options.query
    result = evaluate(bundle, _rows(parsed), query.level, query.by)
    if call.store is None:  # With one, the metrics are of the bounds that were served.
        # Rows of one group or series count as the fewer independent rows that they are worth.
        effect = result.design_effect
        call.loaded_model.meters.count_coverage(result.rows / effect, result.covered / effect, result.level)
    call.note(rows=result.rows, lost=result.lost)
    return json_reply(
        ANSWERS[type(result)](**worded_fields(result, in_http_words), model=call.loaded_model.label)
    )


def _compare(models: Registry, call: Call, parsed: ParsedRequest) -> Response:
    from giveortake.models.evaluation.comparison import compare_evaluated, on_equal_terms
    from giveortake.models.evaluation.evaluate import evaluate_rows

    if parsed.options.candidate is None:
        raise Refusal("bad_option", 'Name the new model in "candidate". GET /models lists those loaded.')
    old, new = call.loaded_model, models.find(parsed.options.candidate)
    old_bundle, new_bundle = on_equal_terms(old.bundle, new.bundle)

    def rows_for(loaded: LoadedModel) -> Table | Iterable[Table]:
        # Both models' answers are held, so each row counts twice.
        budget = replace(parsed.budget, features=loaded.features, row_cost=2)
        return _rows(replace(parsed, call=replace(call, loaded_model=loaded), budget=budget))

    before = evaluate_rows(old_bundle, rows_for(old), parsed.options.query.level)
    result = compare_evaluated(before, evaluate_rows(new_bundle, rows_for(new), before.result.level))
    call.note(rows=result.rows, worse=result.worse)
    labels = ModelLabel(**old.label), ModelLabel(**new.label)
    return json_reply(
        ComparisonAnswer(**worded_fields(result, in_http_words), model=labels[0], candidate=labels[1])
    )


def _rows(parsed: ParsedRequest) -> Table | Iterable[Table]:
    row_by_row = parsed.call.loaded_model.bundle.model.reads_row_by_row
    batches = parsed.batches(only_used=True) if row_by_row else ()
    # Series are read whole. So are rows that are few enough to hold, which leaves out a row of totals.
    return parsed.whole(only_used=True) if isinstance(batches, Sequence) else batches

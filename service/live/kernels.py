"""Loading the kernels that a server with a store needs, so that no request has to wait for one."""

from dataclasses import replace

import numpy as np

from giveortake.models.bundle.file import Bundle
from giveortake.models.correction.correction import Correction
from giveortake.models.correction.knots import TERMS
from giveortake.models.correction.serving import can_correct, limits_of, served_answers
from giveortake.models.forecast.model import Forecaster
from giveortake.models.forecast.series.leaps import take_out_leaps
from giveortake.service.store.keys import hash_labels
from giveortake.service.store.records import RECORD
from giveortake.service.store.tallies import sum_by


def load_kernels(bundle: Bundle) -> None:
    hash_labels([["label"]])
    sum_by(np.zeros(2, np.int64), 1, np.zeros(2, RECORD), np.zeros(2))
    if isinstance(bundle.model, Forecaster):
        take_out_leaps(np.zeros(1), np.arange(2), np.zeros(1, np.bool_))
    if can_correct(bundle.model):
        table, query = bundle.model.example()
        query = replace(query, thresholds=(0.0,), total=not bundle.model.reads_row_by_row)
        some = Correction((0.0,) * TERMS, widening=1.0, shift=0.0, outcomes=0)
        list(served_answers(bundle.model, table, query, some, limits_of(bundle)))

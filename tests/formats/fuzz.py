"""A fuzzing target for the parsers that we wrote: any bytes are read, or refused.

`test_fuzz.py` gives it a short seeded run. A long one, guided by coverage, needs atheris:

python tests/formats/fuzz.py -max_total_time=60 [FOLDER_OF_SAMPLES]
"""

import io
import sys
from contextlib import suppress

import numpy as np

from giveortake.errors import Refusal
from giveortake.formats import read_batches, read_table, write_tables
from giveortake.formats.table import Table
from giveortake.models.inputs.cells import Unreadable
from giveortake.models.inputs.labels import label_key
from giveortake.models.inputs.numbers import NumberRule
from giveortake.models.inputs.times import TimeRule
from giveortake.training.inputs.layouts import to_long_form
from giveortake.training.inputs.time_rules import infer_times
from giveortake.training.table.schema import infer_schema

PARSERS = (NumberRule(large=1.0).parse, NumberRule(",", ".,", "%").parse, TimeRule().parse, label_key)


def one_input(data):
    """Returns whether the bytes were read as a table."""
    for cell in data.decode(errors="ignore").split("\n")[:8]:
        for parse in PARSERS:
            with suppress(Unreadable):
                parse(cell)
    try:
        for batch in read_batches(data):
            assert {len(column) for column in batch.columns.values()} <= {len(batch)}
        table = read_table(data)
    except Refusal:
        return False
    for media_type in ("text/csv", "application/json"):
        write_tables([table], io.BytesIO(), media_type)
    names = list(table.columns)
    for name in names[:1]:
        with suppress(Refusal):
            infer_times(table, name, [])
    for times, wide in ((["when"], False), (["when"], True), (names[:1], True), (names[:2], False)):
        with suppress(Refusal):
            to_long_form(table, "the target", times or ["when"], (), wide, [])
    with suppress(Refusal):
        check_schema(Table({**table.columns, "the target": np.arange(len(table)) % 3}))
    return True


def check_schema(table):
    """What training read, the stored schema must read the same."""
    understood = infer_schema(table, target="the target")
    encoded = understood.schema.encode(table, on_error="flag")
    assert not encoded.errors
    np.testing.assert_array_equal(encoded.matrix, understood.features)
    understood.schema.encode(Table.from_records([understood.schema.example()]))


if __name__ == "__main__":
    import atheris

    import giveortake.formats.codecs.delimited
    import giveortake.formats.codecs.json_records  # noqa: F401

    atheris.instrument_all()
    atheris.Setup(sys.argv, one_input)
    atheris.Fuzz()

"""A fuzzing target for the parsers that we wrote: any bytes are read, or refused. Needs atheris.

python tests/formats/fuzz.py -max_total_time=60 [FOLDER_OF_SAMPLES]
"""

import io
import sys
from contextlib import suppress

import atheris
import numpy as np

with atheris.instrument_imports(include=["giveortake"]):
    from giveortake.errors import Refusal
    from giveortake.formats import (
        read_table,
        write_tables,
    )
    from giveortake.formats.codecs import (
        delimited,  # noqa: F401
        json_records,  # noqa: F401
    )
    from giveortake.formats.table import Table
    from giveortake.models.inputs.cells import Unreadable
    from giveortake.models.inputs.labels import label_key
    from giveortake.models.inputs.numbers import NumberRule
    from giveortake.models.inputs.times import TimeRule
    from giveortake.training.inputs.rules import infer_times
    from giveortake.training.table.schema import infer_schema

PARSERS = (NumberRule(large=1.0).parse, NumberRule(",", ".,", "%").parse, TimeRule().parse, label_key)


def one_input(data):
    for cell in data.decode(errors="ignore").split("\n")[:8]:
        for parse in PARSERS:
            with suppress(Unreadable):
                parse(cell)
    with suppress(Refusal):
        table = read_table(data)
        for media_type in ("text/csv", "application/json"):
            write_tables([table], io.BytesIO(), media_type)
        for name in list(table.columns)[:1]:
            with suppress(Refusal):
                infer_times(table, name, [])
        table = Table({**table.columns, "the target": np.arange(len(table)) % 3})
        understood = infer_schema(table, target="the target")
        encoded = understood.schema.encode(table, on_error="flag")
        assert not encoded.errors
        np.testing.assert_array_equal(encoded.matrix, understood.features)
        understood.schema.encode(Table.from_records([understood.schema.example()]))


if __name__ == "__main__":
    atheris.Setup(sys.argv, one_input)
    atheris.Fuzz()

import json

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from giveortake.errors import Refusal
from giveortake.formats.table import as_list
from giveortake.service.http import documents
from giveortake.service.http.documents import MAX_DEPTH, read_document

TEXT = st.text('[{"\\:}] aé', max_size=50)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=8,
)


def depth(value):
    items = value.values() if isinstance(value, dict) else value
    return 1 + max(map(depth, items), default=0) if isinstance(value, dict | list) else 0


@settings(derandomize=True, deadline=None, database=None)
@given(st.dictionaries(TEXT, VALUES, max_size=3), st.integers(0, MAX_DEPTH), st.sampled_from([None, 1]))
@example({"a": "[" * 99 + "\\"}, MAX_DEPTH - 1, None)
@example({}, MAX_DEPTH, None)
def test_a_document_reads_as_the_standard_library_reads_it(document, wrappings, indent):
    for _ in range(wrappings):
        document = {"rows": document}
    data = json.dumps(document, indent=indent).encode()
    if depth(document) <= MAX_DEPTH:
        assert read_document(data, 1000) == document
    else:
        with pytest.raises(Refusal, match="nested"):
            read_document(data, 1000)


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.dictionaries(TEXT, VALUES | st.just("},"), max_size=3), max_size=8), st.integers(1, 40))
def test_reading_in_pieces_changes_nothing(records, piece_bytes):
    document = {"instances": records, "columns": {"a": records}}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(documents, "PIECE_BYTES", piece_bytes)
        assert read_document(json.dumps(document).encode(), 1000) == document


CELLS = {
    "whole": st.integers(-9, 9),
    "long": st.integers(-(2**65), 2**65),
    "fraction": st.floats(allow_nan=False, allow_infinity=False),
    "gap": st.none(),
    "other": VALUES,
}
COLUMNS = st.sets(st.sampled_from(list(CELLS)), min_size=1, max_size=3).flatmap(
    lambda kinds: st.lists(st.one_of(CELLS[kind] for kind in sorted(kinds)), max_size=5)
)


@settings(derandomize=True, deadline=None, database=None, max_examples=300)
@given(COLUMNS)
@example([0.5, 2**53 + 1])
@example([None, 0.5, 2**53 + 1])
@example([None, 2**63])
@example([[1, 2], []])
@example([1, True])
@example([None, True])
def test_a_column_read_as_an_array_keeps_its_values(cells):
    with pytest.MonkeyPatch.context() as patch:
        for name, value in {"PIECE_BYTES": 1, "LARGE_BYTES": 1, "ARRAY_BYTES": range(10_000)}.items():
            patch.setattr(documents, name, value)
        read = as_list(read_document(json.dumps({"columns": {"a": cells}}).encode(), 1000)["columns"]["a"])
    assert read == cells
    if not any(type(cell) is float for cell in cells):
        assert list(map(type, read)) == list(map(type, cells))


@pytest.mark.parametrize(
    "body",
    [
        b'{"columns": {"a": [%b1], "a": [2]}}',
        b'{"columns": {"a": [%b]}}',
        b'{"columns": {"a": [%b01]}}',
        b'{"columns": {"a": [%b1}}',
        b'{"columns": {"a": [%b1]]}}',
        b'{"instances": [{"a": [%b1]},]}',
    ],
)
def test_a_long_list_is_refused_as_a_short_one_is(body):
    for count in (1, 20_000):
        with pytest.raises(Refusal, match="Cannot read the JSON"):
            read_document(body % (b"1," * count), 100_000)


def test_too_many_texts_are_refused_unread_but_keys_do_not_count():
    with pytest.raises(Refusal, match="3,000,000 text values"):
        read_document(b'{"columns": {"a": [%b""]}}' % (b'"ab",' * 3_000_000), 100_000)
    record = b"{%b}" % b",".join(b'"%d":1' % key for key in range(40))
    assert (
        len(read_document(b'{"instances": [%b]}' % b",".join([record] * 80_000), 100_000)["instances"])
        == 80_000
    )

"""A short seeded run of the fuzzing target, on damaged copies of files that are read."""

import random

import pytest

from tests.formats.fuzz import one_input

SAMPLES = {
    "csv": b'# Prices, by day\nday,size,city\n01/02/2024,"1,200.5",Lyon\n25/02/2024,7%,"K\xc3\xb6ln"\n,,\n'
    b"26/02/2024,***,Graz\nSource: the ledger\n",
    "semicolons": b"year;month;took;y\r\n;;h;EUR\r\n2019;Jan;2 days 03:10:00;1,5\r\n2019;Feb;1:30;2.000,5\r\n"
    b"2020;Mar;P1D;3 p\r\n2020;Apr;0:05\r\n",
    "aligned": b"Station 7\n  yyyy  mm   tmax\n  1948   1    8.9\n  1948   2    ---\n  1948   3   14.2*\n",
    "wide": b"year\tJan\tFeb\t2019-20\t2020-21\t2021Q1\n2019\t1\t2\t3\t4\t5\n2020\t\t6\t7\t8\t:\n",
    "json": b'[{"a": 1.5, "b": "x", "t": "2024-01-01T10:00+02:00"}, {"a": null, "b": true, "t": 20240102}]',
    "json lines": b'{"a": 1, "b": "12%"}\n{"a": "2", "b": 0.1}\n{"a": 3e3}\n',
}
PIECES = [
    *(bytes([byte]) for byte in b',;\t|"\n\r #%-+.:/019e\xff\0'),
    b"  ",
    b"\n\n",
    b"99999",
    b"\xe2\x88\x92",
]


def damaged(rng, sample):
    data = bytearray(sample)
    for _ in range(rng.randint(1, 4)):
        at, source = rng.randrange(len(data) + 1), rng.randrange(len(sample))
        piece = rng.choice([b"", rng.choice(PIECES), rng.choice(PIECES), sample[source : source + 12]])
        data[at : at + rng.choice([0, 0, 1, 1, 9])] = piece
    return bytes(data)


@pytest.mark.parametrize("kind", SAMPLES)
def test_damaged_file_is_read_or_refused(kind):
    rng, read = random.Random(0), 0
    for _ in range(50):
        data = damaged(rng, SAMPLES[kind])
        try:
            read += one_input(data)
        except Exception as error:
            error.add_note(f"The input was {data!r}")
            raise
    assert 0 < read < 50

"""Encodings, archives, and text that a spreadsheet would run."""

import csv
import errno
import io
import zipfile
from pathlib import Path

import polars as pl
import pytest

from giveortake.errors import Refusal
from giveortake.formats import read_table, write_tables
from giveortake.formats.registry import BY_SUFFIX
from giveortake.formats.sniffing import text
from giveortake.formats.table import Table, as_list


def cities(*names):
    return "city;y\n" + "".join(f"{name};{number}\n" for number, name in enumerate(names * 3))


@pytest.mark.parametrize(
    ("names", "encoding"),
    [
        (("Łódź", "Poznań"), "iso8859-2"),
        (("Plzeň", "Žatec"), "cp1250"),
        (("Москва", "Казань"), "cp1251"),
        (("Coruña", "Tromsø"), "cp1252"),
        (("Αθήνα", "Πάτρα"), "cp1253"),
        (("Eskişehir", "İzmir"), "cp1254"),
        (("東京都", "北海道"), "cp932"),
        (("上海市", "广东省"), "gb18030"),
        (("경기도", "서울"), "cp949"),
    ],
)
def test_legacy_encoding_is_guessed_and_named_with_a_sample(names, encoding):
    table = read_table(cities(*names).encode(encoding))
    assert as_list(table.columns["city"]) == list(names * 3)
    (notice,) = table.notices
    assert f'in {encoding}, which gives "{names[0]}"' in notice.message


@pytest.mark.parametrize("encoding", ["shift_jis", "gbk", "utf-16-le", "utf-8-sig"])
def test_stated_encoding_is_used_without_a_word(encoding):
    table = read_table(cities("北京").encode(encoding), encoding=encoding.removesuffix("-sig"))
    assert (table.cell("city", 0), table.notices) == ("北京", [])


@pytest.mark.parametrize(
    ("encoding", "message"), [("utf-8", "is not in utf-8"), ("zlib", "not a known"), ("x\0", "not a known")]
)
def test_wrong_encoding_is_refused(encoding, message):
    with pytest.raises(Refusal, match=message):
        read_table(cities("Köln").encode("cp1252"), encoding=encoding)


@pytest.mark.parametrize("block", range(20, 27))
def test_utf8_is_read_wherever_a_block_ends(monkeypatch, block):
    monkeypatch.setattr(text, "BLOCK_BYTES", block)
    assert read_table(cities("Lyon", "Gera", "Köln").encode()).cell("city", 8) == "Köln"


def zipped(**files):
    sink = io.BytesIO()
    with zipfile.ZipFile(sink, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("__MACOSX/._data", "")
        for name, content in files.items():
            archive.writestr(name, content)
    return sink.getvalue()


def test_zip_of_one_file_is_read_and_of_several_needs_a_name():
    assert read_table(zipped(data="a,b\n1,2\n")).cell("b", 0) == "2"
    both = zipped(data="a,b\n1,2\n", notes="Read me")
    with pytest.raises(Refusal, match=r'holds "data", "notes".* with --sheet'):
        read_table(both)
    assert read_table(both, sheet="data").cell("b", 0) == "2"


RUN = ["=1+1", "+1+1", "-2+3", "@A1", " =A1", "\t=A1", "\r=A1", "-A1", "\uff1d1+1", "-1e5*A1"]
SAFE = ["-5", "+5", "-1,234.5", "-1 234,5 €", "-1.5e-3", "-$5", "-12%", "-", "a=b", "007", "'=1"]


@pytest.mark.parametrize("suffix", [".csv", ".tsv"])
@pytest.mark.parametrize("dtype", [pl.String, pl.Categorical])
@pytest.mark.parametrize("raw", [False, True])
def test_formulas_are_escaped_and_numbers_never(suffix, dtype, raw):
    table = Table({"=name": pl.Series(RUN + SAFE, dtype=dtype), "n": [-1.5] * len(RUN + SAFE)})
    write_tables([table], sink := io.BytesIO(), BY_SUFFIX[suffix].media_type, raw_text=raw)
    lines = io.StringIO(sink.getvalue().decode(), newline="")
    texts, numbers = zip(*csv.reader(lines, delimiter="," if suffix == ".csv" else "\t"), strict=True)
    assert list(texts) == [cell if raw else f"'{cell}" for cell in ["=name", *RUN]] + SAFE
    assert set(numbers[1:]) == {"-1.5"}


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("suffix", [".csv", ".parquet", ".arrow", ".arrows", ".xlsx", ".json"])
def test_full_disk_is_reported_as_one(suffix):
    with Path("/dev/full").open("wb", buffering=0) as full, pytest.raises(OSError) as raised:
        write_tables([Table({"a": [1, 2]})] * 2, full, BY_SUFFIX[suffix].media_type)
    assert raised.value.errno == errno.ENOSPC

import hashlib
import os
import pickle
import subprocess
import sys
from dataclasses import dataclass
from typing import Any

import joblib
import numpy as np
import pytest

from giveortake.errors import Refusal
from giveortake.models.bundle import file as bundles
from giveortake.models.bundle.file import BLANK, FORMAT, Bundle, load, save
from giveortake.models.bundle.migrations import STEPS
from giveortake.models.bundle.stored import stored


@stored("toy")
@dataclass(frozen=True)
class Toy:
    parts: Any
    kind, verb = "toy", "play"


@pytest.fixture(autouse=True)
def toy_is_a_kind(monkeypatch):
    monkeypatch.setitem(bundles.HOMES, "toy", Toy.__module__)


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "toy.joblib"
    save(Bundle(Toy((np.arange(3.0), Toy("inner"))), {"seed": np.int64(7)}, {"coverage": 0.9}, "0ld"), path)
    return path


class Call:
    def __init__(self, function, *arguments):
        self.call = function, arguments

    def __reduce__(self):
        return self.call


def forge(path, model):
    """A file with a true header and checksum around anything at all."""
    header = {"product": "giveortake", "format": FORMAT, "checksum": BLANK, "kind": "toy"}
    data = pickle.dumps(header | {"parent": None, "settings": {}, "evaluation": {}, "model": model}, 5)
    path.write_bytes(data.replace(BLANK.encode(), hashlib.sha256(data).hexdigest().encode(), 1))


def refusal(path, kind=None):
    with pytest.raises(Refusal) as caught:
        load(path, kind)
    assert str(path) in str(caught.value)
    return caught.value


def test_a_bundle_comes_back_as_it_was_saved(path):
    bundle = load(path)
    assert (bundle.settings, bundle.evaluation, bundle.parent) == ({"seed": 7}, {"coverage": 0.9}, "0ld")
    assert bundle.model.parts[0].tolist() == [0, 1, 2]
    assert bundle.model.parts[1] == Toy("inner")


@pytest.mark.parametrize(
    "array",
    [
        np.arange(6, dtype=np.float32).reshape(2, 3).T,
        np.arange(9, dtype=">i4")[::2],
        np.array([True, False]),
        np.array([np.nan, np.inf]),
        np.zeros((0, 4), np.uint8),
        np.array(2.5),
    ],
)
def test_arrays_come_back_in_the_layout_that_kernels_are_compiled_for(path, array):
    save(Bundle(Toy(array), {}, {}), path)
    for loaded in load(path).model.parts, joblib.load(path)["model"]["parts"]:
        np.testing.assert_array_equal(loaded, array.astype(array.dtype.newbyteorder("=")), strict=True)
        assert loaded.flags.writeable and loaded.flags.c_contiguous and loaded.flags.aligned


def test_joblib_opens_a_bundle_without_our_code(path):
    script = "import joblib, sys; print(joblib.load(sys.argv[1])['model']['parts'], 'models' in sys.modules)"
    shown = subprocess.check_output([sys.executable, "-c", script, path], cwd=path.parent, text=True)
    assert shown == "(array([0., 1., 2.]), {'__kind__': 'toy', 'parts': 'inner'}) False\n"


def test_the_id_follows_the_contents_alone(path):
    shared = [np.ones(2), "name"]
    bundle = Bundle(Toy([shared, shared]), {}, {})
    save(bundle, path)
    assert bundle.id == load(path).id == Bundle(Toy([shared, [np.ones(2), "NAME".lower()]]), {}, {}).id
    assert bundle.id != Bundle(Toy([shared, [np.zeros(2), "name"]]), {}, {}).id


@pytest.mark.parametrize("value", [np.array([None]), np.array(["a"]), {1}, print, {"__kind__": "toy"}])
def test_only_plain_data_is_saved_and_a_failed_save_keeps_the_old_file(path, value):
    before = path.read_bytes()
    with pytest.raises(TypeError, match="plain data"):
        save(Bundle(Toy(value), {}, {}), path)
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


def test_every_truncation_is_refused(path):
    data = path.read_bytes()
    for length in range(len(data)):
        path.write_bytes(data[:length])
        assert "cut short" in str(refusal(path))


def test_every_altered_byte_is_refused(path):
    data = path.read_bytes()
    for place in range(len(data)):
        path.write_bytes(data[:place] + bytes([data[place] ^ 0x21]) + data[place + 1 :])
        assert refusal(path).code in ("damaged_bundle", "not_a_bundle", "newer_bundle")


def test_a_bundle_edited_through_joblib_is_refused_as_altered(path):
    joblib.dump(joblib.load(path) | {"evaluation": {"coverage": 1.0}}, path)
    assert refusal(path).code == "damaged_bundle"


def test_a_newer_format_asks_for_an_upgrade(path):
    joblib.dump(joblib.load(path) | {"format": FORMAT + 1}, path)
    assert f"format {FORMAT + 1}, and this release reads up to format {FORMAT}. Upgrade" in str(refusal(path))


@pytest.mark.parametrize("in_array", [False, True])
@pytest.mark.parametrize("forged", [False, True])
def test_a_pickle_that_would_run_code_is_refused_unrun(path, in_array, forged):
    marker = path.parent / "ran"
    payload = Call(os.mkdir, str(marker))
    payload = np.array([payload], dtype=object) if in_array else payload
    forge(path, payload) if forged else joblib.dump(payload, path)
    assert refusal(path).code == ("invalid_bundle" if forged else "not_a_bundle")
    assert not marker.exists()
    joblib.load(path)
    assert marker.exists()


def nested_twice(depth):
    return [nested_twice(depth - 1)] * 2 if depth else 0


@pytest.mark.parametrize(
    "parts",
    [
        Call(np.ndarray, (1,), "O", bytearray(8)),
        Call(np.ndarray, (1,), [("field", "O")], bytearray(8)),
        Call(np.ndarray, (10**9,), "<f8", bytearray(8)),
        {"__kind__": "unheard of"},
        {"__kind__": "toy", "surplus": 1},
        nested_twice(60),
    ],
    ids=["pointers", "pointer field", "short array", "unknown kind", "unknown field", "expanding"],
)
def test_a_true_checksum_excuses_nothing(path, parts):
    forge(path, {"__kind__": "toy", "parts": [1]})
    assert load(path).model == Toy([1])
    forge(path, {"__kind__": "toy", "parts": parts})
    assert refusal(path).code == "invalid_bundle"


def test_a_wrong_path_or_kind_says_so(path):
    assert "No such file" in str(refusal(path.parent / "absent.joblib"))
    assert "Is a directory" in str(refusal(path.parent))
    assert "this needs a forecast model" in str(refusal(path, "forecast"))
    path.write_text("species,mass\nAdelie,3750\n")
    assert refusal(path).code == "not_a_bundle"


def test_an_older_format_is_migrated_as_it_loads(path, monkeypatch):
    monkeypatch.setattr(bundles, "FORMAT", 1)
    save(Bundle(Toy(Toy(2)), {"factor": 10}, {}), path)
    monkeypatch.setattr(bundles, "FORMAT", FORMAT)

    def scale(part, bundle):
        if part["parts"] == 2:
            part["parts"] *= bundle["settings"]["factor"]

    monkeypatch.setitem(STEPS[1], "toy", scale)
    assert load(path).model == Toy(Toy(20))
    assert load(path).format == 1

import pytest

from giveortake import train
from giveortake.errors import Refusal
from giveortake.models.bundle.file import load


def test_training_says_what_it_understood_and_how_each_method_did(giveortake, penguins_csv, tmp_path):
    done = giveortake("train", penguins_csv, "--target", "body_mass_g", "--effort", "fast", cwd=tmp_path)
    bundle = load(tmp_path / "model.joblib")
    assert "Adelie, Chinstrap, Gentoo" in done.stderr
    assert "Dropped 2 of 344 rows" in done.stderr
    assert "never negative" in done.stderr
    assert f"{bundle.model.recommended} *" in done.stdout
    for name, method in bundle.evaluation["methods"].items():
        line = next(line for line in done.stdout.splitlines() if line.startswith(name))
        assert f"{method['coverage']:.1%}" in line


def test_the_table_is_never_overwritten(giveortake, tmp_path):
    table = tmp_path / "table.csv"
    table.write_text("x,y\n1,2\n")
    assert "also an input" in giveortake("train", table, "--target", "y", "-o", table, status=2).stderr
    assert table.read_text() == "x,y\n1,2\n"


@pytest.mark.parametrize(
    ("keyword", "name"),
    [("output", "other.csv"), ("output", "notes"), ("report", "other.csv"), ("report", "notes")],
)
def test_an_unrelated_file_is_never_replaced(penguins_csv, tmp_path, keyword, name):
    (tmp_path / name).write_text("x,y\n1,2\n")
    with pytest.raises(Refusal, match="with the ending"):
        train(penguins_csv, target="body_mass_g", **{keyword: tmp_path / name})
    assert (tmp_path / name).read_text() == "x,y\n1,2\n"

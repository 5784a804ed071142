import pytest

from giveortake.errors import Refusal
from giveortake.formats.atomic import atomic, check_output


@pytest.mark.parametrize("failure", [KeyboardInterrupt, OSError])
def test_failed_write_leaves_the_old_file_and_nothing_else(tmp_path, failure):
    path = tmp_path / "out.csv"
    path.write_text("old")
    with pytest.raises(failure), atomic(path) as file:
        file.write(b"half")
        raise failure
    assert [(each, each.read_text()) for each in tmp_path.iterdir()] == [(path, "old")]


def test_private_file_stays_private_and_a_link_stays_a_link(tmp_path):
    path, link = tmp_path / "out.csv", tmp_path / "link.csv"
    path.touch(0o600)
    link.symlink_to(path)
    with atomic(link) as file:
        file.write(b"new")
    assert (path.read_text(), path.stat().st_mode & 0o777, link.is_symlink()) == ("new", 0o600, True)


def test_input_is_never_an_output_under_any_name(tmp_path):
    data = tmp_path / "data.csv"
    data.touch()
    (tmp_path / "soft.csv").symlink_to(data)
    (tmp_path / "hard.csv").hardlink_to(data)
    for name in ("data.csv", "soft.csv", "hard.csv"):
        with pytest.raises(Refusal, match="is also an input"):
            check_output(tmp_path / name, data)
    with pytest.raises(Refusal, match="inside the input folder"):
        check_output(tmp_path / "new.parquet", tmp_path)
    with pytest.raises(Refusal, match="its folder does not exist"):
        check_output(tmp_path / "nowhere" / "out.csv")

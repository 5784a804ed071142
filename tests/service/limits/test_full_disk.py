"""A real server whose temporary folder is a small file system of its own, which the test fills."""

import pytest

from tests.service.conftest import running
from tests.service.small_disk import fill, with_small_disk


@pytest.fixture
def cramped(executable, tmp_path, table_bundle_path):
    folder = tmp_path / "small"
    wrapper = with_small_disk(executable, folder)
    with running(wrapper, tmp_path, table_bundle_path, env={"TMPDIR": str(folder)}) as server:
        fill(server, folder)
        yield server


def test_service_goes_on_with_a_full_temporary_folder(cramped, penguin, penguins_csv):
    csv = {"Content-Type": "text/csv"}
    table = csv | {"Accept": "application/vnd.apache.parquet"}
    header, _, lines = penguins_csv.read_bytes().partition(b"\n")

    def check_small_requests():
        for path in ("/health/live", "/health/ready", "/metrics", "/models", "/v2", "/ping", "/version"):
            assert cramped.get(path).status_code == 200
        assert cramped.post("/predict", json={"instances": [penguin]}).status_code == 200
        assert cramped.post("/predict", data=header + b"\n" + lines, headers=table).status_code == 200

    (worker,) = cramped.workers()
    check_small_requests()
    for copies in (200, 800):  # The answer needs the disk, and then the body too.
        large = cramped.post("/predict", data=header + b"\n" + lines * copies, headers=csv)
        assert (large.status_code, large.json()["code"]) == (507, "no_space")
    assert cramped.workers() == [worker]
    worker.kill()
    cramped.until(lambda: cramped.workers() not in ([], [worker]))
    check_small_requests()
    assert cramped.metric("giveortake_rows_total") == 2 * 345

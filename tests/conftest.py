"""Small bundles, trained once for the whole run on the shipped examples. Copy one before changing it."""

import subprocess
import sysconfig
from pathlib import Path

import pytest

from giveortake.commands.shared.process import prepare_process

prepare_process()

EXAMPLES = Path(__file__).parents[1] / "giveortake" / "examples"


@pytest.fixture(scope="session")
def penguins_csv():
    return EXAMPLES / "penguins.csv"


@pytest.fixture(scope="session")
def turnover_csv():
    return EXAMPLES / "turnover.csv"


@pytest.fixture(scope="session")
def table_bundle():
    from giveortake import examples

    return examples.penguins().bundle


@pytest.fixture(scope="session")
def forecast_bundle():
    from giveortake import examples

    return examples.turnover().bundle


def saved(bundle, folders, name):
    from giveortake.models.bundle.file import save

    path = folders.mktemp(name) / f"{name}.joblib"
    save(bundle, path)
    return path


@pytest.fixture(scope="session")
def table_bundle_path(table_bundle, tmp_path_factory):
    return saved(table_bundle, tmp_path_factory, "penguins")


@pytest.fixture(scope="session")
def forecast_bundle_path(forecast_bundle, tmp_path_factory):
    return saved(forecast_bundle, tmp_path_factory, "turnover")


@pytest.fixture(scope="session")
def executable():
    return Path(sysconfig.get_path("scripts"), "giveortake")


@pytest.fixture(scope="session")
def giveortake(executable):
    """Run the real command in a process of its own, and check its exit status."""

    def run(*arguments, status=0, **options):
        command = [executable, *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
        assert done.returncode == status, done.stderr
        return done

    return run

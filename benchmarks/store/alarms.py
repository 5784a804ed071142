"""How often GET /models/{name}/coverage says `lost` of a forecaster, with no change and after one.

python -m benchmarks.store.alarms
"""

import tempfile
import warnings
from pathlib import Path

import numpy as np

import giveortake as got
from benchmarks.hardware import print_hardware, print_table
from benchmarks.monitoring.made_up import train_walks, walks
from giveortake.commands.shared.process import prepare_process
from giveortake.service.app import create_app
from giveortake.service.http.context import EXTENSION
from giveortake.service.settings import Settings, StoreSettings

MODELS, DRAWS, MONTHS = 10, 3, 24


def monthly_alarms(bundle, later):
    """Whether coverage is called lost after each month's forecast and outcomes. Nothing is corrected."""
    with tempfile.TemporaryDirectory() as folder:
        store = StoreSettings(f"{folder}/store.db", adapt=False)
        app = create_app(Settings((bundle,), store=store), Path(folder))
        client, alarms = app.test_client(), []
        for month in later.partition_by("month"):
            client.post("/forecast", json={})
            client.post("/models/walks/outcomes", json={"columns": month.to_dict(as_series=False)})
            alarms.append(client.get("/models/walks/coverage").json["lost"])
        app.extensions[EXTENSION].store.close()
    return alarms


def line(series, bundle):
    calm, noisy = [], {1.5: [], 3: []}
    for seed in range(MODELS):
        train_walks(walks(series, 120, 1, (seed,))[0], output=bundle)
        calm += [monthly_alarms(bundle, walks(series, 120, MONTHS, (seed, draw))[1]) for draw in range(DRAWS)]
        for noise, found in noisy.items():
            found.append(monthly_alarms(bundle, walks(series, 120, MONTHS, (seed, 0), noise)[1])[-1])
    return [series, f"{np.mean(calm):.1%}", *(f"{np.mean(found):.0%}" for found in noisy.values())]


if __name__ == "__main__":
    prepare_process()
    print_hardware()
    warnings.simplefilter("ignore", got.GiveOrTakeWarning)
    header = [
        "Series",
        f"False alarms in {MODELS * DRAWS * MONTHS} looks",
        "Noise x 1.5 is found",
        "Noise x 3",
    ]
    with tempfile.TemporaryDirectory() as name:
        print_table(header, (line(series, Path(name, "walks.joblib")) for series in (1, 20, 100)))

"""The serving benchmark's peers, in their own environment: this fits their models, and they import it.

    python -m benchmarks.serving.peers TABLE FOLDER

Each peer gets its cheapest form of request, one matrix with no names, and answers with one interval.
"""

import logging
import os
import sys
from pathlib import Path

import cloudpickle
import numpy as np


def fit(table, folder):
    from benchmarks.tables.numeric_peers import catboost_conformal, mapie_cqr

    rows = np.random.default_rng(0).permutation(np.loadtxt(table, delimiter=",", skiprows=1))
    X, y = rows[:, :-1].astype(np.float32), rows[:, -1]
    for name, peer in (("mapie", mapie_cqr), ("catboost", catboost_conformal)):
        fitted = peer(X, (y - y.mean()) / y.std(), 0), y.mean(), y.std()
        (Path(folder) / f"{name}.pickle").write_bytes(cloudpickle.dumps(fitted))


def load_model():
    logging.disable(logging.INFO)  # MAPIE would log each batch in which two quantiles cross.
    predict, mean, spread = cloudpickle.loads(Path(os.environ["PEER_MODEL"]).read_bytes())

    def answer(X):
        estimate, lower, upper = (values * spread + mean for values in predict(X))
        return {"estimate": estimate, "lower": lower, "upper": upper}

    return answer


def mlserver_runtime():
    from mlserver import MLModel
    from mlserver.codecs import NumpyCodec
    from mlserver.types import InferenceResponse

    class Runtime(MLModel):
        async def load(self):
            self.answer = load_model()
            return True

        async def predict(self, payload):
            answer = self.answer(NumpyCodec.decode_input(payload.inputs[0]))
            outputs = [NumpyCodec.encode_output(name, values) for name, values in answer.items()]
            return InferenceResponse(model_name=self.name, outputs=outputs)

    return Runtime


def bentoml_service():
    import bentoml

    quiet = {"metrics": {"enabled": False}, "logging": {"access": {"enabled": False}}}

    @bentoml.service(workers=1, traffic={"timeout": 60}, **quiet)
    class Service:
        def __init__(self):
            self.answer = load_model()

        @bentoml.api
        async def predict(self, rows: np.ndarray) -> dict:
            return {name: values.tolist() for name, values in self.answer(rows.astype(np.float32)).items()}

    return Service


# Each server imports its own framework only, so that neither pays for the other's start or memory.
if os.environ.get("PEER_SERVER") == "mlserver":
    Runtime = mlserver_runtime()
    Runtime.__qualname__ = "Runtime"
if os.environ.get("PEER_SERVER") == "bentoml":
    Service = bentoml_service()

if __name__ == "__main__":
    fit(*sys.argv[1:])

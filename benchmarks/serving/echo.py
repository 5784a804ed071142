"""The floor for any Flask service: a JSON echo. Run with a port, it is served by giveortake's own worker."""

import sys

from flask import Flask, jsonify, request

app = Flask(__name__)


@app.post("/predict")
def echo():
    return jsonify(request.get_json())


if __name__ == "__main__":
    from giveortake.service.server import master
    from giveortake.service.settings import Settings

    master.Master.load = lambda _: app
    master.serve(Settings(paths=(), bind=f"127.0.0.1:{sys.argv[1]}", workers=1))

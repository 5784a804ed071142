import os
import subprocess

from giveortake.models.bundle.file import save
from tests.sales import forecaster, sales, trained, walks, write_csv


def test_the_gate_stays_shut_when_nobody_reads_the_output(executable, tmp_path):
    save(trained().bundle, tmp_path / "model.joblib")
    reader, writer = os.pipe()
    os.close(reader)
    command = [
        executable,
        "evaluate",
        tmp_path / "model.joblib",
        write_csv(sales(500, 1, 3), tmp_path / "a.csv"),
    ]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, text=True)
    os.close(writer)
    assert (done.returncode, done.stderr) == (3, "")


def test_a_forecaster_is_evaluated_by_step_and_recalibrated(giveortake, tmp_path):
    bundle, report = tmp_path / "model.joblib", tmp_path / "report.html"
    save(forecaster().bundle, bundle)
    noisy = write_csv(walks(later=40, noise=4), tmp_path / "noisy.csv")
    printed = giveortake("evaluate", bundle, noisy, "--report", report, status=3).stdout
    assert printed.startswith("Coverage is lost") and "Lost in step" in printed
    assert "Coverage is lost" in report.read_text(encoding="utf-8")
    assert f"from {forecaster().bundle.id}" in giveortake("recalibrate", bundle, noisy, "-o", bundle).stderr
    assert "nothing to judge" in giveortake("evaluate", bundle, noisy, status=2).stderr

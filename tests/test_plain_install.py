import os
import subprocess
import sys

USE = """
import sys
from d2t.runtime import Completer, Stitcher, Table
print(Stitcher.load().stitch(["Aromi", "pub"]).text)
Completer.load().complete(Table(["Branch", "Units"], [["Leeds", "412"]]), "Leeds sold")
assert not {"torch", "transformers", "onnx"} & sys.modules.keys()
"""


def test_the_runtime_loads_no_training_library_and_starts_no_telemetry(tmp_path):
    """With telemetry on, ONNX Runtime leaves an identifier in the home folder."""
    environment = {"HOME": str(tmp_path), "PATH": os.defpath}
    run = subprocess.run([sys.executable, "-c", USE], env=environment, cwd=tmp_path, capture_output=True, text=True)
    assert (run.stdout, run.stderr, run.returncode) == ("Aromi is a pub.\n", "", 0)
    assert list(tmp_path.iterdir()) == []

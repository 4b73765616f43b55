"""Runs peer_side.py in an environment of its own."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np

PACKAGES = ("scikit-activeml==1.0.1", "small-text==1.4.1", "scikit-learn==1.9.1")
HOME = Path(__file__).parents[1] / ".peers" / "simulation"


def ask(job, **arrays):
    python = HOME / "bin" / "python"
    if not python.exists():
        subprocess.run(["uv", "venv", "-q", HOME], check=True)
    subprocess.run(["uv", "pip", "install", "-q", "--python", python, *PACKAGES], check=True)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "input.npz")
        np.savez(path, **arrays)
        one_thread = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        command = [python, Path(__file__).with_name("peer_side.py"), job, path]
        return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE, env=one_thread).stdout)

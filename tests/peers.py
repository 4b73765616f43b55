"""Peers run in environments of their own, made on first use."""

import subprocess
from pathlib import Path


def peer_python(name, *requirements):
    """The interpreter of an environment that has these requirements."""
    home = Path(__file__).parent / ".peers" / name
    if not home.exists():
        subprocess.run(["uv", "venv", "--quiet", home], check=True)
    subprocess.run(["uv", "pip", "install", "--quiet", "--python", home, *requirements], check=True)
    return home / "bin" / "python"

"""What the scripts of this folder share."""

import json
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
MODELS = ROOT / "build" / "models"


def run(program, *arguments):
    """Runs a program of build/bin, and returns its standard output."""
    command = [ROOT / "build" / "bin" / program, *map(str, arguments)]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def profile(model, *arguments):
    return json.loads(run("layerprof", "profile", model, *arguments, "--json", "-"))

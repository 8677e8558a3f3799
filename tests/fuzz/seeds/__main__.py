"""Writes a harness's seeds to FOLDER/valid and FOLDER/invalid: python3 -m fuzz.seeds NAME FOLDER"""

import importlib
import sys
from pathlib import Path

name, folder = sys.argv[1:]
module = importlib.import_module(f"fuzz.seeds.{name}")
for kind in ("valid", "invalid"):
    Path(folder, kind).mkdir(parents=True)
    for number, seed in enumerate(getattr(module, kind, tuple)()):
        Path(folder, kind, f"{number:03}").write_bytes(seed)

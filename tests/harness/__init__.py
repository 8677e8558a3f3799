"""What the end-to-end tests share. tests/conftest.py hands it out as fixtures."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

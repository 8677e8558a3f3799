"""Measures omp-remote against its targets. scripts/bench builds what this needs and runs it."""

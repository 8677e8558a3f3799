"""Rigs that deploy omp-remote as an admin would: packages, systemd and containers."""

"""The directory that scripts/gpu-check makes: what packs it, and what runs in it."""

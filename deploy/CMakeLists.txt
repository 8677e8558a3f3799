# The packages.

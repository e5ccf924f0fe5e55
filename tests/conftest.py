import os

# The commands do the same as they start, but here torch may be imported before one runs.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")

"""Keeping a replica and its hub the same.

Start with `round.py`. A round asks each `Side` what has changed, has `plan.py` group the files that belong together,
has `reconcile.py` merge each group against the base in `state.py`, and writes the result to both sides.
"""

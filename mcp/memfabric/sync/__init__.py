"""Keeping a replica and its hub the same.

Start with `round.py`. A round asks each `Side` what has changed, has `plan.py` group the files that belong together,
has `reconcile.py` merge each group against its bases, and writes the result to both sides. The bases are stored in
`state.py`, and `bases.py` finds those that are not.
"""

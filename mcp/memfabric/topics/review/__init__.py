"""The review: a model reads what is new beside what it may outdate, and retires what no longer holds.

The server judges no meaning. It knows which entries have had a review (`due`), hands them out (`batches`), and lists
what reviews did (`results`). `view/unattended.py` confines a review that nobody watches.
"""

"""Reading a review's replies as a model would."""

import re


def signs(batch):
    """Each entry's sign, by its text."""
    return {text: sign for sign, text in re.findall(r"^([-+!]) \S*\^m-\w+ \S+ (?:\(.*?\) )?(.*)$", batch, re.M)}


def id_in(batch, words):
    return re.search(rf"^. (\S*\^m-\w+) .*{words}", batch, re.M)[1]


def batch_id(batch):
    return re.findall(r'done="(.*?)"', batch)[-1]


def review_all(ai):
    """Go through every batch without changing anything, and return the batches."""
    batches = [ai.start(review=True)]
    while "End of batch" in batches[-1]:
        batches.append(ai.start(done=batch_id(batches[-1]), review=True))
    return batches[:-1]

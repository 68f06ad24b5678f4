"""For tests of a file's exact text, in which the ids are random."""

import re


def no_ids(text):
    return re.sub(r" \(from \^m-\w+\)|(?: by| with)? \^m-\w+", "", text)

"""For tests of the exact text of a file or a reply, in which the ids are random."""

import re


def no_ids(text):
    return re.sub(r" \(from \^m-\w+\)|(?: by| with| as)? (?:[\w/-]+#)?\^m-\w+", "", text)


def id_of(memory, name, position=0):
    """An entry's id with its file's name, as the console's forms give it."""
    return f"{name}#^{memory.read(name).entries[position].id}"

"""Erasing text for good, from the files, history and the index. Only the owner does this: no tool can.

`plan` finds what a request covers, `erasing` erases it, and `leftovers` names what still holds the text.
"""

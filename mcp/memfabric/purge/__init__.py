"""Erasing text for good, from the files, history and the index. Only the owner does this: no tool can.

`targets` reads a request, and `plan` finds all that it covers. `erasing` then passes today's files and every version in
`history` through one `redaction`, and leaves `marks` for other machines. Last, `leftovers` names what still holds it.
"""

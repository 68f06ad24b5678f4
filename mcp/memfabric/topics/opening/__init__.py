"""The opening: what a model is given by its first call of a conversation. reply.py puts it together."""

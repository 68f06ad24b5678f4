"""`memfabric doctor`: checks of this machine, its clients and a server."""

"""What the server notices and the model decides. Nothing here changes a file."""

"""Results as the console shows them."""

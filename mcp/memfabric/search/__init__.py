"""The disposable index: what each file is about, and finding entries by their words."""

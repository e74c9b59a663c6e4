"""A user's work: data, split, picks and runs; its saved files and its exports."""

"""The learners of a number or of grades."""

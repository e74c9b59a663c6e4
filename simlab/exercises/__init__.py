"""Exercises: a teacher's study, a private copy of it for each student, and their hand-ins."""

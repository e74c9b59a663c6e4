"""The students' page of an exercise, and the teacher's."""

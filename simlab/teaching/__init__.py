"""The Playground and the lessons: toy data on a plane, and a learner recorded as it learns."""

# Each lesson's name, which is also in its URL, with its title. They are here so that a page can
# link to the lessons without importing a learner.
LESSON_TITLES = {
    "distance": "Why Euclidean distance fails",
    "triplet": "What a violated triplet is",
    "reference": "What one bad reference case does",
    "unlabelled": "What unlabelled data adds",
    "matrix": "Why a matrix is not enough",
}

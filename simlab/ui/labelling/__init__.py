"""The Label rows page: the card that shows a row, and the review of the labels given."""

"""Tables: the catalogue, file readers, preprocessing and splits."""

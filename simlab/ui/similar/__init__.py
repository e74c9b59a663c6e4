"""The parts of the Similar cases page."""

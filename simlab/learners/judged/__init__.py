"""Learning a metric from judgements alone, and choosing what to ask."""

"""scikit-learn estimators on numeric rows that are already scaled."""

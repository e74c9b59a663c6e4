"""The parts of the Questions and Column weights pages."""

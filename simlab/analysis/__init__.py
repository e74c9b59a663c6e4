"""Reading a result: convergence, consistency, projections, weights and intervals."""

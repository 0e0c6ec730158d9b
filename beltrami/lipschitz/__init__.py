"""The smoothest function that meets a loss target: the problem, its models and its solvers."""

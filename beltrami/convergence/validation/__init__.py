"""Whether an estimator with fixed settings meets a requirement, on the user's shapes and at the user's spacing."""

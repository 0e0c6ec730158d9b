"""``check``: whether anyone's estimator converges, to what and how fast, and if not, why not."""

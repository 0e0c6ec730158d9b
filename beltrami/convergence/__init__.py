"""Whether an estimator converges, to what, and how fast.

``measure`` draws clouds and scores an estimator on them, and ``inference`` turns those numbers into verdicts.
Studies, checks, audits and claims are built on the two.
"""

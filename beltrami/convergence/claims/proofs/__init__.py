"""Proofs of the catalogue's claims.

A proof is a function that yields exact findings. Its docstring is the argument that the report prints, and says
what the machine checks and what is assumed. Its keywords are the signs and coefficients of the statement, so that
a test can change one and see the proof reject it.
"""

import sympy

HALF = sympy.S.Half
DIMENSIONS = (1, 2, 3)
CODIM = 2  # the least in which heights interact

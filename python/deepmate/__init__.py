"""Finds and proves forced mates in chess.

>>> import deepmate
>>> answer = deepmate.solve("kbK5/pp6/1P6/8/8/8/8/R7 w - - 0 1", mate=3, time=10.0)
>>> answer.verdict, answer.mate, answer.shortest, answer.keys
('mate', 2, True, ['a1a6'])
"""

from ._answer import Answer, Progress, Tree, Verified, verify
from ._cluster import Cluster
from ._errors import BadInputError, Error, ProofError
from ._native import VERSION as __version__
from ._options import Options
from ._repair import Repair, Repairs
from ._scan import ScannedGame
from ._solver import Solver, repair, scan, solve, solve_file, solve_many

__all__ = [
    "Answer",
    "BadInputError",
    "Cluster",
    "Error",
    "Options",
    "Progress",
    "ProofError",
    "Repair",
    "Repairs",
    "ScannedGame",
    "Solver",
    "Tree",
    "Verified",
    "__version__",
    "repair",
    "scan",
    "solve",
    "solve_file",
    "solve_many",
    "verify",
]

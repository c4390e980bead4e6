"""The names that another package needs to write a member. See docs/members.md."""

from tasks.base.arrays import SparseRows
from tasks.base.batch import Batch
from tasks.base.headings import Headings
from tasks.base.predictions import Predictions
from tasks.base.settings import Section
from tasks.io.arrays import load_array, save_arrays
from tasks.members.declaration import Declaration
from tasks.members.member import Member, stored_covered
from tasks.members.reasons import Reasons
from tasks.members.training import Training

__all__ = [
    "Batch",
    "Declaration",
    "Headings",
    "Member",
    "Predictions",
    "Reasons",
    "Section",
    "SparseRows",
    "Training",
    "load_array",
    "save_arrays",
    "stored_covered",
]

"""Keeps "Clinical Trials as Topic" off a trial: NLM gives it only to articles about trials."""

import numpy as np

from tasks.base.arrays import Array, Flags, SparseRows
from tasks.base.headings import Headings
from tasks.base.predictions import Predictions
from tasks.record.rows import greatest

# Any, controlled, randomized, and phases I to IV.
TRIAL_TYPES = ("D016430", "D018848", "D016449", "D017426", "D017427", "D017428", "D017429")
TRIALS_AS_TOPIC = ("D002986", "D018849", "D016032", "D017321", "D017322", "D017326", "D017327")
_FIRST_YEAR_OF_TYPES = 1991
"""Older records of trials have the descriptor, as there was no publication type to give."""


def mistaken_topics(
    probabilities: SparseRows, headings: Headings, types: Predictions, years: Array
) -> Flags:
    """Which descriptors say that a citation is about trials when it more probably is one."""
    is_trial = np.isin(types.scores.columns, types.headings.lookup(TRIAL_TYPES))
    trial = greatest(types.scores.entry_rows, types.scores.values * is_trial, len(types))
    rows, is_topic = (
        probabilities.entry_rows,
        np.isin(probabilities.columns, headings.lookup(TRIALS_AS_TOPIC)),
    )
    return is_topic & (years[rows] >= _FIRST_YEAR_OF_TYPES) & (trial[rows] > probabilities.values)

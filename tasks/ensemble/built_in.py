"""The built-in ensembles, declared as any member is."""

from functools import partial

from tasks.ensemble.settings import SelectionSettings
from tasks.members.declaration import Declaration

_selection = partial(
    Declaration,
    member="tasks.ensemble.selection:Selection",
    section="selection",
    settings=SelectionSettings,
    needs=lambda run: run.competitors,
    uses=(),
    learns_from_validation=True,
    is_ensemble=True,
    modules=("tasks.ensemble.selection",),
)
_vote = partial(
    Declaration,
    member="tasks.ensemble.vote:Vote",
    needs=("svm", "nb", "lr", "svm-huber", "ada", "ada-over"),
    uses=(),
    is_ensemble=True,
)

ENSEMBLES = (
    _selection("mule", options={"method": "mule"}),
    _selection("mule-macro", options={"method": "mule-macro"}),
    _selection("improve-f", options={"method": "improve-f"}),
    _selection("improve-micro-f", options={"method": "improve-micro-f"}),
    _vote("vote2", options={"votes": 2}),
    _vote("vote3", options={"votes": 3}),
)

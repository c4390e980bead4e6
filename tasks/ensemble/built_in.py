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
    _selection(
        "mule",
        options={"method": "mule"},
        summary="Follows the best member, but gives a heading to another that is significantly "
        "better for micro-F.",
    ),
    _selection(
        "mule-macro",
        options={"method": "mule-macro"},
        summary="Follows the best member, but gives a heading to another whose F for it is "
        "significantly better.",
    ),
    _selection(
        "improve-f",
        options={"method": "improve-f"},
        summary="Gives each heading to the member with the best F for it, with no significance "
        "test.",
    ),
    _selection(
        "improve-micro-f",
        options={"method": "improve-micro-f"},
        summary="Gives each heading to the member that raises micro-F most, with no significance "
        "test.",
    ),
    _vote(
        "vote2",
        options={"votes": 2},
        summary="Assigns a heading when at least two of its members do.",
    ),
    _vote(
        "vote3",
        options={"votes": 3},
        summary="Assigns a heading when at least three of its members do.",
    ),
)

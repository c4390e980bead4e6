"""The built-in members, each declared once. Their classes are imported only when they are used."""

from functools import partial

from tasks.members.baselines.settings import BaselineSettings
from tasks.members.cnn.settings import CnnSettings
from tasks.members.cnn_multi.settings import CnnMultiSettings
from tasks.members.declaration import Declaration
from tasks.members.linear.settings import LinearSettings
from tasks.members.llda.settings import LldaSettings
from tasks.members.neighbours.settings import NeighboursSettings
from tasks.members.reranker.settings import RerankerSettings
from tasks.members.terms.settings import TermsSettings

_svm = partial(
    Declaration,
    member="tasks.members.linear.svm:Svm",
    section="linear",
    settings=LinearSettings,
    plan="tasks.members.linear.task:plan_svm",
)
_cnn = partial(
    Declaration,
    member="tasks.members.cnn.member:Cnn",
    section="cnn",
    settings=CnnSettings,
    uses=("word2vec", "focus"),
    wants_gpu=True,
    plan="tasks.members.cnn.task:plan_cnn",
)
_cnn_features = partial(_cnn, needs=("terms", "neighbours"))
_baseline = partial(
    Declaration,
    member="tasks.members.baselines.member:Baseline",
    section="baselines",
    settings=BaselineSettings,
    uses=("features", "focus"),
    modules=("tasks.members.baselines.train",),
)
_stumps = partial(_baseline, member="tasks.members.baselines.member:Stumps")

MEMBERS = (
    _svm("svm", options={"table": "svm"}),
    _svm("svm-tuned", options={"table": "tuned"}, feeds_reranker=True),
    Declaration(
        "metalabeler",
        "tasks.members.linear.metalabeler:MetaLabeler",
        "linear.count",
        needs=("svm",),
        modules=("tasks.members.linear.metalabeler",),
    ),
    Declaration(
        "llda",
        "tasks.members.llda.member:Llda",
        "llda",
        LldaSettings,
        needs=("metalabeler",),
        trains_on_needs=False,
        modules=("tasks.members.llda.member",),
    ),
    Declaration(
        "neighbours",
        "tasks.members.neighbours.member:Neighbours",
        "neighbours",
        NeighboursSettings,
        feeds_reranker=True,
        modules=("tasks.members.neighbours.member",),
    ),
    Declaration(
        "terms",
        "tasks.members.terms.member:Terms",
        "terms",
        TermsSettings,
        uses=(),
        feeds_reranker=True,
        modules=("tasks.members.terms.member",),
    ),
    Declaration(
        "concepts",
        "tasks.record.member:Concepts",
        uses=("concepts",),
        feeds_reranker=True,
        modules=("tasks.record.member",),
    ),
    Declaration(
        "cnn-multi",
        "tasks.members.cnn_multi.member:CnnMulti",
        "cnn_multi",
        CnnMultiSettings,
        uses=("word2vec",),
        wants_gpu=True,
        feeds_reranker=True,
        modules=("tasks.members.cnn_multi.train", "sklearn.feature_extraction.text"),
        priority=50,
        version=2,
    ),
    Declaration(
        "reranker",
        "tasks.members.reranker.member:Reranker",
        "reranker",
        RerankerSettings,
        needs=lambda run: run.reranker_inputs,
        learns_from_validation=True,
        held_out=lambda own: (own.training_share, own.max_citations),
        modules=("tasks.members.reranker.train",),
        priority=40,
    ),
    _cnn("cnn-rand", options={"start": "random"}),
    _cnn("cnn-pre", options={"start": "word2vec"}),
    _cnn("cnn-vote2", options={"start": "both"}),
    _cnn_features("cnn-features", options={"start": "word2vec"}),
    _cnn_features("cnn-features-vote2", options={"start": "both"}),
    _cnn_features("cnn-features-best", options={"start": "both", "best_alone": True}),
    _baseline("nb", options={"classifier": "naive Bayes"}),
    _baseline("lr", options={"classifier": "logistic regression"}),
    _baseline("svm-huber", options={"classifier": "modified Huber"}),
    _stumps("ada", options={"classifier": "AdaBoost"}),
    _stumps("ada-over", options={"classifier": "oversampled AdaBoost"}),
)

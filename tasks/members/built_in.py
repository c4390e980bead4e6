"""The built-in members, each declared once. Their classes are imported only when they are used."""

from functools import partial

from tasks.members.baselines.settings import BaselineSettings
from tasks.members.cnn.settings import CnnSettings
from tasks.members.cnn_frequent.settings import CnnFrequentSettings
from tasks.members.cnn_multi.settings import CnnMultiSettings
from tasks.members.declaration import Declaration
from tasks.members.encoder.settings import EncoderSettings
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
    _svm(
        "svm",
        options={"table": "svm"},
        summary="A linear support vector machine for each heading, on weighted words and word "
        "pairs.",
    ),
    _svm(
        "svm-tuned",
        options={"table": "tuned"},
        feeds_reranker=True,
        summary="An SVM for each heading, with more weight on the few examples of rare headings.",
    ),
    Declaration(
        "metalabeler",
        "tasks.members.linear.metalabeler:MetaLabeler",
        "linear.count",
        needs=("svm",),
        modules=("tasks.members.linear.metalabeler",),
        summary="The best of svm's headings, as many as a regression expects the citation to have.",
    ),
    Declaration(
        "llda",
        "tasks.members.llda.member:Llda",
        "llda",
        LldaSettings,
        needs=("metalabeler",),
        trains_on_needs=False,
        modules=("tasks.members.llda.member",),
        summary="Labeled LDA, a topic model with one topic for each heading.",
    ),
    Declaration(
        "neighbours",
        "tasks.members.neighbours.member:Neighbours",
        "neighbours",
        NeighboursSettings,
        feeds_reranker=True,
        modules=("tasks.members.neighbours.member",),
        summary="The headings of the most similar training citations.",
    ),
    Declaration(
        "terms",
        "tasks.members.terms.member:Terms",
        "terms",
        TermsSettings,
        uses=(),
        feeds_reranker=True,
        modules=("tasks.members.terms.member",),
        version=2,
        summary="Headings whose names or entry terms are in the text.",
    ),
    Declaration(
        "concepts",
        "tasks.record.member:Concepts",
        uses=("concepts",),
        feeds_reranker=True,
        modules=("tasks.record.member",),
        summary="Headings of the supplementary concepts, such as new drugs, that the text names. "
        "It is evidence for the reranker, and finds little alone.",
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
        version=4,
        summary="One convolutional network for all headings.",
    ),
    Declaration(
        "cnn-frequent",
        "tasks.members.cnn_frequent.member:CnnFrequent",
        "cnn_frequent",
        CnnFrequentSettings,
        uses=("word2vec",),
        wants_gpu=True,
        feeds_reranker=True,
        modules=("tasks.members.cnn_frequent.train",),
        summary="One convolutional network for the commonest headings, such as Female and Adult.",
    ),
    Declaration(
        "encoder",
        "tasks.members.encoder.member:Encoder",
        "encoder",
        EncoderSettings,
        needs=("terms", "neighbours"),
        uses=(),
        wants_gpu=True,
        feeds_reranker=True,
        trains_once=lambda own: own.fine_tune,
        plan="tasks.members.encoder.task:plan_encoder",
        summary="A pretrained transformer, which judges the headings of terms and neighbours by "
        "their context.",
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
        version=3,
        summary="Boosted trees that weigh other members' evidence and give each heading a "
        "probability.",
    ),
    _cnn(
        "cnn-rand",
        options={"start": "random"},
        summary="A convolutional network for each of a few headings, from random word vectors.",
    ),
    _cnn(
        "cnn-pre",
        options={"start": "word2vec"},
        summary="A convolutional network for each of a few headings, from Word2Vec's vectors.",
    ),
    _cnn(
        "cnn-vote2",
        options={"start": "both"},
        summary="Several networks for each of a few headings, of which two must agree.",
    ),
    _cnn_features(
        "cnn-features",
        options={"start": "word2vec"},
        summary="cnn-pre, with the scores of terms and neighbours as extra inputs.",
    ),
    _cnn_features(
        "cnn-features-vote2",
        options={"start": "both"},
        summary="cnn-vote2, with the scores of terms and neighbours as extra inputs.",
    ),
    _cnn_features(
        "cnn-features-best",
        options={"start": "both", "best_alone": True},
        summary="cnn-features-vote2, but the commonest headings use only their best network.",
    ),
    _baseline(
        "nb",
        options={"classifier": "naive Bayes"},
        summary="Naive Bayes, for each of a few headings.",
    ),
    _baseline(
        "lr",
        options={"classifier": "logistic regression"},
        summary="Logistic regression, for each of a few headings.",
    ),
    _baseline(
        "svm-huber",
        options={"classifier": "modified Huber"},
        summary="An SVM with the modified Huber loss, for each of a few headings.",
    ),
    _stumps(
        "ada",
        options={"classifier": "AdaBoost"},
        summary="AdaBoost on single words, for each of a few headings.",
    ),
    _stumps(
        "ada-over",
        options={"classifier": "oversampled AdaBoost"},
        summary="AdaBoost on single words with the positives oversampled, for each of a few "
        "headings.",
    ),
)

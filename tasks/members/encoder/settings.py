"""Settings of the pretrained encoder and its head."""

from importlib.util import find_spec
from pathlib import Path

from pydantic import Field

from tasks.base.settings import Section

STORED_VECTORS = "token_vectors"
"""Beside the member in its checkpoint. No system in a model can have this name."""


def missing_library() -> str | None:
    """What to tell a user who lacks the optional extra."""
    if find_spec("transformers"):
        return None
    return (
        "The encoder needs the package transformers, which is not installed; in meshline's folder, "
        "run pip install '.[encoder]'."
    )


class TrainingSettings(Section):
    """How the encoder's head, and with `fine_tune` the encoder itself, learn."""

    epochs: int = Field(3, ge=1)
    """Passes over the training split. A million citations need only one or two."""
    batch_size: int = Field(32, ge=1)
    """Citations in a batch. Lower it if the GPU's memory is short."""
    learning_rate: float = Field(2e-3, gt=0)
    """AdamW's, for the head. It falls to zero over the second half of training."""
    encoder_learning_rate: float = Field(5e-5, gt=0)
    """The same for the encoder."""
    candidates: int = Field(48, ge=1)
    """How many of the best headings of `terms`, and of `neighbours`, are scored."""
    dimensions: int = Field(128, ge=4, multiple_of=4)
    """The width of the head."""
    dropout: float = Field(0.1, ge=0, lt=0.5)
    """The share of the head's inputs that a training step hides."""


class EncoderSettings(Section):
    """A pretrained transformer, whose token vectors the candidate headings attend to."""

    host_keys = ("folder", "shards")

    model: str = Field(
        "microsoft/BiomedNLP-BiomedBERT-base-uncased-abstract-fulltext", min_length=1
    )
    """The encoder's name on the Hugging Face hub."""
    revision: str = Field("main", min_length=1)
    """Its branch, tag or commit. The saved model records the commit."""
    folder: Path | None = None
    """A folder that `save_pretrained` wrote, with the tokenizer, to use in place of `model`."""
    fine_tune: bool = True
    """Train the encoder too, which is for a GPU. Otherwise each citation is encoded once, and
    only the head learns."""
    max_tokens: int = Field(512, ge=8)
    """A citation is cut to this many tokens, or to the most that the encoder takes."""
    shards: int = Field(8, ge=1, le=1024)
    """Tasks that share the citations of a frozen encoder."""
    training: TrainingSettings = TrainingSettings()

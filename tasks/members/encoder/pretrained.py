"""Fetches a pretrained encoder into a folder of its own, and opens that folder."""

from pathlib import Path
from typing import Any

import torch
from transformers import AutoModel, AutoTokenizer
from transformers.utils import cached_file, logging

from tasks.base.errors import DownloadError, SettingsError
from tasks.io.files import read_json, write_json
from tasks.members.encoder.transformer import SOURCE, TOKENIZER, Transformer


def fetch(name: str | Path, revision: str, max_tokens: int, folder: Path) -> None:
    """``name`` is a hub's name for the encoder, or a user's folder. None of its code is run."""
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        commit = None if isinstance(name, Path) else _commit_of(name, revision)
        options = {"revision": commit or revision, "trust_remote_code": False}
        network, loading = AutoModel.from_pretrained(
            name, dtype=torch.float32, weights_only=True, output_loading_info=True, **options
        )
        tokenizer = AutoTokenizer.from_pretrained(name, **options)
    except Exception as error:  # The type depends on the transport and on the weights' format.
        cause = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
        if isinstance(name, Path):
            raise _unusable(name, cause) from error
        raise DownloadError(
            f"The encoder {name} could not be loaded at revision {revision} ({cause}); check "
            "encoder.model and the network, or name a local copy as encoder.folder."
        ) from error
    if missing := sorted(key for key in loading["missing_keys"] if not key.startswith("pooler.")):
        raise _unusable(name, f"its weights lack {missing[0]}")
    # Without its files a tokenizer is made all the same, of the special tokens alone.
    if not tokenizer.is_fast or len(tokenizer) <= len(tokenizer.all_special_ids):
        raise _unusable(name, "it has no tokenizer.json or vocab.txt")
    if network.config.is_encoder_decoder or not tokenizer("")["input_ids"]:
        raise _unusable(name, f"{network.config.model_type} is not an encoder like BERT")
    positions = getattr(network.config, "max_position_embeddings", max_tokens)
    backend = tokenizer.backend_tokenizer
    backend.no_padding()
    backend.enable_truncation(min(max_tokens, positions, tokenizer.model_max_length))
    backend.save(str(folder / TOKENIZER), pretty=False)
    network.save_pretrained(folder)
    source = {"model": name.name if isinstance(name, Path) else name, "commit": commit}
    write_json(folder / SOURCE, source)


def _commit_of(name: str, revision: str) -> str:
    """The hub's cache keeps each commit's files in a folder of that name."""
    return Path(str(cached_file(name, "config.json", revision=revision))).parent.name


def _unusable(name: str | Path, cause: str) -> SettingsError:
    return SettingsError(
        f"The encoder {name} cannot be used ({cause}); name one that transformers loads without "
        "remote code, with its tokenizer."
    )


def open_network(folder: Path) -> Any:
    """The fetched encoder in float32, to fine-tune."""
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    network = AutoModel.from_pretrained(folder, trust_remote_code=False)
    network.pooler = None
    return network


def rounded_copy(folder: Path, network: Any = None) -> Transformer:
    """The encoder that was fetched into ``folder``, or ``network`` if that was tuned from it."""
    network = network or open_network(folder)
    tokenizer = (folder / TOKENIZER).read_text(encoding="utf-8")
    return Transformer.of(network, tokenizer, read_json(folder / SOURCE))

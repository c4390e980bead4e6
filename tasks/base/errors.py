"""Errors that a user can act on. Each message is one line: what was wrong, where, what to do."""


class MeshlineError(Exception):
    """Shown without a traceback."""


class InputError(MeshlineError):
    """A corpus, vocabulary or predictions file cannot be used."""


class SettingsError(MeshlineError):
    """A profile, settings file or option is not valid."""


class ModelError(MeshlineError):
    """A model folder is missing, damaged or from a newer release."""


class DownloadError(MeshlineError):
    """A file could not be fetched, or arrived damaged."""


class CheckpointError(MeshlineError):
    """A checkpoint changed on disk after it was written."""


class OldModelWarning(UserWarning):
    """Citations are much newer than all that the model learned from."""

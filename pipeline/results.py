"""The last stage of a run, whose folder ``latest`` points to."""

from pathlib import Path

from tasks.base.checkpoint import MANIFEST
from tasks.base.task import Stage, setting, upstream
from tasks.io.files import files_under, link_file, link_tree
from tasks.model.task import SaveModel


class Results(Stage):
    """Gathers the files of ``documents``, and each of ``models`` under its name."""

    documents: tuple[Stage, ...] = upstream()
    models: tuple[SaveModel, ...] = upstream()
    names: tuple[str, ...] = setting()

    label = "results"

    def build(self, folder: Path) -> None:
        for stage in self.documents:
            for name, path in files_under(stage.folder).items():
                if name != MANIFEST:
                    (folder / name).parent.mkdir(exist_ok=True)
                    link_file(path, folder / name)
        for name, model in zip(self.names, self.models, strict=True):
            link_tree(model.model_folder, folder / name)

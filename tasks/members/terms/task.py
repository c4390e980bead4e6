"""The Luigi task that trains ``terms``."""

from pathlib import Path

from tasks.base.task import MemberStage, setting, upstream
from tasks.members.batches import write_batches
from tasks.members.task import System, plan_system
from tasks.members.terms.settings import TermsSettings
from tasks.text.task import Sources


class TrainTerms(MemberStage):
    sources: Sources = upstream()
    settings: TermsSettings = setting()
    rows_of_training: bool = setting()

    label = "terms"
    modules = ("tasks.members.terms.member",)

    def build(self, folder: Path) -> None:
        from tasks.members.terms.member import Terms

        data = self.sources.open()
        terms = Terms.train(data, self.settings)
        terms.save(folder / self.MEMBER)
        if self.rows_of_training:
            gold = data.gold("train")
            batches = (
                (start, terms.score(batch.tokens, gold.slice(start, start + len(batch))))
                for start, batch in data.batches("train")
            )
            write_batches(batches, folder / self.LEAVE_ONE_OUT)


def plan_terms(
    sources: Sources, settings: TermsSettings, rows_of_training: bool = True, shards: int = 1
) -> System:
    """``rows_of_training`` also stores leave-one-out predictions of the training split."""
    text = sources.text_only
    member = TrainTerms(sources=text, settings=settings, rows_of_training=rows_of_training)
    return plan_system("terms", member, text, shards=shards)

"""Settings of the term matcher."""

from pydantic import Field

from tasks.base.settings import Section


class TermsSettings(Section):
    """MeSH names and entry terms found in the text."""

    threshold: float = Field(0.2, ge=0, le=1)
    """Assign a heading when matches like this one were right this often in training."""

"""What a run has to tell. Results hold findings; the terminal and the report only render them."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from gdcurve.errors import GdcurveWarning, printable

# table: how it was read. split: which rows stay together. model: what a model did or could not do.
# answer: the decision, which is shown first. remark: what must be read together with it.
# detail: what supports it.
# recipe: how the recommended model decides, or what logistic is.
# use: how to predict with it.
Topic = Literal["table", "split", "model", "answer", "remark", "detail", "recipe", "use"]


@dataclass(frozen=True)
class Finding:
    topic: Topic
    text: str  # a plain sentence or two, which may hold a user's text
    warning: bool = False  # the curves may well be wrong, so Python also raises a warning


def warn_of(findings: Iterable[Finding], prefix: str = "", *, stacklevel: int) -> None:
    """Raise a `GdcurveWarning` for each finding that is a warning."""
    for finding in findings:
        if finding.warning:
            warnings.warn(printable(prefix + finding.text), GdcurveWarning, stacklevel + 1)

"""What a run has to tell. Results hold findings; the terminal and the report only render them."""

from dataclasses import dataclass
from typing import Literal

# table: how it was read. split: which rows stay together. model: what a model did or could not do.
# answer: the decision, which is shown first. remark: what must be read together with it.
# detail: what supports it.
# recipe: what the recommended model is, and how it decides. use: how to predict with it.
Topic = Literal["table", "split", "model", "answer", "remark", "detail", "recipe", "use"]


@dataclass(frozen=True)
class Finding:
    topic: Topic
    text: str  # a plain sentence or two, which may hold a user's text
    warning: bool = False  # the curves may well be wrong, so Python also raises a warning

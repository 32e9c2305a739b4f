"""The built-in texts, which are read as a user's table is."""

from gdcurve.datasets.builtin.catalogue import CORPORA
from gdcurve.datasets.table import Table
from gdcurve.datasets.user.load import load_table
from gdcurve.settings.run import TableOptions


def load_corpus(name: str, options: TableOptions, *, keep_raw: bool = False) -> Table:
    """The built-in texts of this name, as `load_table` reads them under these options."""
    corpus = CORPORA[name]
    fixed = {"target": "label", "text": ("text",), "encoding": "utf-8"}
    fixed["positive"] = options.positive or corpus.positive
    return load_table(
        corpus.snapshot, options.model_copy(update=fixed), name=name, keep_raw=keep_raw
    )

"""The built-in texts, which are read as a user's table is."""

from gdcurve.datasets.builtin.catalogue import CORPORA
from gdcurve.reading.dataset import Dataset
from gdcurve.reading.load import load_dataset
from gdcurve.settings.run import TableOptions


def load_corpus(name: str, options: TableOptions, *, keep_raw: bool = False) -> Dataset:
    """The built-in texts of this name, as `load_dataset` reads them under these options."""
    corpus = CORPORA[name]
    fixed = {"target": "label", "text": ("text",), "encoding": "utf-8"}
    fixed["positive"] = options.positive or corpus.positive
    return load_dataset(
        corpus.snapshot, options.model_copy(update=fixed), name=name, keep_raw=keep_raw
    )

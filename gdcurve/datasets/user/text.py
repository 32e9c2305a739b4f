"""From columns of text to the words that each row holds."""

import re
import unicodedata
from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from gdcurve.errors import GdcurveError

# Accents and vowel signs, which \w leaves out, so that it would cut a Hindi word into letters.
_MARKS = "".join(c for c in map(chr, range(0x300, 0x1800)) if unicodedata.category(c)[0] == "M")
WORD = rf"[\w'{_MARKS}]+|[^\w\s]"
# Thai, Lao, Burmese, Khmer, kana and Han are written without spaces between words.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
_UNSPACED_RUN = re.compile(rf"[{_UNSPACED}]+")
_WORD_OR_CHARACTER = rf"(?:(?![{_UNSPACED}])[\w'{_MARKS}])+|\S"
_LONGEST_MEAN_WORD = 5  # characters; longer runs are clauses that nobody has cut into words
_SAMPLE_TEXTS = 200


def mean_words(texts: list[str]) -> float:
    """Roughly, taking two characters of a script without spaces as a word."""
    return float(np.mean([len(re.sub(f"[{_UNSPACED}]{{2}}", " w", t).split()) for t in texts]))


def word_presence(columns: Mapping[str, pd.Series]) -> tuple[list[csr_array], list[str]]:
    """For each column of text, a 0/1 matrix with a column for each of its words; and remarks."""
    blocks, remarks = [], []
    for name, column in columns.items():
        from sklearn.feature_extraction.text import CountVectorizer

        texts = column.astype(object).where(column.notna(), "").map(str).tolist()
        pattern = WORD
        if _lacks_spaces(texts[:: max(1, len(texts) // _SAMPLE_TEXTS)]):
            pattern = _WORD_OR_CHARACTER
            remarks.append(
                f"{name} is in a script without spaces, so each of its characters is a word. "
                "To use real words, put spaces between them first."
            )
        try:
            words = CountVectorizer(token_pattern=pattern, binary=True, dtype=np.float64)
            blocks.append(csr_array(words.fit_transform(texts)))
        except ValueError:
            raise GdcurveError(f"The column {name!r} holds no word. Check --text.") from None
    return blocks, remarks


def _lacks_spaces(texts: list[str]) -> bool:
    """Whether a good part of the text is in runs that are too long to be words."""
    runs = [len(run) for text in texts for run in _UNSPACED_RUN.findall(text)]
    return sum(runs) > max(_LONGEST_MEAN_WORD * len(runs), sum(map(len, texts)) / 10)

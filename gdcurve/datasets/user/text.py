"""Which cells are text, and the words that each holds. Tick boxes have their options as words."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from gdcurve.datasets.user.cells import MISSING, distinct_cells, tidy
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
SENTENCE = 5  # words; names and codes have fewer
_SEPARATORS = ";|,"
_FEWEST_COMBINATIONS = 5  # fewer serve as well as the levels of a category
_NEARLY_ALL = 0.9


@dataclass(frozen=True)
class Tokenizer:
    """How the cells of one column are cut into words."""

    separator: str | None = None  # between the options, if the cells are tick boxes
    by_character: bool = False

    @classmethod
    def for_prose(cls, column: pd.Series) -> Self:
        sample = column.iloc[:: max(1, len(column) // _SAMPLE_TEXTS)]
        return cls(by_character=_lacks_spaces(sample.dropna().map(str).tolist()))

    def word_presence(self, column: pd.Series) -> csr_array:
        """A 0/1 matrix with a row for each cell and a column for each word."""
        from sklearn.feature_extraction.text import CountVectorizer

        if separator := self.separator:
            words = CountVectorizer(analyzer=lambda cell: _options(cell, separator))
        else:
            words = CountVectorizer(token_pattern=_WORD_OR_CHARACTER if self.by_character else WORD)
        words.set_params(binary=True, dtype=np.float64)
        codes, cells = distinct_cells(column)
        try:
            return csr_array(words.fit_transform(map(str, cells)))[codes]
        except ValueError:
            raise GdcurveError(f"The column {column.name!r} holds no word. Check --text.") from None


def mean_words(texts: list[str]) -> float:
    """Roughly, taking two characters of a script without spaces as a word."""
    return float(np.mean([len(re.sub(f"[{_UNSPACED}]{{2}}", " w", t).split()) for t in texts]))


def words_recur(cells: list[str]) -> bool:
    """Whether these different cells have several words each, and share some of them.

    Only spaces part words here, so that rec_P01_1 or an e-mail address is one word.
    """
    spaced = (re.sub(f"([{_UNSPACED}])", r" \1 ", cell).casefold().split() for cell in cells)
    rows = [[word.strip(".,;:!?()\"'") for word in row] for row in spaced]
    if (
        np.mean(list(map(len, rows))) < SENTENCE
    ):  # a word with a digit is then a code, as in PC 17599
        rows = [[word for word in row if not re.search(r"\d", word)] for row in rows]
    return bool(np.mean(list(map(len, rows))) >= 1.5 and _share_with_common_word(rows) >= 1 / 3)


def option_separator(cells: list[str]) -> str | None:
    """The sign between the options, if these different cells are tick boxes, such as Bus;Train."""
    if len(cells) < _FEWEST_COMBINATIONS:
        return None
    for separator in _SEPARATORS:
        if sum(separator in cell for cell in cells) < len(cells) / 3:
            continue
        rows = [_options(cell, separator) for cell in cells]
        counts = Counter(option for row in rows for option in set(row))
        written_in = sum(count == 1 for count in counts.values())
        # An option moves up when earlier ones are not ticked. The parts of "Austin, TX" never do.
        moves = {row[0] for row in rows if row} & {option for row in rows for option in row[1:]}
        if moves and written_in <= counts.total() / 5 and _share_with_common_word(rows) >= 1 / 3:
            return separator
    return None


def _options(cell: str, separator: str) -> list[str]:
    """A list such as ['Bus', 'Train'] loses its brackets and quotes."""
    options = (tidy(part).strip("[]{}'\" ").casefold() for part in cell.split(separator))
    return [option for option in options if option not in MISSING]


def _share_with_common_word(rows: list[list[str]]) -> float:
    """The share of rows with a word that recurs. One that nearly all hold tells none apart."""
    counts = Counter(word for row in rows for word in set(row))
    common = {word for word, count in counts.items() if 1 < count <= _NEARLY_ALL * len(rows)}
    return float(np.mean([not common.isdisjoint(row) for row in rows]))


def _lacks_spaces(texts: list[str]) -> bool:
    """Whether a good part of the text is in runs that are too long to be words."""
    runs = [len(run) for text in texts for run in _UNSPACED_RUN.findall(text)]
    return sum(runs) > max(_LONGEST_MEAN_WORD * len(runs), sum(map(len, texts)) / 10)

"""Which cells are text, and the words that each holds. Tick boxes have their options as words."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from gdcurve.datasets.user.cells import MISSING, cell_text, distinct_cells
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
_FEWEST_COMBINATIONS = 5  # with fewer, each combination of options is just a level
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

    def vectorizer(self, words: dict[str, int] | None = None) -> Any:
        """A CountVectorizer for these `words`, or one that is yet to learn them."""
        from sklearn.feature_extraction.text import CountVectorizer

        # This alone decides a word's value: 1 if the cell has it, however often.
        vectorizer = CountVectorizer(vocabulary=words, binary=True, dtype=np.float64)
        if self.separator:
            return vectorizer.set_params(analyzer=partial(_options, separator=self.separator))
        return vectorizer.set_params(
            token_pattern=_WORD_OR_CHARACTER if self.by_character else WORD
        )


@dataclass(frozen=True)
class Vocabulary:
    """The words of one column's training rows, and how its cells are cut into words."""

    tokenizer: Tokenizer
    words: dict[str, int]  # each word's column

    @classmethod
    def learn(cls, cells: pd.Series, tokenizer: Tokenizer) -> tuple[Self, csr_array]:
        """The vocabulary of these cells, and what `encode` gives for them."""
        rows, distinct = distinct_cells(cells)
        vectorizer = tokenizer.vectorizer()
        try:
            matrix = csr_array(vectorizer.fit_transform(map(str, distinct)))
        except ValueError:
            raise GdcurveError(f"The column {cells.name!r} holds no word. Check --text.") from None
        # Sorted, since the order of first appearance would give away the first texts.
        words = {word: int(column) for word, column in sorted(vectorizer.vocabulary_.items())}
        return cls(tokenizer, words), matrix[rows]

    def encode(self, cells: pd.Series, decimal: str | None = None) -> csr_array:
        """A matrix with a row for each cell and a column for each word. New words are dropped."""
        rows, distinct = distinct_cells(cells)
        return csr_array(self.tokenizer.vectorizer(self.words).transform(map(str, distinct)))[rows]


def mean_words(texts: list[str]) -> float:
    """The mean number of words. In a script without spaces, two characters count as one."""
    return float(np.mean([len(re.sub(f"[{_UNSPACED}]{{2}}", " w", t).split()) for t in texts]))


def words_recur(cells: list[str]) -> bool:
    """Whether these different cells have several words each, and share some of them.

    Only spaces part words here, so that rec_P01_1 or an e-mail address is one word.
    """
    spaced = (re.sub(f"([{_UNSPACED}])", r" \1 ", cell).casefold().split() for cell in cells)
    rows = [[word.strip(".,;:!?()\"'") for word in row] for row in spaced]
    # In a short cell, a word with a digit is a code, as in PC 17599.
    if np.mean(list(map(len, rows))) < SENTENCE:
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
    options = (cell_text(part).strip("[]{}'\" ").casefold() for part in cell.split(separator))
    return [option for option in options if option not in MISSING]


def _share_with_common_word(rows: list[list[str]]) -> float:
    """The share of rows with a word that recurs. Words in nearly every row do not count."""
    counts = Counter(word for row in rows for word in set(row))
    common = {word for word, count in counts.items() if 1 < count <= _NEARLY_ALL * len(rows)}
    return float(np.mean([not common.isdisjoint(row) for row in rows]))


def _lacks_spaces(texts: list[str]) -> bool:
    """Whether a good part of the text is in runs that are too long to be words."""
    runs = [len(run) for text in texts for run in _UNSPACED_RUN.findall(text)]
    return sum(runs) > max(_LONGEST_MEAN_WORD * len(runs), sum(map(len, texts)) / 10)

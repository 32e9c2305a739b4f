"""Which cells are text, and the words that each holds. Tick boxes are cut into options likewise."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from gdcurve.errors import GdcurveError
from gdcurve.reading.cells import MISSING, MOST, cell_text, distinct_cells, spread_sample
from gdcurve.reading.columns.base import Column, Values
from gdcurve.reading.columns.identifiers import keys_of

# Accents and vowel signs, which \w leaves out, so that it would cut a Hindi word into letters.
_MARKS = "".join(c for c in map(chr, range(0x300, 0x1800)) if unicodedata.category(c)[0] == "M")
WORD = rf"[\w'{_MARKS}]+|[^\w\s]"
# Thai, Lao, Burmese, Khmer, kana and Han are written without spaces between words.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
_UNSPACED_RUN = re.compile(rf"[{_UNSPACED}]+")
_WORD_OR_CHARACTER = rf"(?:(?![{_UNSPACED}])[\w'{_MARKS}])+|\S"
_LONGEST_MEAN_WORD = 5  # characters; longer runs are clauses that nobody has cut into words
SENTENCE = 5  # words; names and codes have fewer
GOOD_PART = 1 / 3  # of the cells, which must show a sign of text or of tick boxes
_SEPARATORS = ";|,"
_FEWEST_COMBINATIONS = 5  # with fewer, each combination of options is just a level
_NEARLY_ALL = 0.9


@dataclass(frozen=True)
class Text(Column):
    separator: str | None = None  # between the options, if the cells are tick boxes
    by_character: bool = False
    words: dict[str, int] = field(default_factory=dict)  # the training rows', each with its column

    @classmethod
    def learn(cls, cells: pd.Series, separator: str | None = None) -> tuple[Self, Values]:
        sample = spread_sample(cells).dropna().map(str).tolist()
        column = cls(separator, by_character=not separator and _lacks_spaces(sample))
        matrix, words = column._words_of(cells)
        if not words:
            raise GdcurveError(f"The column {cells.name!r} holds no word. Check --text.")
        note = (
            "In a script without spaces, so that each character is a word: {}. "
            "To use real words, put spaces between them first."
        )
        values = Values(
            keys_of(cells),
            words=matrix,
            unseen=_mostly(matrix, np.bincount(matrix.indices) == 1),
            notes=[(note, str(cells.name))] if column.by_character else [],
        )
        return replace(column, words={word: index for index, word in enumerate(words)}), values

    def read(self, cells: pd.Series) -> Values:
        """A new word is dropped, and a cell is unseen if at least half of its words are new."""
        matrix, words = self._words_of(cells)
        places = np.array([self.words.get(word, -1) for word in words], np.int32)
        [known] = np.nonzero(places >= 0)
        moves = csr_array(
            (np.ones(len(known)), (known, places[known])), (len(words), len(self.words))
        )
        return Values(keys_of(cells), words=matrix @ moves, unseen=_mostly(matrix, places < 0))

    def _words_of(self, cells: pd.Series) -> tuple[csr_array, list[str]]:
        """A matrix with a row for each cell and a column for each word, and those words, sorted."""
        from sklearn.feature_extraction.text import CountVectorizer

        # This alone decides a word's value: 1 if the cell has it, however often.
        vectorizer = CountVectorizer(binary=True, dtype=np.float64)
        if self.separator:
            analyzer = partial(_options, separator=self.separator, known=self.words)
            vectorizer.set_params(analyzer=analyzer)
        else:
            vectorizer.set_params(token_pattern=_WORD_OR_CHARACTER if self.by_character else WORD)
        rows, distinct = distinct_cells(cells)
        texts = (unicodedata.normalize("NFC", "" if c is None else str(c)) for c in distinct)
        try:
            matrix = csr_array(vectorizer.fit_transform(texts))
        except ValueError:  # there is no word
            return csr_array((len(cells), 0)), []
        return matrix[rows], vectorizer.get_feature_names_out().tolist()


def _mostly(matrix: csr_array, words: np.ndarray) -> int:
    """In how many rows these words are at least half of all."""
    totals = np.diff(matrix.indptr)
    return int(np.count_nonzero((totals > 0) & (matrix @ words >= totals / 2)))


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
    return bool(np.mean(list(map(len, rows))) >= 1.5 and _share_with_common_word(rows) >= GOOD_PART)


def option_separator(cells: list[str]) -> str | None:
    """The sign between the options, if these different cells are tick boxes, such as Bus;Train."""
    if len(cells) < _FEWEST_COMBINATIONS:
        return None
    for separator in _SEPARATORS:
        if sum(separator in cell for cell in cells) < GOOD_PART * len(cells):
            continue
        rows = [_options(cell, separator) for cell in cells]
        counts = Counter(option for row in rows for option in set(row))
        recurring = sum(count for count in counts.values() if count > 1)
        # An option moves up when earlier ones are not ticked. The parts of "Austin, TX" never do.
        moves = {row[0] for row in rows if row} & {option for row in rows for option in row[1:]}
        if (
            moves
            and recurring >= MOST * counts.total()
            and _share_with_common_word(rows) >= GOOD_PART
        ):
            return separator
    return None


def _options(cell: str, separator: str, known: Collection[str] = ()) -> list[str]:
    """A list such as ['Bus', 'Train'] loses its brackets and quotes.

    Later cells may part their options by another sign, so one that is not `known` is cut again.
    """
    options = []
    for part in cell.split(separator):
        option = cell_text(part).strip("[]{}'\" ").casefold()
        if known and option not in known and (other := set(_SEPARATORS) & set(option)):
            options += _options(option, min(other, key=_SEPARATORS.index), known)
        elif option not in MISSING:
            options.append(option)
    return options


def _share_with_common_word(rows: list[list[str]]) -> float:
    """The share of rows with a word that recurs. Words in nearly every row do not count."""
    counts = Counter(word for row in rows for word in set(row))
    common = {word for word, count in counts.items() if 1 < count <= _NEARLY_ALL * len(rows)}
    return float(np.mean([not common.isdisjoint(row) for row in rows]))


def _lacks_spaces(texts: list[str]) -> bool:
    """Whether a good part of the text is in runs that are too long to be words."""
    runs = [len(run) for text in texts for run in _UNSPACED_RUN.findall(text)]
    return sum(runs) > max(_LONGEST_MEAN_WORD * len(runs), sum(map(len, texts)) / 10)

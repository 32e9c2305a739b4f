"""41 real tables for benchmarks, rebuilt from the PyPI packages that hold them."""

from collections.abc import Iterator
from pathlib import Path


def corpus_tables(folder: Path) -> Iterator[tuple[str, Path]]:
    """Each table's name, and a CSV file in `folder` whose label is `target`."""
    for path in sorted(folder.glob("*.csv.gz")):
        yield path.name.removesuffix(".csv.gz"), path

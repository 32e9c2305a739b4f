"""A model's own choice of columns: the options `columns=` and `drop=`, which any model takes."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from gdcurve.errors import UsageError
from gdcurve.models.base import Model
from gdcurve.models.registry import build_models
from gdcurve.reading.dataset import Dataset
from gdcurve.reading.names import Names
from gdcurve.reading.schema import Schema
from gdcurve.settings.fields import as_tuple
from gdcurve.settings.syntax import split_spec


@dataclass(frozen=True)
class Selection:
    columns: tuple[str, ...] | None = None  # use only these; None for all
    drop: tuple[str, ...] = ()

    def left_out(self, schema: Schema) -> frozenset[str]:
        """The exact names of the columns that the model does not get."""
        if self.columns is None and not self.drop:
            return frozenset()
        available = frozenset(schema.column_names)
        kept = available if self.columns is None else _found(self.columns, schema)
        kept -= _found(self.drop, schema)
        if not kept:
            raise UsageError("A model's columns= and drop= leave it no column to learn from.")
        return available - kept

    def of(self, dataset: Dataset) -> Dataset:
        """The same rows, with the model's own columns."""
        left_out = self.left_out(dataset.schema)
        return dataset.without(left_out, "the model's own choice") if left_out else dataset


class Contender(NamedTuple):
    model: Model
    selection: Selection


def build_contenders(specs: Iterable[object], *, trusted: bool) -> dict[str, Contender]:
    """As `build_models`, but each model comes with its choice of columns."""
    plain_specs: list[object] = []
    selections = []
    for given in specs:
        short, spec = given if isinstance(given, tuple) else (None, given)
        selection = Selection()
        if isinstance(spec, str):
            plain, selection = _take_selection(spec)
            given = (short or spec, plain)
        plain_specs.append(given)
        selections.append(selection)
    models = build_models(plain_specs, trusted=trusted)
    pairs = zip(models, selections, strict=True)
    return {name: Contender(models[name], selection) for name, selection in pairs}


def _take_selection(spec: str) -> tuple[str, Selection]:
    """The model's text without `columns=` and `drop=`, and what those say."""
    name, options = split_spec(spec)
    columns, drop = options.pop("columns", None), options.pop("drop", "")
    plain = ":".join([name, *(f"{key}={text}" for key, text in options.items())])
    return plain, Selection(None if columns is None else _names(columns), _names(drop))


def _names(text: str) -> tuple[str, ...]:
    """One name, or several in brackets."""
    in_brackets = text[:1] in "([" and text[-1:] in ")]"
    return as_tuple(text[1:-1]) if in_brackets else (text,)


def _found(asked: Iterable[str], schema: Schema) -> frozenset[str]:
    names, unused = Names(schema.column_names), Names(schema.left_out)
    found = set()
    for name in asked:
        if names.position(name) is None and (place := unused.position(name)) is not None:
            reason = list(schema.left_out.values())[place]
            raise UsageError(
                f"A model names the column {name!r}, which no model gets ({reason}). "
                "Leave it out, or make it a feature with --columns, --categorical or --text."
            )
        found.add(names.shown[names.find(name, "column of a model")])
    return frozenset(found)

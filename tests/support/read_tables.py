"""A user's table as a run would read it, with what the run would say of it."""

from dataclasses import dataclass

from gdcurve.dependence.split import Split, settle_split
from gdcurve.pipeline.preparation import account_of
from gdcurve.reading.load import load_dataset
from gdcurve.settings.run import Settings
from gdcurve.table import Table


@dataclass(frozen=True, eq=False, kw_only=True)
class ReadTable(Table):
    split: Split
    reading: dict
    findings: list

    @property
    def schema(self):
        return self.split.dataset.schema

    @property
    def groups(self):
        return self.split.dependence.groups

    @property
    def times(self):
        return self.split.dependence.times

    @property
    def said(self):
        return " ".join(finding.text for finding in self.findings)

    def later(self, data):
        """The table that these later rows give."""
        return self.schema.table(self.schema.read(self.schema.open(data)))


def load_table(data, options, **more):
    """With no search for groups or time."""
    return _read_table(Split(load_dataset(data, options, **more)))


def load_and_split(data, options, **more):
    return _read_table(settle_split(load_dataset(data, options, **more)))


def read_without(names, data, options, **more):
    """With some columns taken out after they were read."""
    return _read_table(Split(load_dataset(data, options, **more).without(names, "--drop")))


def _read_table(split):
    reading, findings = account_of(Settings(data="table.csv"), split)
    return ReadTable(**vars(split.dataset.table), split=split, reading=reading, findings=findings)

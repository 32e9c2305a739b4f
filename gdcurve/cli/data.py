"""`gdcurve datasets` and `gdcurve fetch`."""

import shutil
import textwrap
from pathlib import Path

import click

from gdcurve.datasets.builtin.catalogue import CORPORA, PANELS, SOURCES, Origin, expand, uci_id
from gdcurve.errors import GdcurveError, UsageError


@click.command()
@click.option("--credits", is_flag=True, help="Also say whose work each table is.")
def datasets(credits: bool) -> None:
    """List the built-in datasets, with their caveats."""
    from rich.console import Console
    from rich.table import Column, Table

    from gdcurve.datasets.downloads.fetch import local_file

    counts = (Column(heading, justify="right") for heading in ("rows", "columns"))
    table = Table("dataset", *counts, "kind", "positive (rows)", "data", box=None, pad_edge=False)
    for panel in PANELS.values():
        stored = "cached" if local_file(panel.source) else "to fetch"
        table.add_row(
            panel.name,
            f"{panel.rows:,}",
            str(panel.columns),
            panel.kind,
            f"{panel.positive} ({panel.positive_rows:,})",
            "snapshot" if panel.source.snapshot else stored,
        )
    for corpus in CORPORA.values():
        positive = f"{corpus.positive} ({corpus.positive_rows:,})"
        table.add_row(corpus.name, f"{corpus.rows:,}", "1", "text", positive, "snapshot")
    # Wide enough that no name is ever cut short.
    Console(width=120, markup=False, highlight=False).print(table)

    groups = ", ".join(name for name in (*SOURCES, "all") if name not in PANELS)
    click.echo(
        f"\nGroups: {groups} (the {len(PANELS)} panels). Any importable UCI table: uci:ID.\n"
    )
    width = max(40, min(shutil.get_terminal_size().columns, 100))
    caveats = {name: f"{p.source.caveat} {p.caveat}".strip() for name, p in PANELS.items()}
    for name, caveat in (caveats | {name: c.caveat for name, c in CORPORA.items()}).items():
        if caveat:
            click.echo(textwrap.fill(f"{name}: {caveat}", width, subsequent_indent="  "))
    if credits:
        click.echo("\nFrom the UCI Machine Learning Repository (CC BY 4.0 where it lists them):")
        for source in SOURCES.values():
            click.echo(f"{source.name}: {source.credit}")
        for corpus in CORPORA.values():
            click.echo(f"\n{corpus.name}: {corpus.credit}")


@click.command()
@click.argument("name")
@click.option(
    "--from",
    "file",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Take a built-in table from this file instead of the network.",
)
@click.option("--offline", is_flag=True, help="Open no connection.")
def fetch(name: str, file: Path | None, offline: bool) -> None:
    """Download a dataset, or check a snapshot against the live copy.

    NAME is a built-in dataset, a group, or uci:ID.
    """
    if id := uci_id(name):
        if file:
            raise UsageError("--from is for built-in tables. Use `gdcurve run --data FILE`.")
        click.echo(_fetch_uci(id, offline))
        return

    if name.casefold() in CORPORA:
        click.echo(f"{name}: ships as a snapshot; there is no live copy to check.")
        return

    tables = dict.fromkeys(PANELS[panel].source.name for panel in expand(name))
    if len(tables) == 1:
        click.echo(_fetch_source(SOURCES[next(iter(tables))], file, offline))
        return
    if file:
        raise UsageError(f"--from takes one table, and {name!r} is {len(tables)}. Name one.")

    failed = []
    for table in tables:
        try:
            click.echo(_fetch_source(SOURCES[table], None, offline))
        except GdcurveError as error:
            click.echo(error, err=True)
            failed.append(table)
    if failed:
        raise GdcurveError(f"Could not fetch {', '.join(failed)}. The reasons are above.")


def _fetch_uci(id: int, offline: bool) -> str:
    from gdcurve.datasets.downloads.uci import fetch_uci

    uci = fetch_uci(id, offline=offline)
    about = "no single target" if uci.target is None else f"target {uci.target!r}"
    rows, columns = uci.frame.shape
    return f"uci:{id}: {rows:,} rows, {columns:,} columns, {about}, in {uci.file}"


def _fetch_source(source: Origin, file: Path | None, offline: bool) -> str:
    from gdcurve.datasets.downloads import fetch as downloads

    if not source.snapshot:
        if file:
            return f"{source.name}: checked and stored in {downloads.import_copy(source, file)}"
        return f"{source.name}: ready in {downloads.source_file(source, offline=offline)}"
    if file:
        downloads.import_copy(source, file)
        return f"{source.name}: the file matches the snapshot."
    if not source.live_copy:
        return f"{source.name}: ships as a snapshot; there is no live copy to check."
    if downloads.is_offline(offline):
        return f"{source.name}: ships as a snapshot; not checked while offline."
    downloads.check_live_copy(source)
    return f"{source.name}: {source.live_copy} matches the snapshot."

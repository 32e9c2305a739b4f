"""`gdcurve models`."""

import inspect
import shutil
import textwrap

import click

HOW_TO_NAME = (
    "Give options as NAME:key=value:key=value, such as --models naive-bayes:smoothing=0,knn:k=3. "
    "Any scikit-learn classifier runs by its dotted name, such as "
    "sklearn.ensemble.RandomForestClassifier:n_estimators=50. "
    "Any model may name its own columns, as in hybrid:drop=(age,town) or hybrid:columns=text. "
    "A short name for the results goes in front, as in near=knn:k=3."
)


@click.command()
def models() -> None:
    """List the models, with their options and the data they accept."""
    from gdcurve.models.registry import MODELS

    width = max(40, min(shutil.get_terminal_size().columns, 100))
    for name, model in MODELS.items():
        partner = f"; partner: {model.partner}" if model.partner else ""
        click.echo(f"{click.style(name, bold=True)} ({model.kind}{partner})")
        probabilities = "" if model().gives_probabilities() else " Gives no probabilities."
        lines = [inspect.getdoc(model) or "", f"Accepts {model.accepts}.{probabilities}"]
        for key, option in model.model_fields.items():
            default = f"{option.default:g}" if isinstance(option.default, float) else option.default
            lines.append(f"  {key}={default}".ljust(20) + f" {option.description}")
        for line in lines:
            click.echo(textwrap.fill(line, width, initial_indent="  ", subsequent_indent="  "))
        click.echo()
    click.echo(textwrap.fill(HOW_TO_NAME, width, break_on_hyphens=False, break_long_words=False))

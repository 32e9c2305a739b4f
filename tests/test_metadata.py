"""What the package says of itself, against what it is."""

import ast
import re
import sys
import tomllib
from collections import Counter
from importlib.metadata import packages_distributions
from pathlib import Path

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]


def nodes(kind):
    for file in (ROOT / "gdcurve").rglob("*.py"):
        yield from (n for n in ast.walk(ast.parse(file.read_bytes())) if isinstance(n, kind))


def normalised(requirement):
    return re.match(r"[\w.-]+", requirement)[0].lower().replace("_", "-")


def test_every_imported_library_is_declared():
    extras = (
        line
        for key, lines in PROJECT["optional-dependencies"].items()
        if key != "dev"
        for line in lines
    )
    declared = set(map(normalised, [*PROJECT["dependencies"], *extras, "distributed"]))
    modules = [alias.name for node in nodes(ast.Import) for alias in node.names]
    modules += [node.module for node in nodes(ast.ImportFrom) if not node.level]
    libraries = {name.split(".")[0] for name in modules} - {*sys.stdlib_module_names, "gdcurve"}
    libraries.remove("IPython")  # only a program that it runs imports it
    providers = packages_distributions()
    assert {
        name
        for name in libraries
        if declared.isdisjoint(map(normalised, providers.get(name, [name])))
    } == set()


def test_the_citation_has_the_packages_version_and_licence():
    lines = (ROOT / "CITATION.cff").read_text(encoding="utf-8").splitlines()
    assert {f"{key}: {PROJECT[key]}" for key in ("version", "license")} <= set(lines)


def test_no_two_classes_share_a_name():
    counts = Counter(node.name for node in nodes(ast.ClassDef))
    assert [name for name, count in counts.items() if count > 1] == []

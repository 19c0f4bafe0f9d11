"""Every example in the manual runs, and the reference lists the API as it is."""

import doctest
import inspect
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import fastroc

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_links_resolve(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    monkeypatch.setenv("MPLBACKEND", "agg")
    namespace = {}
    for code in blocks(page, "python"):
        exec(compile(code, page.name, "exec"), namespace)
    commands = "".join(blocks(page, "sh")).replace("\\\n", " ")
    for arguments in re.findall(r"(?:^|\.venv/bin/)fastroc (.*)", commands, re.M):
        subprocess.run(
            [sys.executable, "-m", "fastroc", *shlex.split(arguments, comments=True)], check=True
        )
    for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8")):
        assert (page.parent / target).exists(), target


def test_the_example_script_ranks_the_markers():
    script = ROOT / "examples" / "screen_wdbc.py"
    lines = subprocess.run(
        [sys.executable, script], check=True, capture_output=True, text=True
    ).stdout.splitlines()
    assert lines[1].split()[:2] == ["worst_perimeter", "0.975"]


@pytest.mark.parametrize("name", fastroc.__all__)
def test_the_reference_names_every_argument_and_field(name):
    public, text = getattr(fastroc, name), (ROOT / "docs" / "api.md").read_text("utf-8")
    (row,) = re.findall(rf"^\| `{name}[`(].*", text, re.M)
    if inspect.isfunction(public):
        names = inspect.signature(public).parameters.keys() - fastroc.CutoffOptions.__annotations__
    else:
        names = [field for field in inspect.get_annotations(public) if not field.startswith("_")]
        names = set(names) - (
            set(fastroc.Options.__annotations__) if name == "CutoffOptions" else set()
        )
    names = set(names) - {"donor", "strata", "strata_weights", "covariates", "unadjusted_auc"}
    assert not [each for each in names if not re.search(rf"\b{each}\b", row)]


@pytest.mark.parametrize("name", fastroc.__all__)
def test_docstrings_describe_every_parameter_and_their_examples_run(name, monkeypatch):
    monkeypatch.setenv("MPLBACKEND", "agg")
    public = getattr(fastroc, name)
    text = inspect.getdoc(public)
    if inspect.isfunction(public):
        described = " ".join(re.findall(r"^([\w, ]+) : ", text, re.M)).replace(",", "").split()
        assert set(inspect.signature(public).parameters) == set(described)
        assert "\nReturns\n-------\n" in text
    test = doctest.DocTestParser().get_doctest(text, {}, name, None, 0)
    failed, attempted = doctest.DocTestRunner().run(test)
    assert attempted
    assert not failed

"""Synthetic files in the layouts that real tools write give their right answer or refusal."""

import json
import re
import shlex
from pathlib import Path

import pytest
from typer.testing import CliRunner

from fastroc._app.cli.commands import app
from tests.samples import close

FOLDER = Path(__file__).parent / "lab_files"
EXPECTED = json.loads((FOLDER / "expected.json").read_text("utf-8"))


@pytest.fixture(autouse=True)
def in_the_folder(monkeypatch):
    monkeypatch.chdir(FOLDER)


def run(name, flags, command="screen"):
    about = EXPECTED[name]
    files = [about["files"][0], *(["--samples", *about["files"][1:]] * len(about["files"][1:]))]
    usual = ["--outcome", about["outcome"], "--positive", about["case"], "--format", "json"]
    arguments = [command, *files, *usual, *shlex.split(flags)]
    return CliRunner().invoke(app, arguments, catch_exceptions=False)


@pytest.mark.parametrize(
    ("name", "flags", "said"),
    [
        ("02_olink", "--long SampleID Assay NPX", "a long table of 96 rows"),
        ("03_featurecounts", "--sample-name bam/{}.sorted.bam", "'Length', 'bam/S14"),
        ("05_repeated_genes", "", "numbered: 'CRP', 'IL6' (2 in all)"),
        ("06a_plink", "--negative 1 --marker SCORE", "Rows left out as '-9': 2"),
        ("08_geo", "", "matched by 'geo_accession'"),
        ("09_metaboanalyst", "", "markers and labels in rows"),
        ("10_censored", "", "tie below the rest: "),
        ("11_two_files", "", "joined to the sample sheet by 'sample'"),
        ("12a_spss", "", "SPSS"),
        ("12a_spss", "--negative 1", "SPSS"),
        ("14_h5ad_raw", "--layer raw", "raw/X"),
        ("22b_units", "", "row 2 skipped as units ('ng/mL')"),
        ("07_none_level", "--negative None", "Rows left out as 'Mild': 8"),
        ("15_row_numbers", "--sample-id sample_id", "matched by 'sample_id'"),
        ("16_genotypes", "--negative AA", "Rows left out as 'Aa': 8"),
        ("17a_clusters", "--cluster donor", "'donor_code'"),
        ("19b_amyloid", "", "UTF-8"),
        ("20_semicolons", "", "comma-separated"),
        ("21a_hidden", "", "sheet 'Data'"),
        ("21b_readme", "", "sheet 'Data'"),
        ("22a_div0", "--omit-missing", "24 samples"),
        ("22c_serial_dates", "", "Not used as markers: 'sample', 'visit_date'"),
        ("23_duration", "", "'time_to_freezer'"),
    ],
)
def test_answers(name, flags, said):
    result, about = run(name, flags), EXPECTED[name]
    assert said in result.stderr
    table = json.loads(result.stdout)
    assert dict(zip(table["marker"], table["auc"], strict=True)) == close(about["auc"])
    assert [max(table[n]) for n in ("n_cases", "n_controls")] == [
        about["n_cases"],
        about["n_controls"],
    ]


@pytest.mark.parametrize(
    ("name", "flags", "cause"),
    [
        ("01_headerless", "", "no header"),
        ("02_olink", "", "long table.*--long SampleID Assay NPX"),
        ("02_olink", "--marker NPX --cluster SampleID", "long table"),
        ("03_featurecounts", "", r"--sample-name 'bam/\{\}\.sorted\.bam'"),
        ("13a_10x_h5", "", "10x.*h5ad.*read_10x_h5"),
        ("13b_10x_folder", "", "10x.*h5ad.*read_10x_mtx"),
        ("07_none_level", "--omit-missing", "'None'.*--negative"),
        ("15_row_numbers", "", "'sample_id', 'No'.*--sample-id"),
        ("16_genotypes", "", "'AA', 'Aa', 'aa'.*--negative"),
        ("18b_ditto", "", "row 7 opens a quote"),
    ],
)
def test_refusals(name, flags, cause):
    result = run(name, flags)
    assert (result.exit_code, result.stdout) == (1, "")
    assert re.search(cause, result.stderr)


def test_clusters_that_differ_in_case_are_apart():
    by_name, by_code = (run("17a_clusters", f"--cluster {c}") for c in ("donor", "donor_code"))
    assert json.loads(by_name.stdout)["se"] == close(json.loads(by_code.stdout)["se"])


def test_more_genes_in_raw_are_told():
    assert "X holds 4 genes and .raw 6; --layer raw" in run("14_h5ad_raw", "").stderr

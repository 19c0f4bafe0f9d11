"""Other exports of the shapes that the reader knows."""

import json
import sys

import anndata
import numpy as np
import pandas as pd
import polars as pl
import pyreadstat
import pytest
from scipy import sparse
from typer.testing import CliRunner

import fastroc
from fastroc._app.cli.commands import app
from fastroc._app.files import h5ad
from fastroc._app.files.opening import open_dataset
from fastroc._text import quoted
from tests.app.conftest import refused

SHEET = "id,y,sex,age\nA1,1,f,50\nA10,0,f,61\nA2,1,m,70\nA3,0,f,45\n"
MAXQUANT = (
    "Protein IDs\tGene names\tPeptides\t"
    + "\t".join(
        f"{kind} {each}"
        for kind in ("Peptides", "Intensity", "LFQ intensity")
        for each in ("A3", "A2", "A10", "A1")
    )
    + "\tReverse\tid\nP1;P2\tIL6\t4"
    + "\t1" * 8
    + "\t3\t2\t10\t1\t\t0\nP3\t\t4"
    + "\t1" * 8
    + "\t0\t5\t0\t7\t\t1\nREV_\tIL6\t4"
    + "\t1" * 12
    + "\t+\t2\n"
)


def scores(data):
    return {name: list(data.column(name)) for name in data.markers}


def test_maxquant(read):
    with refused("--sample-name 'LFQ intensity {}', or another of 'Intensity {}', 'Peptides {}'"):
        read(MAXQUANT, SHEET)
    options = {
        "sample_name": "LFQ intensity {}",
        "marker_id": "Gene names",
        "where": ["Reverse!=+", "sex=F"],
    }
    data = read(MAXQUANT, SHEET, **options).select("y", None)
    assert scores(data) == {"IL6": [1, 10, 3], "(row 3)": [7, 0, 0]}
    assert data.notes == [
        "Samples left out where 'sex' is not 'f': 1.",
        "Markers left out where 'Reverse' is '+': 1.",
    ]
    assert "LFQ intensity A2" not in data.unused


def test_a_join_names_whom_it_leaves_out(read):
    wide = "x,Sample\n3,a3\n9,QC\n1,A1\n10,A10\n2,A2\n1.5,A1\n"
    data = read(wide, SHEET).select("y", None, covariates=["age"])
    assert scores(data) == {"x": [3, 1, 10, 2, 1.5]}
    assert list(data.adjustment["covariates"]["age"]) == [45, 50, 61, 70, 50]
    assert "sample sheet lacks them: 'QC' (1 in all)" in data.notes[0]
    with refused("no scores for 'A2', and the sample sheet has no row for 'QC'.*--omit-missing"):
        read(wide.replace("2,A2\n", ""), SHEET)
    assert (
        "lack them: 'A2'" in read(wide.replace("2,A2\n", ""), SHEET, omit_missing=True).remarks[0]
    )
    with refused("in both files, and they differ"):
        read("id,y,x\nA1,0,1\nA10,0,2\nA2,1,3\nA3,0,4\n", SHEET, outcome="y")
    with refused("'n', 'who' each match"):
        read("n,who,x\nA1,A2,5\nA2,A3,6\nA3,A1,7\n", SHEET)


def test_a_long_table_with_a_sheet_and_a_condition(read):
    rows = [
        f"{each},{assay},{at},PASS"
        for at, each in enumerate(["A1", "A2", "A3", "A10"])
        for assay in "pq"
    ]
    content = "\n".join(["Sample,Assay,NPX,QC", *rows, "A1,p,oops,WARN"])
    data = read(content, SHEET, long=["Sample", "Assay", "NPX"], where=["QC=PASS"]).select(
        "y", None
    )
    assert (scores(data)["q"], data.y.to_list()) == ([0, 1, 2, 3], ["1", "1", "0", "0"])


def test_rows_of_labels(read):
    content = ",m/z,a,b,c,d\nClass,,1,0,1,0\nBatch,,u,u,v,v\n"
    content += "g,101.5,4,3,2,1\nh,99,1,<1,2,3\nage,,5,6,7,8\n"
    data = read(content, outcome="class", labels=["age"]).select(
        "class", None, strata="Batch", covariates=["age"]
    )
    assert scores(data) == {"g": [4, 3, 2, 1], "h": [1, 0.5, 2, 3]}
    assert "m/z" in data.unused


def test_geo_characteristics_may_change_lines(read):
    head = "!Series_title\tx\n" * 80 + '!Sample_geo_accession\t"G1"\t"G2"\n'
    head += '!Sample_characteristics_ch1\t"state: ill"\t"age: 5"\n'
    head += '!Sample_characteristics_ch1\t""\t"state: well"\n'
    table = '!series_matrix_table_begin\n"ID_REF"\t"G2"\t"G1"\n"7"\t1\t2\n"8"\t1\tx\n'
    dataset = read(head + table + "!series_matrix_table_end\n")
    assert scores(dataset.select("state", "ill", markers=["7"])) == {"7": [2, 1]}
    with refused("row 87, sample 'G1'"):
        dataset.select("state", "ill")
    with refused("cut short"):
        read(head + table)


@pytest.mark.parametrize(
    ("cells", "ranks"),
    [
        ("<0.1 0.1 <0.1 1000 >1000 >1000", [0, 1, 0, 2, 3, 3]),
        ("<0.1 0.3 <0.5 0.5 >9 10 >20 9", [0, 0, 0, 1, 3, 3, 3, 2]),
        ("≤1 1 2 >=5 5 3", [0, 0, 1, 3, 3, 2]),
        ("<LOD -2 0 >ULOQ", [0, 1, 2, 3]),
        ("<0 0 -1 2", [0, 1, 0, 2]),
        ("<0,5 0,25 1,5 0,5", [0, 0, 2, 1]),
    ],
)
def test_values_beyond_limits_tie(read, cells, ranks):
    data = read(
        "y;x\n" + "".join(f"{at % 2};{cell}\n" for at, cell in enumerate(cells.split()))
    ).select("y", None)
    assert np.unique(data.column("x"), return_inverse=True)[1].tolist() == ranks
    assert f"below the rest: {ranks.count(0)}, in 'x'" in data.notes[0]


def test_limits_that_say_nothing_are_refused(read):
    with refused("holds '<5' in row 2"):
        read("y,x\n1,<5\n0,>2\n1,3\n").select("y", None)
    with refused("only markers may"):
        read("y,x,w\n1,5,>3\n0,2,1\n").select("y", None, sample_weight="w")


def test_a_first_subject_is_not_taken_for_units(read):
    with refused("'oops' in row 2"):
        read("y,x\nill,oops\nwell,1\nill,2\nwell,3\n").select("y", "ill")


def test_text_parted_by_spaces(read):
    content = '"who" "y" "a b"\n"r1" "Ann Lee" 1  2.5\n"r2"   "Bo" 0 1.5 \n'
    assert scores(read(content).select("y", None)) == {"a b": [2.5, 1.5]}


@pytest.mark.parametrize("kind", ["sav", "dta", "xport"])
def test_statistical_packages(tmp_path, kind):
    frame = pd.DataFrame({"y": [2, 1, 2, 1, 9], "race": [1, 2, 3, 1, 2], "x": [4.5, 1, 3, 2, 0]})
    words = {"y": {1: "well", 2: "ill"}, "race": {1: "a", 2: "b", 3: "c"}}
    getattr(pyreadstat, f"write_{kind}")(
        frame, str(tmp_path / "a"), **{} if kind == "xport" else {"variable_value_labels": words}
    )
    dataset = open_dataset(tmp_path / "a", max_bytes=10**5, where=["y!=9"])
    data = dataset.select("y", "2", covariates=["race"])
    assert fastroc.auc(data.y, data.X, **data.options).tolist() == [1]
    assert data.classes.cases == ["2" if kind == "xport" else "ill"]
    assert data.adjustment["covariates"]["race"].dtype.is_numeric() == (kind == "xport")
    (tmp_path / "a").write_bytes((tmp_path / "a").read_bytes()[:150])
    with refused("cannot be read"):
        open_dataset(tmp_path / "a")


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix, sparse.csc_matrix])
def test_cells_with_a_sheet_and_a_condition(tmp_path, monkeypatch, form):
    monkeypatch.setattr(h5ad, "_MOST_LOADED", 0)
    obs = pd.DataFrame(index=["A3", "X", "A2", "A10", "A1"])
    anndata.AnnData(form(np.arange(10.0).reshape(5, 2)), obs).write_h5ad(tmp_path / "a")
    (tmp_path / "b").write_text(SHEET)
    data = open_dataset(tmp_path / "a", samples=tmp_path / "b", where=["sex=f"]).select("y", None)
    assert (scores(data)["1"], data.y.to_list()) == ([1, 7, 9], ["0", "0", "1"])


@pytest.mark.parametrize(
    ("where", "message"),
    [
        (["sax=f"], "did you mean 'sex'"),
        (["sex=x"], "values of 'sex' are 'f', 'm'"),
        (["sex"], "COLUMN=VALUE"),
        (["sex=m", "y=0"], "leaves nothing"),
    ],
)
def test_conditions_that_cannot_be_met(read, where, message):
    with refused(message):
        read(SHEET, where=where)


def test_a_result_records_how_to_repeat_it(tmp_path):
    (tmp_path / "a").write_text(SHEET + "B,1,f,55\nC,0,m,40\n")
    usual = [
        "screen",
        str(tmp_path / "a"),
        "--outcome",
        "y",
        "--resamples",
        "50",
        "--where",
        "sex=f",
        "--where",
        "sex=m",
    ]
    CliRunner().invoke(app, [*usual, "-o", str(tmp_path / "a.parquet")])
    record = json.loads(pl.read_parquet_metadata(tmp_path / "a.parquet")["fastroc"])
    assert (record["version"], record["classes"]["cases"], record["counts"]["n_cases"]) == (
        fastroc.__version__,
        ["1"],
        3,
    )
    assert record["options"]["where"] == ["sex=f", "sex=m"]
    again = json.loads(
        CliRunner().invoke(app, [*usual, "--seed", str(record["seed"]), "--format", "json"]).stdout
    )
    assert (
        again["bootstrap_low"] == pl.read_parquet(tmp_path / "a.parquet")["bootstrap_low"].to_list()
    )
    assert again["fastroc"]["method"] == record["method"] == again["method"]
    assert "The random seed was " in CliRunner().invoke(app, usual).stderr


def test_commands_are_quoted_for_the_system(monkeypatch):
    words = "C:\\py\\python.exe", "Sample ID", "bam/{}.bam", "a&b"
    monkeypatch.setattr(sys, "platform", "win32")
    assert quoted(*words) == 'C:\\py\\python.exe "Sample ID" "bam/{}.bam" "a&b"'
    monkeypatch.setattr(sys, "platform", "linux")
    assert quoted(*words[1:]) == "'Sample ID' 'bam/{}.bam' 'a&b'"


def test_a_threshold_beyond_a_limit_is_refused(tmp_path):
    (tmp_path / "a").write_text("y,x\n0,9\n0,150\n1,>100\n1,500\n")
    usual = ["evaluate", str(tmp_path / "a"), "--outcome", "y", "--threshold"]
    assert "known only to lie beyond 100" in CliRunner().invoke(app, [*usual, "300"]).stderr
    assert CliRunner().invoke(app, [*usual, "100"]).exit_code == 0


def test_the_key_of_a_join(read):
    assert read("Lab,a\n11,1\n12,2\n13,3\n", "Code,y\n13,0\n12,1\n11,1\n").select(
        "y", None
    ).markers == ["a"]
    with refused("match by 'Well', but not by their IDs"):
        read("Well,id,a\nA,x1,1\nB,x2,2\nC,x3,3\n", "Well,id,y\nA,x-3,0\nB,x-1,1\nC,x-2,1\n")


def test_conditions_on_whole_numbers_and_on_flags_that_no_row_has(read):
    content = "y,x,visit,flag\n1,1,1,\n0,2,1.0,\n1,3,2,\n"
    assert read(content, where=["visit=1", "flag!=+"]).n_rows == 2

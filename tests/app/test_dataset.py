import gzip

import anndata
import h5py
import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from scipy import sparse

import fastroc
from fastroc._app.files.opening import open_dataset
from tests.app.conftest import refused

CLEAN = "state,größe,b\nill,1.5,10\nwell,0.25,30\nill,2.5,20\nwell,2.0,40\nwell,-1.0,5\n"
STATES = ["ill", "well", "ill", "well", "well"]
SCORES = {"größe": [1.5, 0.25, 2.5, 2.0, -1.0], "b": [10, 30, 20, 40, 5]}
LINES = CLEAN.splitlines()
IN_ROWS = "gene,s5,s1,s2,s3,s4\ngröße,-1.0,1.5,0.25,2.5,2.0\nb,5,10,30,20,40\n"
SHEET = "state,sample\nill,s1\nwell,S2 \nill,s3\nwell,s4\nwell,s5\n"


def assert_clean(dataset):
    data = dataset.select("state", "ill")
    assert (data.y == data.options["pos_label"]).to_list() == [state == "ill" for state in STATES]
    assert {name: list(data.column(name)) for name in data.markers} == SCORES
    result = fastroc.screen(data.y, data.X, **data.options)
    assert dict(zip(result.marker, result.auc, strict=True)) == {"größe": 5 / 6, "b": 2 / 6}


def numbered(header):
    return "\n".join([header + LINES[0], *(f"{i},{line}" for i, line in enumerate(LINES[1:]))])


FORMS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs and decimal commas": CLEAN.replace(",", "\t").replace(".", ","),
    "quoted decimal commas": "\n".join(
        ",".join(f'"{cell}"' for cell in line.split(",")).replace(".", ",") for line in LINES
    ),
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
    "BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "title": "Study 7\nExported, by hand\n\n" + CLEAN,
    "padded title": "Study 7,,\n,,\n" + CLEAN,
    "empty rows": CLEAN.replace("\nill", "\n\n,,\n  \nill") + "\n\n",
    "R's row names": numbered(""),
    "unnamed first column": numbered(","),
    "numeric ID": numbered("Patient ID,"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators in the body": CLEAN.replace("\n", ",\n").replace("b,", "b"),
    "spaces": CLEAN.replace(",", " , "),
    "letter case": CLEAN.replace("state", "State").replace("ill,2", " ILL,2"),
    "minus sign": CLEAN.replace("-", "−"),
}


@pytest.mark.parametrize("form", FORMS)
def test_text_forms_give_the_clean_result(read, form):
    assert_clean(read(FORMS[form]))


def test_says_how_it_read_and_what_it_left(read):
    dataset = read(("Title\n" + numbered(",")).replace(",", ";").encode("cp1252"))
    assert dataset.notes == ["Windows-1252 text", "semicolon-separated", "header in row 2"]
    assert dataset.outcomes() == {"state": ["ill", "well"]}
    assert (dataset.n_rows, dataset.marker_names) == (5, ["größe", "b"])
    assert dataset.select("state", "ill", exclude=["B"]).unused == ["(column 1)", "b"]


@pytest.mark.parametrize("word", ["", "NA", "n/a", "NaN", "#N/A", "null", ".", "-", " ? "])
def test_words_for_missing(read, word):
    dataset = read(CLEAN.replace("2.5", word).replace("well,-1", f"{word},-1"))
    with refused(r"'state' in row 6; use --omit-missing"):
        dataset.select("state", "ill")
    data = dataset.select("state", "ill", omit_missing=True)
    result = fastroc.screen(data.y, data.X, **data.options)
    assert (result.n_cases.tolist(), result.n_controls.tolist()) == ([1, 2], [2, 2])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("2.5", "<x"), "'größe' holds '<x' in row 4"),
        ("Title\n" + CLEAN.replace("\nill,2.5", "\n\nill,2.5o"), "'2.5o' in row 6"),
        (CLEAN + "ill,1,2\n" * 20_000 + "ill,1,x\n", "'b' holds 'x' in row 20,007"),
        ("state,a\nill,1%\nwell,2%\n", "'1%' in row 2"),
        (CLEAN.replace("2.5", "NA"), "missing, for 'größe' in row 4"),
        (CLEAN.replace("größe", "b "), "duplicate column names: 'b'"),
        (CLEAN.replace("1.5", "1,5"), "row 2 has 4 cells but the header has 3"),
        (CLEAN.replace("ill,1.5", '"ill,1.5'), "row 2 opens a quote"),
        (CLEAN.replace("well,2", "wel,2"), "holds 3: 'ill', 'wel', 'well'"),
        ("state;a\nill;1,234\nwell;987\n", "'1,234' in row 2 .* --decimal"),
        ("state;a\nill;1,5\nwell;2.5\nill;3,5\n", "'2.5' in row 3"),
        ("", "empty"),
        ("state,a\n", "no rows"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], "cut short"),
        (b"PK\x03\x04 cut", "not a readable workbook"),
        (b"PAR1\x15 cut", "Parquet file cannot be read"),
        (b"\x89HDF cut", "not a readable .h5ad"),
    ],
    ids=lambda value: ascii(value[:30]),
)
def test_faults_are_named(read, content, message):
    with refused(message):
        read(content).select("state", "ill")


def test_a_faulty_column_can_be_excluded(read):
    data = read(CLEAN.replace("2.5", "low")).select("state", "ill", exclude=["größe"])
    assert data.markers == ["b"]


@pytest.mark.parametrize(("decimal", "value"), [(",", 1.234), (".", 1234)])
def test_decimal_settles_ambiguity(read, decimal, value):
    data = read("y;a\n1;1,234\n0;987\n", decimal=decimal).select("y", None)
    assert data.column("a").to_list() == [value, 987]


@pytest.mark.parametrize("base", [2**53, 2**64 - 5])
def test_large_integers_stay_exact(read, base):
    data = read(f"y,a,b\n0,{base},0.5\n1,{base + 1},1\n").select("y", None)
    assert data.column("a").to_list() == [base, base + 1]
    assert fastroc.auc(data.y, data.X, **data.options).tolist() == [1, 1]


@pytest.mark.parametrize(
    ("case", "control", "positive"),
    [("1.0", "0", None), ("TRUE", "false", None), ("+", "-", "+"), ("2", "1", "2.0")],
)
@pytest.mark.parametrize("repeats", [1, 6000])
def test_outcome_codes(read, case, control, positive, repeats):
    data = read("y,a\n" + f"{case},2\n{control},1\n" * repeats).select("y", positive)
    assert fastroc.auc(data.y, data.column("a"), **data.options) == 1


def test_design_columns(read):
    dataset = read("y,a,who,n\n1,2,1.1,3\n0,1,1.10,2\n\n1,3,2,1\n0,1,2,-1\n")
    assert dataset.select("y", None, cluster="who").options["cluster"].n_unique() == 3
    with refused("'n' needs a weight of 0 or more in row 6"):
        dataset.select("y", None, frequency="n")


@pytest.mark.parametrize("content", [IN_ROWS, IN_ROWS.removeprefix("gene,"), IN_ROWS[4:]])
def test_markers_in_rows(read, content):
    assert_clean(read(content, SHEET))


@pytest.mark.parametrize(
    ("content", "sheet", "message"),
    [
        (IN_ROWS, SHEET.replace("s4", "s9"), "no scores for 's9'.*no row for 's4'"),
        (IN_ROWS, SHEET + "ill,s1\n", "duplicate sample IDs in the sample sheet: 's1'"),
        (IN_ROWS.replace("30", "5?"), SHEET, "'b' holds '5.' in row 3, sample 's2'"),
    ],
)
def test_sample_sheet_faults(read, content, sheet, message):
    with refused(message):
        read(content, sheet).select("state", "ill")


def workbook(path, rows, first_row=0):
    with xlsxwriter.Workbook(path) as book:
        book.add_worksheet("Notes").write(0, 0, "Nothing here")
        sheet = book.add_worksheet("Data")
        sheet.write(0, 0, "Title")
        for index, row in enumerate(rows, first_row + 2):
            sheet.write_row(index, 1, row)
    return path


def test_excel(tmp_path):
    rows = [["state", *SCORES], *zip(STATES, *SCORES.values(), strict=True)]
    assert_clean(open_dataset(workbook(tmp_path / "a.xlsx", rows), sheet="data", max_bytes=10**6))
    with xlsxwriter.Workbook(tmp_path / "cover.xlsx") as book:
        book.add_worksheet("Notes").write_column(0, 0, ["Study", "Exported"])
        book.add_worksheet("Data")
    with refused("'Notes', 'Data'.*--sheet"):
        open_dataset(tmp_path / "cover.xlsx").select("state", "ill")
    rows = [["y", "a", "b"], [1, 1.25e-12, 1], *[[0, 1 / 3, 2]] * 2000, [0, 0, "low"]]
    dataset = open_dataset(workbook(tmp_path / "b.xlsx", rows), sheet="Data")
    assert dataset.select("y", None, markers=["a"]).column("a")[:2].to_list() == [1.25e-12, 1 / 3]
    with refused(r"'low' in row 2,005"):
        dataset.select("y", None)


def test_parquet(tmp_path):
    frame = pl.DataFrame({"state": pl.Series(STATES, dtype=pl.Categorical), **SCORES})
    frame.with_columns(tags=pl.lit([1]), day=pl.date(2020, 1, 2)).write_parquet(tmp_path / "a")
    assert_clean(open_dataset(tmp_path / "a"))


def h5ad(path, form=np.asarray):
    matrix = form(np.array(list(SCORES.values())).T)
    obs, var = pd.DataFrame({"state": STATES}, list("vwxyz")), pd.DataFrame(index=list(SCORES))
    anndata.AnnData(matrix, obs, var, layers={"negated": -matrix}).write_h5ad(path)
    return path


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_h5ad(tmp_path, form):
    path = h5ad(tmp_path / "a.h5ad", form)
    assert_clean(open_dataset(path))
    data = open_dataset(path, layer="negated").select("state", "ill", markers=["b"])
    assert fastroc.auc(data.y, data.X, **data.options).tolist() == [4 / 6]


def test_h5ad_links_are_not_followed(tmp_path):
    with h5py.File(h5ad(tmp_path / "a.h5ad"), "a") as file:
        del file["X"]
        file["X"] = h5py.ExternalLink(h5ad(tmp_path / "b.h5ad"), "X")
    with refused("links to data elsewhere"):
        open_dataset(tmp_path / "a.h5ad")


def test_size_is_bounded_once_unpacked(tmp_path):
    (tmp_path / "a.gz").write_bytes(gzip.compress(CLEAN.encode() * 20_000))
    pl.DataFrame({"a": np.zeros(10**6)}).write_parquet(tmp_path / "a.parquet")
    workbook(tmp_path / "a.xlsx", [["far", "down"]], first_row=10**6)
    with h5py.File(h5ad(tmp_path / "a.h5ad"), "a") as file:
        file.create_dataset("layers/large", (10**5, 10**5), "f4", chunks=True)
    for path in tmp_path.iterdir():
        assert path.stat().st_size < 2**19
        with refused(r"over 0.5 MB once unpacked"):
            open_dataset(path, max_bytes=2**19)


def test_a_marker_may_share_the_outcomes_name(read):
    data = read(IN_ROWS.replace("größe", "state"), SHEET).select("state", "ill")
    assert data.markers == ["state", "b"]


def test_long_parquet_text_is_refused_before_it_is_read(tmp_path, monkeypatch):
    pl.DataFrame({"note": [str(row) * 10**6 for row in range(5)]}).write_parquet(tmp_path / "a")
    monkeypatch.delattr(pl.LazyFrame, "drop")
    with refused("once unpacked"):
        open_dataset(tmp_path / "a", max_bytes=10**6)

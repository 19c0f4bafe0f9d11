"""Where the reader guesses, a wrong guess changes no number or stops the reading."""

import csv
import io

import numpy as np
import polars as pl
import pytest
import xlsxwriter

import fastroc
from fastroc._app.files.opening import open_dataset
from tests.app.conftest import refused

AWKWARD = [
    *('"', '""', "6'1\"", '"quoted"', 'a "b', ",", ";", "a;b;c;d;e;f;g", "1,5", "x, y", "\t"),
    *("two\nlines", "end\n", "\r\n", "", " ", " padded ", "NA", "None", "#", "# note", "'", "\\"),
    *("=1+1", "Aβ42", "größe", "名前", "plain", "\u2028", "\x85"),
]


def random_table(rng):
    """Rows under a header, with text columns at random places, and the scores that they hold."""
    size = int(rng.integers(4, 90))
    scores = {f"m{at}": rng.normal(size=size).round(2).tolist() for at in range(rng.integers(1, 4))}
    columns = {"state": ["ill", "well", *rng.choice(["ill", "well"], size - 2)], **scores}
    for at in range(rng.integers(1, 4)):
        words = [f"{AWKWARD[i]}" for i in rng.integers(len(AWKWARD), size=rng.integers(1, 5))]
        odd = rng.random(size) < rng.choice([0.05, 0.3, 1])
        # A column that holds a number is a marker, and a faulty one.
        words = [f"{word} or so" if word == "1,5" else word for word in words]
        columns[f"note{at}"] = [rng.choice(words).item() if each else "plain" for each in odd]
    names = rng.permutation(list(columns)).tolist()
    return [names, *zip(*(columns[name] for name in names), strict=True)], columns["state"], scores


def assert_whole(dataset, states, scores):
    data = dataset.select("state", "ill")
    assert data.y.to_list() == states
    assert {name: data.column(name).to_list() for name in data.markers} == scores


@pytest.mark.parametrize("seed", range(150))
def test_tables_with_awkward_text_come_back_whole(read, seed):
    rng, text = np.random.default_rng(seed), io.StringIO()
    rows, states, scores = random_table(rng)
    writer = csv.writer(
        text,
        delimiter=rng.choice([",", ";", "\t"]).item(),
        quoting=int(rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC])),
    )
    writer.writerows(rows)
    encoding = rng.choice(["utf-8", "utf-8-sig", "utf-16"]).item()
    assert_whole(read(text.getvalue().encode(encoding)), states, scores)


def test_tables_without_quoting_come_back_whole_or_not_at_all(read):
    whole = 0
    for seed in range(300):
        rng = np.random.default_rng(seed)
        rows, states, scores = random_table(rng)
        separator = rng.choice([",", ";", "\t"]).item()
        try:
            dataset = read("".join(separator.join(map(str, row)) + "\n" for row in rows))
            dataset.select("state", "ill")
        except ValueError:
            continue
        assert_whole(dataset, states, scores)
        whole += 1
    assert 100 < whole < 300


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("S1,ill,1.5\nS2,well,2.5\nS3,ill,3\n", "no header"),
        ("Title\nS1,1,,7\nS2,0,2.5,8\nS3,1,3,9\n", "no header: row 2"),
        ("state,a,b\nill,1,2\nwell,4\nill,5,6\n", "row 3 has 2 cells"),
        ("state,a,b,c\nill,1,2,3\nwell,4,\nill,5,6,7\n", "row 3 has 3 cells"),
        ('n,state,a\n",ill,1\n",well,2\nx,ill,3\nx,well,1\n', "row 2 opens a quote"),
        ('state,a,n\nill,1,x\nwell,2,"\n', "row 3 opens a quote"),
        ("state,a\nill,1,5\nwell,2,5\nill,3,5\n", "row 2 has 3 cells"),
        ("state,a\nill,1\nwell,2\n".encode("utf-16-le"), "--encoding"),
        ("state,a\nill,1\nwell,2\nNone,3\n", "--negative"),
        (
            "id,state,k,a\n"
            + "".join(
                f"{i},{'ill' if i % 2 else 'well'},{k},{i}\n" for i in range(6) for k in "uv"
            ),
            "long table",
        ),
    ],
)
def test_doubts_stop_the_reading(read, content, message):
    with refused(message):
        read(content).select("state", "ill", omit_missing=True)


@pytest.mark.parametrize(
    ("content", "outcome", "markers"),
    [
        ("y,400.5,401.5\n1,2,3\n0,1,2\n", "y", ["400.5", "401.5"]),
        ("0,1,2\n1,2,3\n0,1,2\n", "0", ["1", "2"]),
        ("y,a,note\n1,2,x\n0,1\n", "y", ["a"]),
        ("No,y,NO,visitDate,PlateID,a\n1,1,5,45000,7,2\n2,0,3,45001,7,1\n", "y", ["NO", "a"]),
    ],
)
def test_harmless_oddities(read, content, outcome, markers):
    data = read(content).select(outcome, None)
    assert (data.markers, len(data.y)) == (markers, 2)


def classes(read, outcomes, *labels):
    content = "y,x\n" + "".join(f"{label},{at}\n" for at, label in enumerate(outcomes.split()))
    data = read(content).select("y", *labels, omit_missing=True)
    curve = fastroc.roc(data.y, data.X, **data.options)
    return (curve.n_cases, curve.n_controls, curve.n_excluded, curve.n_omitted), " ".join(
        data.notes
    )


@pytest.mark.parametrize(
    ("outcomes", "labels", "counts", "note"),
    [
        ("Ill ill well", ["ill"], (2, 1, 0, 0), "one class: 'Ill', 'ill'"),
        ("AA aa aa", ["aa"], (2, 1, 0, 0), ""),
        ("AA Aa aa aa", ["aa", "AA"], (2, 1, 1, 0), "left out as 'Aa': 1"),
        ("AA Aa aa aa", [["aa", "Aa"], "AA"], (3, 1, 0, 0), ""),
        ("1.1 1.10 1.10 2", ["1.10", "2"], (2, 1, 1, 0), "'1.1'"),
        ("1 01 01", ["01"], (2, 1, 0, 0), ""),
        ("1 1.0 0 0,0".replace(",", "."), [None], (2, 2, 0, 0), ""),
        ("2 1 1 -9", ["2.0", "1"], (1, 2, 1, 0), "'-9'"),
        ("EU NA NA AS", ["EU", "NA"], (1, 2, 1, 0), ""),
        ("EU NA NA AS", ["EU"], (1, 1, 0, 2), "read as missing: 'NA'"),
        ("1 0 None", [None], (1, 1, 0, 1), "read as missing: 'None'"),
        ("+ ++ - -", [["+", "++"]], (2, 2, 0, 0), ""),
    ],
)
def test_labels(read, outcomes, labels, counts, note):
    found, notes = classes(read, outcomes, *labels)
    assert found == counts
    assert note in notes


def test_rows_of_other_classes_may_have_gaps(read):
    data = read("y,x,who\na,1,p\na,3,q\nb,2,r\nb,0,s\nc,,\n").select("y", "a", "b", cluster="who")
    assert fastroc.auc(data.y, data.column("x"), **data.options) == 0.75


@pytest.mark.parametrize(
    ("sheet", "message"),
    [
        ("n,id,y\n1,3,1\n2,1,0\n3,2x,1\n", "'n', 'id' each match"),
        (",name,y\n1,P3,1\n2,P1,0\n3,P2,1\n", "counts the rows"),
    ],
)
def test_row_numbers_are_not_taken_for_ids(read, sheet, message):
    with refused(message):
        read("gene,1,2,3\ng,5,6,7\n", sheet)


def test_ids_that_differ_in_case_are_apart(read):
    data = read("gene,a1,A1,b\ng,5,6,7\n", "id,y\nA1,1\na1,0\nb,0\n").select("y", None)
    assert data.column("g").to_list() == [6, 5, 7]
    with refused("no scores for 'B'"):
        read("gene,a1,A1,b\ng,5,6,7\n", "id,y\nA1,1\na1,0\nB,0\n")


def test_long_tables(read):
    content, long = "s,m,v,y,plate\np,b,1,1,x\nq,b,2,0,x\np,a,3%,1,z\n", ["s", "m", "v"]
    dataset = read(content, long=long)
    assert dataset.select("y", None, markers=["b"]).column("b").to_list() == [1, 2]
    with refused("'3%' in sample 'p', row 4"):
        dataset.select("y", None)
    with refused("one value for each sample"):
        dataset.select("plate", "x")
    with refused("rows 2 and 5 both hold 'b' for 'p'"):
        read(content + "p,b,4,1,x\n", long=long)


def test_sheets(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "a.xlsx") as book:
        for name, outcome in ("Pilot", "y"), ("Main", "y"), ("Other", "z"):
            sheet = book.add_worksheet(name)
            for at, row in enumerate([[outcome, "x"], ["None", 1.234], ["Mild", 987]]):
                sheet.write_row(at, 0, row)
    with refused(r"'Pilot', 'Main' each have a column 'y'.*--sheet"):
        open_dataset(path, outcome="y")
    assert open_dataset(path, outcome="z").select("z", "Mild").y.to_list() == ["None", "Mild"]
    with refused(r"'1\.234' in row 2"):
        open_dataset(path, outcome="z", decimal=",").select("z", "Mild")


def test_stated_encoding_and_separator(read):
    dataset = read(
        "y,名前;a\n1,2\n0,1\n".encode("shift_jis"), encoding="shift_jis", separator="comma"
    )
    assert dataset.marker_names == ["y", "名前;a"]


def test_every_kind_of_parquet_column_is_listed(tmp_path):
    kinds = [pl.Duration, pl.Time, pl.Date, pl.Datetime]
    others = {f"c{at}": pl.Series([1, 2]).cast(kind) for at, kind in enumerate(kinds)}
    pl.DataFrame({"y": [0, 1], "x": [1, 2], **others, "none": None}).write_parquet(tmp_path / "a")
    assert sorted(open_dataset(tmp_path / "a").select("y", None).unused) == [*others, "none"]

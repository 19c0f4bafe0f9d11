import contextlib
import gzip
import io
import os
import re
import signal
import socket
import subprocess
import sys
import threading
import urllib.request
from pathlib import Path
from urllib.parse import parse_qsl

import numpy as np
import pytest

import fastroc
from fastroc._app.files.opening import open_dataset
from fastroc._app.report import comparisons
from fastroc._app.report.study import Study
from fastroc._app.web.jobs import Jobs
from fastroc._app.web.routes import create_app
from fastroc._app.web.server import serve
from tests import reference

from .test_lab_files import EXPECTED
from .test_report import WDBC, Page, select, table

MARKERS = ["mean_texture", "mean_smoothness"]
RANGE = {"range": "specificity", "range_from": 0.9, "range_to": 1}


LAB = Path(__file__).parent / "lab_files"
CODED = {"outcome": "y", "is:y:1": "case", "is:y:0": "control"}


@contextlib.contextmanager
def running_server(folder):
    """The process and address of a page whose temporary files go in `folder`."""
    command = [sys.executable, "-m", "fastroc", "serve", "--port", "0", "--max-upload-mb", "20"]
    environment = os.environ | {"TMPDIR": str(folder)}
    root = Path(fastroc.__file__).parents[1]
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, env=environment, cwd=root
    ) as process:
        try:
            lines = (re.search(r"http://127\.0\.0\.1:\d+/", line) for line in process.stderr)
            yield process, next(filter(None, lines))[0]
        finally:
            process.terminate()


@pytest.fixture
def client():
    return create_app(1).test_client()


def results(client, address, **fields):
    while (
        response := client.get(f"{address}/results", query_string={"seed": 3} | fields)
    ).status_code == 202:
        pass
    return Page(response.text)


@pytest.fixture
def run(client):
    address, _, query = client.post("/example").location.partition("?")

    def run(analysis, markers=MARKERS, **fields):
        usual = dict(parse_qsl(query)) | {
            "n_resamples": 200,
            "top": 1,
            "markers": "\n".join(markers),
        }
        return results(client, address, **usual | fields, analysis=analysis)

    return run


@pytest.fixture(scope="module")
def data():
    selection = open_dataset(WDBC).select("diagnosis", "M", markers=MARKERS)
    return selection.y == "M", selection.column(MARKERS[0]), selection.X


def upload(client, content, name="data.csv", **files):
    files = {key: (io.BytesIO(each), name) for key, each in {"data": content, **files}.items()}
    return client.post("/upload", data=files)


def shown(estimate, low, high):
    return [f"{estimate:.3f}", f"{low:.3f} to {high:.3f}"]


def test_example_has_its_credit(client):
    text = client.post("/example", follow_redirects=True).text
    assert "Wolberg" in text
    assert "CC BY 4.0" in text


def test_partial_areas_and_points(run, data):
    y, x, _ = data
    area = fastroc.bootstrap(y, x, fpr_range=(0, 0.1), scale="mcclish", n_resamples=200, rng=3)
    expected = shown(area.estimate, area.low, area.high)
    for analysis in "bootstrap", "curves":
        assert run(analysis, scale="mcclish", **RANGE).row("Partial AUC") == expected
    point = fastroc.bootstrap(y, x, "sensitivity", at=0.8, n_resamples=200, rng=3)
    page = run("bootstrap", statistic="sensitivity", at=0.8)
    assert page.row("Sensitivity at specificity 0.8") == shown(
        point.estimate, point.low, point.high
    )


def test_comparison_between_groups(client):
    rng = np.random.default_rng(0)
    y, x = np.arange(90) % 2, rng.normal(np.arange(90) % 2).round(3)
    content = "y,x,site\n" + "".join(f"{y[at]},{x[at]},{1 + (at >= 40)}\n" for at in range(90))
    page = results(
        client,
        upload(client, content.encode()).location,
        analysis="compare",
        by="site",
        between="subgroups",
        **CODED,
    )
    pairs = fastroc.compare_independent([(y[:40], x[:40]), (y[40:], x[40:])]).pairs
    assert set(shown(pairs.difference[0], pairs.low[0], pairs.high[0])) <= set(page.rows[-1])


def test_comparison_smooth_curve_and_best_marker(run, data):
    y, x, X = data
    pairs = fastroc.compare(y, X, method="delong").pairs
    expected = shown(pairs.difference[0], pairs.low[0], pairs.high[0])
    assert run("compare", top=2, method="delong").row("mean_texture", -1)[1:3] == expected
    fit = fastroc.smooth(y, x, "normal", transform="log")
    page = run("smooth", model="normal", transform="log")
    assert page.row("AUC") == shown(fit.auc, fit.low, fit.high)
    best = fastroc.select_best(y, X, n_resamples=200, rng=3)
    assert run("best").row(MARKERS[0]) == ["0.776", "higher", f"{best.win_rate[0]:.3f}", "yes"]


def test_cutoff_takes_costs_and_constraints_and_downloads(client, run, data):
    rule = {"criterion": "cost", "prevalence": 0.2, "min_specificity": 0.75}
    cut = fastroc.cutoff(*data[:2], costs={"fp": 1, "fn": 9}, **rule)
    page = run("cutoff", false_positive_cost=1, false_negative_cost=9, **rule)
    assert page.row("Positive") == [str(cut.tp), str(cut.fp), str(cut.tp + cut.fp)]
    assert page.row("Total") == ["212", "357", "569"]
    files = {each.partition("?")[0][-3:]: each for each in page.addresses}
    for extension, mark in {
        "png": b"PNG",
        "svg": b">Sensitivity</text>",
        "pdf": b"/FontFile2",
        "csv": b"ppv",
    }.items():
        assert mark in client.get(files[extension]).data
    assert client.get(files["csv"].replace("csv", "png")).status_code == 404


@pytest.mark.parametrize(
    ("analysis", "fields", "heading"),
    [
        ("curves", {}, "sensitivity"),
        ("compare", {"top": 2}, "difference"),
        ("cutoff", {"threshold": "mean_texture = 20"}, "ppv"),
        ("smooth", {}, "auc,se,low,high"),
        ("best", {}, "win_rate"),
    ],
)
def test_tables_download(client, run, analysis, fields, heading):
    addresses = [each for each in run(analysis, **fields).addresses if ".csv?" in each]
    response = client.get(addresses[-1])
    assert response.mimetype == "text/csv"
    assert heading in response.text


def test_every_offered_criterion_exists(client, data):
    html = client.post("/example", follow_redirects=True).text
    menu = re.search(r'name="criterion" ?>(.*?)</select>', html, re.DOTALL)[1]
    for criterion in re.findall(r'value="(\w+)"', menu):
        costs = {"fp": 1, "fn": 1} if criterion == "cost" else None
        assert fastroc.cutoff(*data[:2], criterion, costs=costs).criterion == criterion


@pytest.mark.parametrize(
    ("analysis", "fields", "message"),
    [
        ("cutoff", {"min_sensitivity": 1, "min_specificity": 1}, "no threshold meets"),
        ("screen", {"markers": ["nil"]}, "at least one marker. Not found among the markers: 'nil'"),
        ("bootstrap", {"n_resamples": 5}, "at least 200 for “Resamples”"),
        ("cutoff", {"threshold": "20"}, "mean_texture = 20"),
        ("cutoff", {"prevalence": 7}, "“Prevalence” is 7"),
        ("screen", {"is:diagnosis:M": ""}, "count as a case"),
        ("screen", {"seed": "x"}, "enter a number for “Random seed”"),
        ("screen", RANGE | {"range_to": 0.5}, "must rise"),
        ("compare", {}, "at least two markers"),
    ],
)
def test_failures_are_explained(run, analysis, fields, message):
    assert message in run(analysis, **fields).text


@pytest.mark.parametrize(
    ("fields", "plan"),
    [
        ({"auc": 0.7, "ratio": 2}, lambda: fastroc.sample_size(0.7, ratio=2)),
        ({"goal": "width", "auc": 0.8, "width": 0.1}, lambda: fastroc.sample_size(0.8, width=0.1)),
        (
            {"goal": "power", "auc": 0.8, "other_auc": 0.7, "correlation": 0.5},
            lambda: fastroc.power((0.8, 0.7), 40, 60, correlation=(0.5, 0.5)),
        ),
        ({"goal": "detectable", "power": 0.9}, lambda: fastroc.detectable_auc(40, 60, power=0.9)),
    ],
)
def test_planning(client, fields, plan):
    cases, controls, auc, power, *_ = results(
        client, "/plan", n_cases=40, n_controls=60, **fields
    ).rows[1]
    plan = plan()
    assert (int(cases), int(controls), power) == (
        plan.n_cases,
        plan.n_controls,
        f"{plan.power:.3f}",
    )
    assert auc.startswith(f"{plan.auc[0] if 'other_auc' in fields else plan.auc:.3f}")


def test_markers_in_rows_with_a_gap(client):
    scores = table({"gene": ["g"], "a": [1], "b": [3], "c": [2], "d": [4], "e": ["NA"]})
    sheet = table({"sample": "abcde", "y": [0, 0, 1, 1, 1]})
    address = upload(client, scores, "../x.csv", samples=sheet).location
    assert "use “Leave out missing values”" in results(client, address, **CODED).text
    assert results(client, address, omit_missing="on", **CODED).row("g")[0] == "0.750"


@pytest.mark.parametrize(
    ("files", "fields", "name", "said"),
    [
        (
            "02_npx.csv",
            {
                "layout": "long",
                "long_sample": "SampleID",
                "long_marker": "Assay",
                "long_value": "NPX",
            },
            "02_olink",
            "a long table",
        ),
        (
            "03_counts.txt 03_samples.csv",
            {"sample_name": "bam/{}.sorted.bam"},
            "03_featurecounts",
            "holds no sample's score (9)",
        ),
        ("08_series_matrix.txt.gz", {}, "08_geo", "Marker (5)"),
        ("09.csv", {}, "09_metaboanalyst", "labels in rows"),
        ("10.csv", {}, "10_censored", "tie below the rest"),
        ("11_scores.csv 11_outcomes.csv", {}, "11_two_files", "joined"),
        ("12.sav", {}, "12a_spss", "“case” (12)"),
        (
            "15.csv 15_samples.csv",
            {"sample_id": "sample_id"},
            "15_row_numbers",
            "matched by 'sample_id'",
        ),
        ("21b_readme.xlsx", {}, "21b_readme", "sheet 'Data'"),
        ("22b_units.csv", {}, "22b_units", "skipped as units"),
        ("22c_serial_dates.csv", {}, "22c_serial_dates", "an ID, a date or a row number (1)"),
    ],
)
def test_lab_files(client, files, fields, name, said):
    about, (content, *sheet) = EXPECTED[name], ((LAB / each).read_bytes() for each in files.split())
    address = upload(client, content, **dict(zip(["samples"], sheet, strict=False))).location
    fields = fields | {
        "outcome": about["outcome"],
        **{f"is:{about['outcome']}:{each}": each for each in ("case", "control")},
    }
    assert said in Page(client.get(address, query_string=fields).text).text
    page = results(client, address, **fields)
    assert {name: page.row(name)[0] for name in about["auc"]} == {
        name: f"{auc:.3f}" for name, auc in about["auc"].items()
    }


def test_a_file_that_cannot_be_read_yet_is_kept_and_explained(client):
    files = {
        key: (LAB / name).read_bytes()
        for key, name in (("content", "03_counts.txt"), ("samples", "03_samples.csv"))
    }
    text = Page(client.get(upload(client, **files).location).text).text
    assert "give “Text around an ID in the headers” bam/{}.sorted.bam" in text.replace("'", "")
    assert "The file's first rows" in text
    address = upload(client, table({"y": [0, 1, 2, 3], "x": [4, 5, 6, 7]})).location
    assert "no column holds a few classes" in client.get(address).text


def test_a_mistyped_label_and_a_third_class(client):
    address = upload(
        client, table({"y": ["ill", "il", "well", "well", "other"], "x": [4, 2, 3, 1, 9]})
    ).location
    fields = {"outcome": "y", "is:y:ill": "case", "is:y:il": "case", "is:y:well": "control"}
    assert "what to do with 'other'" in results(client, address, **fields).text
    page = results(client, address, markers="X, absent", **fields, **{"is:y:other": "out"})
    assert page.row("x")[0] == "0.750"
    assert "Not found among the markers: 'absent'" in page.text


def test_what_a_study_has(client):
    study = reference.dataset("competing")
    address = upload(client, (reference.FOLDER / "data" / "competing.csv").read_bytes()).location
    usual = {
        "outcome": "event",
        "is:event:0": "control",
        "is:event:1": "case",
        "markers": "a,b",
        "top": 1,
        "n_resamples": 200,
    }
    timed = usual | {"time": "time", "horizon": 3, "is:event:2": "competing"}
    y = fastroc.Survival(study["time"], study["event"]).at(3, cause=1)
    want = fastroc.auc_ci(
        y, study["a"], strata=study["site"], cluster=study["family"], covariates=study["c"]
    )
    page = results(client, address, strata="site", cluster="family", covariates="c", **timed)
    assert page.row("a")[:2] == shown(want.estimate, want.low, want.high)
    for fields, said in (
        (timed | {"analysis": "time"}, "at time"),
        (
            timed | {"analysis": "panel", "size": "1, 2", "n_repeats": 1, "baseline": "c"},
            "The baseline alone",
        ),
        (
            timed | {"horizon": "", "is:event:2": "case", "analysis": "compare", "top": 2},
            "The C-index of “a” less",
        ),
        (timed | {"by": "site"}, "Each subgroup's best"),
        (usual | {"analysis": "groups"}, "Of 3 groups"),
    ):
        assert said in results(client, address, **fields).text


@pytest.mark.parametrize(
    ("analysis", "fields", "lead"),
    [
        ("screen", {}, "2 of 2 markers differed from chance at an adjusted p of 0.05"),
        ("curves", {}, "had an AUC of 0.776 (95% CI 0.735 to 0.812), which is better than chance"),
        ("compare", {"top": 2}, "which does not show a difference"),
        ("cutoff", {}, "With “mean_texture” ≥ 19.32 as a positive test, sensitivity was 0.755"),
        (
            "cutoff",
            {"criterion": "accuracy", "prevalence": 1e-6, "direction": "lower"},
            "best to call nobody positive",
        ),
    ],
)
def test_results_open_with_their_finding(run, analysis, fields, lead):
    assert lead in run(analysis, **fields).text


def test_a_download_does_not_expire(client, run):
    link = next(each for each in run("bootstrap").addresses if ".csv?" in each)
    first = client.get(link).data
    for seed in range(25):
        run("screen", seed=seed)
    assert client.get(link).data == first


def test_data_sets_stay_until_they_are_removed(client):
    content = b"y,x\n" + b"0,1\n1,2\n" * 120_000
    addresses = [upload(client, content).location for _ in range(10)]
    assert "no room for more data" in upload(client, content).text
    assert client.get(addresses[0]).status_code == 200
    assert "data.csv" not in client.post("/kept").text
    assert "data.csv" in client.post("/kept", data={"key": addresses[0].split("/")[2]}).text
    client.post(f"{addresses[0]}/remove")
    assert "was removed" in client.get(addresses[0]).text
    assert upload(client, content).status_code == 303


def test_cancelling_stops_the_work(data):
    jobs, begun = Jobs(), threading.Event()

    def work(progress):
        return fastroc.bootstrap(
            *data[:2], n_resamples=10**7, progress=lambda share: (begun.set(), progress(share))
        )

    job = jobs.get("key", (), work)
    assert begun.wait(180)
    jobs.cancel("key", ())
    assert job.wait(60)
    assert job.future.exception() is not None
    assert 0 < job.share < 1


def test_large_uploads_are_refused(client):
    content = b"y,x\n" + b"0,1\n1,2\n" * 200_000
    plain, packed = upload(client, content), upload(client, gzip.compress(content), "data.csv.gz")
    assert (plain.status_code, "limit of 1 MB" in plain.text) == (413, True)
    assert "over 1 MB once unpacked" in client.get(packed.location).text


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:8000", "Origin": "http://localhost:8000"}, 303),
        ({"Host": "elsewhere.test"}, 403),
        ({"Host": "127.0.0.1.elsewhere.test"}, 403),
        ({"Host": "localhost:8000", "Origin": "http://localhost:9000"}, 403),
        ({"Origin": "http://elsewhere.test"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_foreign_headers_are_refused(client, headers, status):
    response = client.post("/example", headers=headers)
    assert response.status_code == status
    assert "default-src 'self'" in response.headers["Content-Security-Policy"]


@pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_stopping_leaves_no_files(tmp_path, stop):
    with running_server(tmp_path) as (process, url):
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as response:
            assert b"20 MB" in response.read()
        process.send_signal(stop)
        assert process.wait(20) == 0
    assert not list(tmp_path.iterdir())


def test_a_busy_port_is_explained():
    with (
        socket.create_server(("127.0.0.1", 0)) as taken,
        pytest.raises(ValueError, match="cannot use port"),
    ):
        serve(taken.getsockname()[1], 1)


def test_non_inferiority_is_to_a_named_standard(run):
    markers = ["worst_perimeter", "worst_area", "mean_smoothness"]
    text = run("compare", markers, top=3, standard="worst_area", margin=0.05).text
    assert "“worst_perimeter” is non-inferior to the standard, “worst_area”" in text
    assert "“mean_smoothness” is not shown to be non-inferior to the standard" in text
    # The standard takes part though it is not among the top markers.
    assert (
        "“worst_perimeter” is non" in run("compare", markers, standard=markers[2], margin=0.1).text
    )
    assert "needs a standard" in run("compare", top=2, margin=0.05).text
    assert "the margin is 3" in run("compare", top=2, standard=MARKERS[0], margin=3).text
    assert run("compare", top=2, margin=0).rows == run("compare", top=2).rows


def test_a_comparisons_figure_has_the_tables_subjects(tmp_path):
    columns = {"y": [1, 1, 1, 0, 0, 0], "a": [0, 5, 6, 1, 2, 3], "b": ["", 2, 6, 1, 3, 4]}
    section = comparisons.paired(Study(selection=select(tmp_path, columns, omit_missing=True)))
    drawn = {name: curve.auc for name, curve in section.pictures[0].results.items()}
    assert drawn == {"a": 1, "b": 4 / 6}
    assert "left out of both the table and the figure: 1." in " ".join(section.text)


def test_the_best_marker_may_be_low_in_cases(client):
    columns = {"y": [0, 1] * 10, "up": np.arange(20), "down": [1, 0] * 10}
    address = upload(client, table(columns)).location

    def text(**fields):
        return results(client, address, analysis="best", **CODED, **fields).text

    assert "cannot win: 'down'" in text()
    for fields in {"exceptions": "down"}, {"direction": "auto"}, {"direction": "lower"}:
        assert "The best marker is “down”" in text(**fields)


def test_methods_are_complete(client, run):
    page = run("cutoff", prevalence=0.1, direction="auto", cluster="mean_radius")
    methods = page.text.partition("Methods")[2]
    assert all(w in methods for w in ("Mercaldo", "direction was chosen", "“mean_radius”"))

    def plan(**fields):
        return results(client, "/plan", auc=0.8, other_auc=0.7, **fields).text

    assert "correlation 0.4 among cases" in plan(correlation=0.4)
    assert "each sample" not in plan(correlation=0.4)
    size = fastroc.sample_size((0.8, 0.7)).n_cases
    assert (
        f"{size} controls in each sample give a power of 80%: {4 * size:,} subjects in all"
        in plan()
    )

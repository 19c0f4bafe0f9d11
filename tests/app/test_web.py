import contextlib
import gzip
import io
import os
import re
import signal
import socket
import subprocess
import sys
import urllib.request
from pathlib import Path

import numpy as np
import pytest

import fastroc
from fastroc._app.files.opening import open_dataset
from fastroc._app.report import comparisons
from fastroc._app.report.study import Study
from fastroc._app.web.routes import create_app
from fastroc._app.web.server import serve

from .test_report import WDBC, Page, select, table

MARKERS = ["mean_texture", "mean_smoothness"]
RANGE = {"range": "specificity", "range_from": 0.9, "range_to": 1}


@contextlib.contextmanager
def running_server(folder):
    """The process and address of a page whose temporary files go in `folder`."""
    command = [sys.executable, "-c", "from fastroc._app.web.server import serve; serve(0, 1)"]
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
def client(tmp_path):
    return create_app(tmp_path, 1).test_client()


@pytest.fixture
def run(client):
    address = client.post("/example").location

    def run(analysis, markers=MARKERS, **fields):
        usual = {"outcome": "diagnosis", "positive": "M", "seed": 3, "n_resamples": 100, "top": 1}
        body = {"fields": usual | fields | {"analysis": analysis}, "markers": markers}
        return Page(client.post(address, json=body).text)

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
    area = fastroc.bootstrap(y, x, fpr_range=(0, 0.1), scale="mcclish", n_resamples=100, rng=3)
    expected = shown(area.estimate, area.low, area.high)
    for analysis in "bootstrap", "curves":
        assert run(analysis, scale="mcclish", **RANGE).row("Partial AUC") == expected
    point = fastroc.bootstrap(y, x, "sensitivity", at=0.8, n_resamples=100, rng=3)
    page = run("bootstrap", statistic="sensitivity", at=0.8)
    assert page.row("Sensitivity at specificity 0.8") == shown(
        point.estimate, point.low, point.high
    )


def test_comparison_between_groups(client):
    rng = np.random.default_rng(0)
    y, x = np.arange(90) % 2, rng.normal(np.arange(90) % 2).round(3)
    content = "y,x,site\n" + "".join(f"{y[at]},{x[at]},{1 + (at >= 40)}\n" for at in range(90))
    fields = {"analysis": "compare", "outcome": "y", "positive": "1", "by": "site"}
    body = {"fields": fields, "markers": ["x", "site"]}
    page = Page(client.post(upload(client, content.encode()).location, json=body).text)
    pairs = fastroc.compare_independent([(y[:40], x[:40]), (y[40:], x[40:])]).pairs
    assert set(shown(pairs.difference[0], pairs.low[0], pairs.high[0])) <= set(page.rows[-1])


def test_comparison_smooth_curve_and_best_marker(run, data):
    y, x, X = data
    pairs = fastroc.compare(y, X, method="delong").pairs
    expected = shown(pairs.difference[0], pairs.low[0], pairs.high[0])
    assert run("compare", top=2, method="delong").rows[-1][2:4] == expected
    fit = fastroc.smooth(y, x, "normal", transform="log")
    page = run("smooth", model="normal", transform="log")
    assert page.row("AUC") == shown(fit.auc, fit.low, fit.high)
    best = fastroc.select_best(y, X, n_resamples=100, rng=3)
    assert run("best").row(MARKERS[0]) == ["0.776", "higher", f"{best.win_rate[0]:.3f}", "yes"]


def test_cutoff_takes_costs_and_constraints_and_downloads(client, run, data):
    rule = {"criterion": "cost", "prevalence": 0.2, "min_specificity": 0.75}
    cut = fastroc.cutoff(*data[:2], costs={"fp": 1, "fn": 9}, **rule)
    page = run("cutoff", false_positive_cost=1, false_negative_cost=9, **rule)
    assert page.row("Positive") == [str(cut.tp), str(cut.fp)]
    files = {each[-3:]: each for each in page.addresses if each.startswith("/download")}
    for extension, mark in {"png": b"PNG", "svg": b"<svg", "pdf": b"%PDF", "csv": b"ppv"}.items():
        assert mark in client.get(files[extension]).data
    assert client.get(files["csv"].replace("csv", "png")).status_code == 404


@pytest.mark.parametrize(
    ("analysis", "fields", "heading"),
    [
        ("curves", {}, "sensitivity"),
        ("compare", {"top": 2}, "difference"),
        ("cutoff", {"threshold": 20}, "ppv"),
        ("smooth", {}, "auc,se,low,high"),
        ("best", {}, "win_rate"),
    ],
)
def test_tables_download(client, run, analysis, fields, heading):
    addresses = [each for each in run(analysis, **fields).addresses if each.endswith(".csv")]
    response = client.get(addresses[-1])
    assert response.mimetype == "text/csv"
    assert heading in response.text


def test_every_offered_criterion_exists(client, data):
    html = client.post("/example", follow_redirects=True).text
    menu = re.search(r'name="criterion">(.*?)</select>', html, re.DOTALL)[1]
    for criterion in re.findall(r'value="(\w+)"', menu):
        costs = {"fp": 1, "fn": 1} if criterion == "cost" else None
        assert fastroc.cutoff(*data[:2], criterion, costs=costs).criterion == criterion


@pytest.mark.parametrize(
    ("analysis", "fields", "message"),
    [
        ("cutoff", {"min_sensitivity": 1, "min_specificity": 1}, "no threshold meets"),
        ("screen", {"markers": []}, "at least one marker"),
        ("screen", {"positive": ""}, "counts as a case"),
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
    body = {"fields": {"n_cases": 40, "n_controls": 60} | fields, "markers": []}
    cases, controls, auc, power, *_ = Page(client.post("/plan", json=body).text).rows[1]
    plan = plan()
    assert (int(cases), int(controls), power) == (
        plan.n_cases,
        plan.n_controls,
        f"{plan.power:.3f}",
    )
    assert auc.startswith(f"{plan.auc[0] if 'other_auc' in fields else plan.auc:.3f}")


def test_markers_in_rows_with_a_gap(client, tmp_path):
    scores = table({"gene": ["g"], "a": [1], "b": [3], "c": [2], "d": [4], "e": ["NA"]})
    sheet = table({"sample": "abcde", "y": [0, 0, 1, 1, 1]})
    address = upload(client, scores, "../x.csv", samples=sheet).location
    assert not list(tmp_path.iterdir())
    fields = {"analysis": "screen", "outcome": "y", "positive": "1"}
    body = {"fields": fields, "markers": ["g"]}
    assert "use “Leave out missing values”" in client.post(address, json=body).text
    fields["omit_missing"] = "on"
    assert Page(client.post(address, json=body).text).row("g")[0] == "0.750"


def test_a_table_without_an_outcome_is_explained(client):
    response = upload(client, table({"y": [0, 1, 2, 3], "x": [4, 5, 6, 7]}))
    assert response.status_code == 400
    assert "no column holds a few classes" in response.text


def test_large_uploads_are_refused(client, tmp_path):
    content = b"y,x\n" + b"0,1\n1,2\n" * 200_000
    plain, packed = upload(client, content), upload(client, gzip.compress(content), "data.csv.gz")
    assert (plain.status_code, packed.status_code) == (413, 400)
    assert "limit of 1 MB" in plain.text
    assert "over 1 MB once unpacked" in packed.text
    assert not list(tmp_path.iterdir())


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
            assert b"The limit is 1 MB" in response.read()
        (folder,) = tmp_path.glob("fastroc-*")
        (folder / "half-read").write_text("y,x")
        process.send_signal(stop)
        assert process.wait(20) == 0
    assert not folder.exists()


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
        fields |= {"analysis": "best", "outcome": "y", "positive": "1"}
        return Page(
            client.post(address, json={"fields": fields, "markers": ["up", "down"]}).text
        ).text

    assert "cannot win: 'down'" in text()
    for fields in {"exceptions": "down"}, {"direction": "auto"}, {"direction": "lower"}:
        assert "The best marker is “down”" in text(**fields)


def test_methods_are_complete(client, run):
    page = run("cutoff", prevalence=0.1, direction="auto", cluster="mean_radius")
    methods = page.text.partition("Methods")[2]
    assert all(w in methods for w in ("Mercaldo", "direction was chosen", "“mean_radius”"))

    def plan(**fields):
        body = {"fields": {"auc": 0.8, "other_auc": 0.7} | fields, "markers": []}
        return Page(client.post("/plan", json=body).text).text

    assert "correlation 0.4 among cases" in plan(correlation=0.4)
    assert "each sample" not in plan(correlation=0.4)
    size = fastroc.sample_size((0.8, 0.7)).n_cases
    assert f"{size} controls in each sample: {4 * size:,} subjects in all" in plan()

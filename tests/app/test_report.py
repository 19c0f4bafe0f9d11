import base64
import csv
import io
import re
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest

import fastroc
from fastroc._app.files.opening import open_dataset
from fastroc._app.report import text as show
from fastroc._app.report.document import render_report
from fastroc._app.report.study import Study

WDBC = Path(__file__).parents[2] / "examples" / "wdbc.csv"


class Page(HTMLParser):
    """The tags, addresses, table rows and text of some HTML."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.addresses, self.rows, self.text, self._in_cell = set(), [], [], "", False
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.addresses += [value for name, value in attrs if name in ("src", "href")]
        self._in_cell = tag in ("td", "th")
        if tag == "tr":
            self.rows.append([])

    def handle_endtag(self, tag):
        self._in_cell = False

    def handle_data(self, data):
        if self.cdata_elem:
            return
        self.text += data
        if self._in_cell:
            self.rows[-1].append(data)

    def row(self, first, at=0):
        return [row[1:] for row in self.rows if row[:1] == [first] and row[1:]][at]


def table(columns):
    file = io.StringIO()
    csv.writer(file).writerows([columns, *zip(*columns.values(), strict=True)])
    return file.getvalue().encode()


def select(tmp_path, columns, **options):
    (tmp_path / "data.csv").write_bytes(table(columns))
    return open_dataset(tmp_path / "data.csv").select("y", "1", **options)


def report(selection, title="Study", notes=(), **options):
    rule = {name: options.pop(name) for name in list(options) if name not in Study.__annotations__}
    study = Study(selection=selection, rule=rule, **{"n_resamples": 50} | options)
    return render_report(study, title, list(notes))


@pytest.fixture(scope="module")
def wdbc():
    markers = ["mean_texture", "worst_perimeter", "mean_radius", "symmetry_error"]
    return open_dataset(WDBC).select("diagnosis", "M", markers=markers)


def test_report_states_the_librarys_numbers_and_needs_no_other_file(wdbc):
    html = report(wdbc, top=2, seed=7, prevalence=0.1, notes=["a note"])
    page, y, x = Page(html), wdbc.y == "M", wdbc.column("worst_perimeter")
    cut = fastroc.cutoff(y, x, prevalence=0.1)
    assert page.rows[1] == ["212", "357", "0", "4", "0", "0"]
    assert page.row("worst_perimeter")[0:3:2] == ["0.975", "Excellent"]
    assert page.row("mean_texture")[0:3:2] == ["0.776", "Fair"]
    assert page.row("symmetry_error")[0:3:2] == ["0.445", "Below chance"]
    assert ["worst_perimeter", "mean_radius", "0.038"] in [row[:3] for row in page.rows]
    assert page.row("Positive") == [str(cut.tp), str(cut.fp), str(cut.tp + cut.fp)]
    assert page.row("Negative") == [str(cut.fn), str(cut.tn), str(cut.fn + cut.tn)]
    assert page.row("Positive predictive value")[0] == f"{cut.ppv.estimate:.3f}"
    for words in "Data: a note.", "“worst_perimeter” ≥ 106 ", "seed 7.", f"NumPy {np.__version__}":
        assert words in page.text
    assert "Cut-off for mean_texture" not in page.text
    assert all(address.startswith(("#", "data:image/png")) for address in page.addresses)
    assert not re.search(
        r'url\(|@import|<script|<link|class="error"',
        re.sub("(?s)<script(>| type).*?</script>", "", html),
    )
    assert "default-src 'none'" in html


def test_a_drawn_seed_is_stated_and_repeats_the_report():
    one = open_dataset(WDBC).select("diagnosis", "M", markers=["mean_texture"])
    first = report(one)
    seed = int(re.search(r"random seed (\d+)", first)[1])
    assert report(one, seed=seed, workers=1) == first


def test_names_stay_text_and_gaps_are_counted(tmp_path):
    name = r"<script>x</script> $\frac$"
    columns = {"y": [0, 0, 0, 1, 1, 1, ""], name: [6, 5, 3, 4, 1, "", 2], "flat": [1] * 7}
    selection = select(tmp_path, columns, omit_missing=True)
    page = Page(html := report(selection, title="<b>", direction="auto", n_resamples=0))
    assert "b" not in page.tags
    assert "<script>x" not in html
    assert page.rows[1] == ["3", "3", "1", "2", "1", "1"]
    assert page.row(name)[0] == "0.833"
    assert f"“{name}” ≤ " in page.text


def test_a_long_table_is_cut_and_embedded_whole(tmp_path):
    scores = np.random.default_rng(0).normal(size=(120, 12))
    columns = {"y": [0, 1] * 6} | {f"={i}+1": row for i, row in enumerate(scores)}
    page = Page(report(select(tmp_path, columns), top=1))
    (address,) = (each for each in page.addresses if each.startswith("data:text/csv"))
    lines = base64.b64decode(address.partition(",")[2]).decode().splitlines()
    assert "The first 100 of 120 rows" in page.text
    assert len(lines) == 121
    assert lines[1].startswith("'=0+1,")


@pytest.mark.parametrize(
    "options", [{"criterion": "best"}, {"prevalence": 2}, {"top": 0}, {"n_resamples": -1}]
)
def test_bad_options_raise(wdbc, options):
    with pytest.raises(ValueError, match=f"`{next(iter(options))}`"):
        report(wdbc, **options)


def test_grades_include_their_lower_bounds():
    grades = [show.grade(auc) for auc in (1, 0.9, 0.899, 0.7 + 0.1, 0.7, 0.6, 0.5, np.nan)]
    assert grades == ["Excellent", "Excellent", "Good", "Good", "Fair", "Poor", "Fail", "–"]

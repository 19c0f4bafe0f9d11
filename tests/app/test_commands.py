import io
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import anndata
import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scipy import sparse
from typer.testing import CliRunner

import fastroc
from fastroc._app.cli.commands import app
from fastroc._app.files import h5ad
from fastroc._input import stored_rows
from tests.samples import close

ROOT = Path(fastroc.__file__).parent.parent
WDBC = pl.read_csv(ROOT / "examples/wdbc.csv")
Y, X = WDBC["diagnosis"], WDBC.drop("diagnosis")
DATA = "examples/wdbc.csv --outcome diagnosis --positive M"
AREA = f"{DATA} --marker mean_area"
MANUAL = (ROOT / "docs/command-line.md").read_text("utf-8")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


def run(line, input=None, status=0):
    result = CliRunner().invoke(app, shlex.split(line), input=input, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def as_json(line, input=None):
    fields = json.loads(run(f"{line} --format json", input).stdout, parse_constant=pytest.fail)
    assert fields.pop("fastroc")["method"] == fields["method"]
    return fields


@pytest.mark.parametrize("format", ["csv", "tsv", "parquet"])
def test_files_hold_the_apis_table(format):
    result = run(f"screen {DATA} --cutoff youden --resamples 50 --seed 1 --output out.{format}")
    assert (result.stdout, result.stderr.splitlines()[-1]) == ("", f"Wrote out.{format}.")
    if format == "parquet":
        found = pl.read_parquet("out.parquet")
    else:
        found = pl.read_csv(f"out.{format}", separator="," if format == "csv" else "\t")
    expected = fastroc.screen(Y, X, pos_label="M", cutoff="youden", n_resamples=50, rng=1)
    assert_frame_equal(found, expected.to_polars(), check_exact=True, check_dtypes=False)


CALLS = {
    f"auc {AREA} --ci-method wald --direction lower --confidence-level 0.9": lambda: fastroc.auc_ci(
        Y, X["mean_area"], pos_label="M", ci_method="wald", direction="lower", confidence_level=0.9
    ),
    f"auc {AREA} --fpr-range 0 0.1 --resamples 40 --seed 3 --workers 1": lambda: fastroc.bootstrap(
        Y, X["mean_area"], pos_label="M", fpr_range=(0, 0.1), n_resamples=40, rng=3
    ),
    f"cutoff {AREA} --criterion cost --cost fp=1 --cost fn=5 --prevalence 0.1": lambda: (
        fastroc.cutoff(
            Y, X["mean_area"], "cost", pos_label="M", costs={"fp": 1, "fn": 5}, prevalence=0.1
        )
    ),
    f"compare {AREA} --marker mean_radius --reference MEAN_AREA --lower mean_radius": lambda: (
        fastroc.compare(
            Y,
            X["mean_area", "mean_radius"],
            pos_label="M",
            reference="mean_area",
            direction=["higher", "lower"],
        )
    ),
    "screen examples/wdbc.csv --outcome diagnosis --groups --reference b": lambda: (
        fastroc.screen_groups(Y, X, reference="B")
    ),
    "sample-size --auc 0.7 --ratio 2": lambda: fastroc.sample_size(0.7, ratio=2),
    "sample-size --auc 0.8 --other-auc 0.7 --cases 40 --controls 50": lambda: fastroc.power(
        (0.8, 0.7), 40, 50
    ),
    "sample-size --cases 40 --controls 50": lambda: fastroc.detectable_auc(40, 50),
}


@pytest.mark.parametrize("line", CALLS)
def test_commands_give_the_apis_result(line):
    expected = json.dumps(CALLS[line]().to_dict())
    words = {"NaN": None, "Infinity": "Infinity", "-Infinity": "-Infinity"}
    assert as_json(line) == json.loads(expected, parse_constant=words.get)
    assert len(pl.read_csv(run(f"{line} --format csv").stdout_bytes)) >= 1


def test_the_screen_is_ranked_on_a_terminal():
    rows = [line.split()[:4] for line in run(f"screen {DATA} --top 2").stdout.splitlines()[3:6]]
    assert rows == [
        ["marker", "auc", "low", "high"],
        ["worst_perimeter", "0.9755", "0.9616", "0.9844"],
        ["worst_radius", "0.9704", "0.9549", "0.9807"],
    ]


def test_standard_input_with_frequencies():
    table = "y,note,a,n\n1,x,2,3\n1,x,1,1\n0,z,1,4\n"
    assert as_json("auc - --outcome y --frequency n", table)["estimate"] == 7 / 8
    assert "Not used as markers: 'note'" in run("auc - --outcome y --frequency n", table).stderr


def test_json_is_strict():
    result = as_json("screen - --outcome y --cutoff youden", "y,a\n1,inf\n0,1\n")
    assert (result["se"], result["threshold"]) == ([None], ["Infinity"])


def test_names_stay_text_and_numbers_stay_exact():
    table = f"y,=1+1,@b\n1,-1.5,{2**53 + 1}\n0,-2,{2**53}\n"
    output = run("screen - --outcome y --cutoff youden --format csv", table).stdout
    found = pl.read_csv(io.StringIO(output), infer_schema=False)
    assert found["marker", "threshold"].rows() == [("'=1+1", "-1.5"), ("'@b", str(2**53 + 1))]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("screen absent.csv --outcome y", "cannot read absent.csv"),
        ("screen examples/wdbc.csv --outcome diagnosis", "'B', 'M'.* --positive"),
        ("screen examples/wdbc.csv --outcome diagnose", "did you mean 'diagnosis'"),
        (f"screen {DATA} --resamples 1", "--resamples is 1"),
        (f"auc {DATA}", "with --marker"),
        (f"compare {DATA} --margin 0.1", "--margin needs .* --alternative"),
        (f"cutoff {AREA} --min-sensitivity 1 --min-specificity 1", "relax --min-sensitivity"),
        (f"cutoff {AREA} --cost five", "--cost takes"),
        ("sample-size --cases 10", "both --cases and --controls"),
    ],
)
def test_a_failure_is_one_message_and_spares_the_output(line, message):
    Path("out.csv").write_text("earlier")
    result = run(f"{line} --output out.csv", status=1)
    assert re.match(f"Error: .*{message}", result.stderr.splitlines()[-1])
    assert (result.stdout, Path("out.csv").read_text()) == ("", "earlier")


def test_a_failed_write_spares_the_output(monkeypatch):
    def full(_):
        raise OSError(28, "No space left")

    Path("out.csv").write_text("earlier")
    monkeypatch.setattr(os, "fsync", full)
    assert "No space left" in run("sample-size --auc 0.7 -o out.csv", status=1).stderr
    assert (sorted(os.listdir()), Path("out.csv").read_text()) == (
        ["examples", "out.csv"],
        "earlier",
    )


def test_the_input_is_never_overwritten():
    os.link("examples/wdbc.csv", "same.csv")
    assert "overwrite the input" in run(f"screen {DATA} -o same.csv", status=1).stderr


@pytest.mark.parametrize(
    "line", re.findall(r"^fastroc (.*)", "".join(re.findall(r"```sh(.*?)```", MANUAL, re.S)), re.M)
)
def test_the_manuals_commands_run(line):
    run(line)


def without(modules, *arguments):
    code = f"import sys; sys.modules.update(dict.fromkeys({modules}))\n"
    code += "from fastroc.__main__ import main; main()"
    command = [sys.executable, "-c", code, *arguments]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)


def test_help_loads_nothing_heavy():
    result = without(["numba", "numpy", "matplotlib", "polars"], "screen", "--help")
    assert (result.returncode, "--omit-missing" in result.stdout) == (0, True)


@pytest.mark.parametrize("module", ["typer", "polars"])
def test_a_missing_extra_takes_one_line(module):
    result = without([module], "screen", *DATA.split())
    assert result.returncode == 1
    assert re.fullmatch(rf"Error: .* needs {module}; .* pip install .*\[app\]'?\n", result.stderr)


def write_mixed_markers():
    rng, y = np.random.default_rng(0), np.arange(200) % 2
    scarce = np.r_[0, 1, 0, 1, np.full(196, np.nan)]
    columns = {"up": rng.normal(y), "down": rng.normal(-2 * y), "weak": rng.normal(y / 2)}
    pl.DataFrame({"MRN": y * 1000 + np.arange(200), "y": y, "scarce": scarce, **columns}).write_csv(
        "a.csv"
    )
    return "a.csv --outcome y --omit-missing"


def test_the_ranking_sets_aside_ids_and_scarce_markers_and_mentions_reversed_ones():
    data = write_mixed_markers()
    text = run(f"screen {data}").stdout
    assert re.findall(r"^(up|down|weak|scarce|MRN) ", text, re.M) == [
        "up",
        "weak",
        "down",
        "scarce",
    ]
    assert "point the other way, and so come last: 1." in text
    run(f"screen {data} --direction auto --top 2 --output top.csv")
    assert pl.read_csv("top.csv")["marker"].to_list() == ["down", "up"]
    assert "JSON" in run(f"screen {data} --top 2 --format json", status=1).stderr


def test_a_marker_that_points_the_other_way_is_called_out():
    data = write_mixed_markers()
    assert "Try --direction lower" in run(f"cutoff {data} --marker down").stderr
    assert "--direction" not in run(f"cutoff {data} --marker up").stderr
    for flags, cautions in ("", 2), ("--lower down", 0), ("--direction auto", 0):
        run(f"report {data} --resamples 20 {flags}")
        page = Path("report.html").read_text("utf-8")
        assert page.count("these figures mislead") == cautions
        assert "ROC curve of scarce" not in page


def test_one_marker_between_groups():
    site = pl.Series("site", ["Oslo", "Leeds", "Rome", None]).gather(np.arange(len(Y)) % 4)
    weight = pl.Series("weight", 1.0 + np.arange(len(Y)) % 3)
    WDBC.with_columns(site, weight).write_csv("a.csv")
    line = "compare a.csv --outcome diagnosis --positive M --marker mean_area --by site"
    assert "missing" in run(line, status=1).stderr
    line += " --omit-missing --sample-weight weight --reference oslo"
    rows = {name: (site == name).fill_null(False) for name in ("Leeds", "Oslo", "Rome")}
    expected = fastroc.compare_independent(
        {name: (Y.filter(own), X["mean_area"].filter(own)) for name, own in rows.items()},
        pos_label="M",
        reference="Oslo",
        sample_weight=[weight.filter(own) for own in rows.values()],
    )
    found = as_json(line)
    assert found["pairs"] == expected.pairs.to_dict()
    assert found["n_omitted"] == site.null_count()
    assert re.search(rf"Rome +0.9\d+ +{expected.n_cases[2]}", run(line).stdout)


@pytest.mark.skipif(os.name != "posix", reason="uses POSIX modes")
def test_an_output_files_mode_is_respected(monkeypatch):
    output, drafts = Path("out.csv"), []
    output.write_text("earlier")
    output.chmod(0o444)
    assert "read-only" in run(f"screen {DATA} --output out.csv", status=1).stderr
    assert output.read_text() == "earlier"
    output.chmod(0o600)
    monkeypatch.setattr(os, "fsync", lambda file: drafts.append(os.fstat(file).st_mode & 0o777))
    run(f"screen {DATA} --output out.csv")
    assert (drafts, output.stat().st_mode & 0o777) == ([0o600], 0o600)


def test_adjusted_analyses():
    frame = WDBC["diagnosis", "mean_area", "mean_texture", "worst_symmetry"].with_columns(
        site=pl.int_range(len(Y)) % 4, sex=pl.Series(["f", "m", "m"] * 190)[: len(Y)]
    )
    frame.write_csv("sites.csv")
    data = "sites.csv --outcome diagnosis --positive M --strata site"
    both, markers = f"{data} --covariate sex --covariate worst_symmetry", frame[:, 1:3]
    options = {
        "pos_label": "M",
        "strata": frame["site"],
        "covariates": frame["sex", "worst_symmetry"],
    }
    assert as_json(f"screen {both}")["se"] == pytest.approx(
        fastroc.screen(Y, markers, **options).se
    )
    expected = fastroc.compare(Y, markers, **options).pvalue
    assert as_json(f"compare {both}")["pvalue"] == pytest.approx(expected)
    assert as_json(f"auc {both} --marker mean_area")["strata"]["stratum"] == list("0123")
    assert "unadjusted_auc" in run(f"auc {both} --marker mean_area --format csv").stdout
    assert as_json(f"screen {data} --by sex")["group"] == ["f", "m"]
    assert "unadjusted_auc" in run(f"compare {data} --by sex --marker mean_area").stdout
    run(f"report {data} --covariate worst_symmetry --by sex --resamples 50")
    html = Path("report.html").read_text("utf-8")
    assert "The test that the strata agree" in html
    assert 'class="error"' not in html


def test_fixed_thresholds():
    expected = fastroc.evaluate(Y, X["mean_area"], 700.5, pos_label="M")
    assert as_json(f"evaluate {AREA} --threshold 700.5")["ppv"] == expected.ppv.to_dict()
    assert "sensitivity" in run(f"evaluate {AREA} --threshold 700").stdout
    line = f"compare {AREA} --marker mean_texture --statistic ppv"
    named = as_json(f"{line} --threshold mean_texture=20 --threshold mean_area=700.5")
    assert named == as_json(f"{line} --threshold 700.5 --threshold 20")
    assert named["estimate"][0] == pytest.approx(expected.ppv.estimate)


@pytest.mark.parametrize("layout", ["csr", "csc", "dense"])
@pytest.mark.parametrize("is_backed", [False, True])
def test_single_cells(layout, is_backed, monkeypatch):
    monkeypatch.setattr(h5ad, "_MOST_LOADED", 0 if is_backed else 2**28)
    monkeypatch.setattr(h5ad, "_PIECE", 20_000)
    monkeypatch.setattr(stored_rows, "_BAND_ENTRIES", 20_000)
    rng = np.random.default_rng(0)
    obs = {"type": np.array(list("abc"))[np.arange(120) % 3], "donor": np.arange(120) // 20}
    counts = rng.poisson(np.outer(rng.uniform(0.2, 1, 120), np.ones(1000)))
    data = anndata.AnnData(np.zeros((120, 1)), obs=obs)
    data.raw = anndata.AnnData(
        counts if layout == "dense" else sparse.csr_matrix(counts).asformat(layout)
    )
    data.write_h5ad("cells.h5ad")
    source = "cells.h5ad --layer raw --outcome type --groups --donor donor"
    assert "--normalize to total" in run(f"screen {source}", status=1).stderr
    line = f"screen {source} --normalize total --effects --pairwise --reference b --reference c"
    options = {"donor": obs["donor"], "total_counts": counts.sum(axis=1), "reference": ["b", "c"]}
    expected = fastroc.screen_groups(obs["type"], counts, effects=True, pairwise=True, **options)
    found = as_json(line)
    for name in "pvalue", "log2_fold_change", "min_auc":
        assert found[name] == pytest.approx(getattr(expected, name))
    assert as_json(f"{line} --marker 7 --marker 3")["auc"] == pytest.approx(expected.auc[:, [7, 3]])
    if layout == "csr":
        run(f"report {source} --normalize none")
        assert "Least AUC" in Path("report.html").read_text("utf-8")


def test_panel_and_its_report(tmp_path):
    frame, file = WDBC.to_pandas().iloc[:, :12], tmp_path / "data.csv"
    frame.assign(site=np.arange(len(frame)) % 3).to_csv(file, index=False)
    usual = [
        str(file),
        "--outcome",
        "diagnosis",
        "--positive",
        "M",
        "--baseline",
        "mean_texture",
        "--seed",
        "1",
    ]
    flags = ["--size", "2", "--repeats", "1", "--format", "json"]
    markers = frame.drop(columns=["diagnosis", "mean_texture"])
    want = fastroc.panel(
        frame["diagnosis"] == "M",
        markers,
        size=2,
        n_repeats=1,
        rng=1,
        baseline=frame["mean_texture"],
    )
    got = json.loads(CliRunner().invoke(app, ["panel", *usual, *flags, "--exclude", "site"]).stdout)
    assert (got["auc"], got["added_auc"]) == (close(want.auc), close(want.added_auc.to_dict()))
    assert (
        len(
            json.loads(
                CliRunner().invoke(app, ["panel", *usual, *flags, "--leave-out", "site"]).stdout
            )["fold_auc"]
        )
        == 3
    )
    CliRunner().invoke(
        app, ["report", *usual, "--panel", "2", "--top", "1", "-o", str(tmp_path / "r.html")]
    )
    assert "so they add to it" in (tmp_path / "r.html").read_text("utf-8")

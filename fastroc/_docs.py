"""Text that several docstrings share, and the decorator that puts it in."""

import inspect
import re
import sys
from dataclasses import fields, is_dataclass
from typing import Any, TypeVar, cast

Public = TypeVar("Public")

_PARAMETERS = """
y : array-like or Survival
    Each subject's outcome: booleans, {0, 1}, {-1, 1}, any labels with `pos_label`, or times.
labels : array-like
    Each subject's group.
x : array-like
    Each subject's score.
X : array-like, data frame, sparse matrix, AnnData or Dask array
    Samples × markers scores.
statistic : {"auc", "sensitivity", "specificity"}
    What to estimate. A range makes the AUC partial, and the others need `at`.
at : float
    The specificity at which to read sensitivity, or the reverse.
fpr_range : (float, float), optional
    Take the area under sensitivity between two false positive rates.
tpr_range : (float, float), optional
    Take the area under specificity between two sensitivities.
scale : {"raw", "mcclish", "mean"}
    A partial area as it is, from 0.5 for chance to 1 for perfect, or over the range's width.
ci_method : {"auto", "wald", "logit", "newcombe", "hanley-mcneil"}
    The default is DeLong's interval on the logit scale, widened to Newcombe's where few subjects
    inform it. "wald" is pROC's. "hanley-mcneil" also changes `se`.
pvalue_method : {"auto", "asymptotic", "exact", "brunner-munzel"}
    The default is the Mann-Whitney test, with careful tails and an allowance for unequal spreads.
    "asymptotic" is SciPy's and scanpy's, "exact" counts, and "brunner-munzel" is a t test.
method : {"auto", "delong", "bootstrap", "venkatraman"}
    The default holds its size in small classes. "delong" and "bootstrap" are pROC's large-sample
    tests, and "venkatraman" tests whole curves by permutation.
reference : name or position, optional
    Compare each with this one, rather than every pair.
margin : float
    With `alternative="greater"`, the null is that first - second is at most -margin.
adjust : {"bh", "by", "holm", "bonferroni", "none"}
    How to adjust p-values for their number. Intervals are not adjusted.
average_precision : bool
    Whether to add each marker's average precision.
cutoff : str, optional
    A criterion of `fastroc.cutoff`. It adds each marker's threshold and its two rates.
n_resamples : int
    The number of bootstrap resamples. Where that may be 0, any other number adds their results.
n_permutations : int
    Adds family-wise p-values that respect the markers' correlation.
confidence_level : float
    The intervals' coverage.
alternative : {"two-sided", "greater", "less"}
    The side that tests and intervals look to.
rng : int or numpy.random.Generator, optional
    A seed gives one result, whatever the number of `workers`.
prevalence : float, optional
    The population's share of cases, for predictive values, accuracy and costs. By default, the
    sample's.
costs : dict, optional
    The costs of "fp" and "fn", and optionally of "tp" and "tn".
target : float, optional
    Come closest to this value of the criterion's measure, rather than maximise it.
min_sensitivity, min_specificity, min_ppv, min_npv : float, optional
    Allow only thresholds that reach these.
pos_label : label or list, optional
    The outcomes that mark a case.
neg_label : label or list, optional
    The outcomes that mark a control. Rows of other classes are left out, and counted.
direction : {"higher", "lower"}, list or dict
    Which scores indicate a case: for all markers, for each, or by name. Screens also take "auto",
    which turns each AUC to at least one half.
nan_policy : {"raise", "omit"}
    Whether missing values are an error, or are left out and counted.
frequency : array-like, optional
    How many identical subjects each row stands for.
sample_weight : array-like, optional
    Each row's sampling weight. Its scale does not matter.
cluster : array-like, optional
    The subject or site that rows share. It changes variances, and never an estimate.
donor : array-like, optional
    Whose cell each row is. Donors are clusters that count equally within each class, and a screen
    shares what its markers tell of the variance between them.
total_counts : array-like, optional
    Each row's total over all markers. Counts are then divided by it, multiplied by the median
    total, and taken as log(1 + x).
effects : bool or {"log1p", "linear", "log2"}
    Adds means, detection rates and fold changes. It names the scores' scale, and True is "log1p".
strata : array-like, optional
    Batches, sites, matched sets or folds. Cases are compared only with their stratum's controls.
strata_weights : {"van-elteren", "cases", "pairs", "equal"}, optional
    A stratum of m cases and n controls weighs mn / (m + n + 1), the default; m; mn; or 1.
covariates : array-like or data frame, optional
    What to adjust for. Scores give way to their residuals from a linear fit among the controls.
layer : str, optional
    The layer of an AnnData object to read, or "raw". Any column may then be a name in `obs`.
workers : int, optional
    Threads to use. By default, one for each CPU that the process is allowed.
progress : bool or callable, optional
    Whether to show a progress bar. By default, for long calls on a terminal or in a notebook. A
    function is told the share of each stage that is done, and may raise to stop the call.
auc : float, (float, float) or Delong
    The expected AUC, two to compare, or a pilot study's result for two markers.
n_cases, n_controls : int
    The study's size, and in an unpaired comparison each sample's.
null_auc : float
    The AUC that one marker is tested against.
power : float
    The wanted chance of a significant result.
alpha : float
    The test's level.
correlation : float, (float, float) or Delong, optional
    For paired markers, that of their scores among cases and among controls, or a pilot's result.
correlation_method : {"pearson", "kendall"}
    The kind of `correlation`.
variance : {"binormal", "hanley-mcneil", "obuchowski"}
    The model of the AUC's variance.
"""
_ATTRIBUTES = """
method : str
    What was done, in words.
pos_label, direction
    The outcome and the scores that indicate a case.
n_cases, n_controls : int or ndarray
    The subjects that were used.
n_omitted, n_excluded : int
    The subjects left out for missing values, and for being of other classes or in strata of one.
n_strata, n_strata_omitted : int
    With strata: those that were used, and those that lack a class.
estimand, horizon
    With `Survival`: what was estimated, in words, and the time that parts cases from controls.
n_censored, n_competing : int or ndarray
    With `Survival`: those with no event, and with a competing one, by the horizon if there is one.
unadjusted_auc : float or ndarray
    With strata or covariates: everybody's AUC without them.
marker : ndarray
    The markers' names or positions.
estimate : float or ndarray
    The statistic.
auc : float or ndarray
    The area under the curve.
se, low, high : float or ndarray
    The standard error, and the confidence limits.
pvalue, log10_pvalue : float or ndarray
    The p-value, and its logarithm, which does not underflow.
adjusted_pvalue : ndarray
    The p-values, adjusted for their number.
fpr, tpr : ndarray
    The curve's false and true positive rates.
threshold : float or ndarray
    A subject is positive at or above it, or at or below for `direction="lower"`.
threshold_low, threshold_high : float or ndarray
    The threshold's confidence limits.
tp, fp, tn, fn : int or ndarray
    True and false positives and negatives, or the sums of their sampling weights.
sensitivity, specificity, ppv, npv, lr_positive, lr_negative, accuracy, odds_ratio, youden, nnm
    The measures at the threshold. The last is the number needed to misdiagnose.
prevalence : float
    The share of cases that predictive values assume.
partial_auc, partial_low, partial_high : float or ndarray
    The partial area, and its confidence limits.
n_resamples, n_dropped : int
    The bootstrap resamples, and those of them that gave no value.
status : str or ndarray
    "ok", or what is amiss.
confidence_level, alternative, margin
    As they were asked for.
"""
_STUDY = """\
>>> import numpy as np, fastroc
>>> y = np.arange(200) < 80
>>> X = np.random.default_rng(0).normal(size=(200, 3)) + np.outer(y, [1.5, 1.0, 0.0])"""
_FOLLOW_UP = """\
>>> import numpy as np, fastroc
>>> rng = np.random.default_rng(0)
>>> x = rng.normal(size=200)
>>> onset, contact = rng.exponential(np.exp(-x)), rng.exponential(3, 200)
>>> outcome = fastroc.Survival(np.minimum(onset, contact), onset <= contact)"""


def _entries(section: str) -> dict[str, tuple[str, str]]:
    """For each name that a NumPy-style section describes, its type and its indented text."""
    found = re.findall(r"^(\w[\w, ]*\w|\w)( : .*)?\n((?:    .*\n)+)", section + "\n", re.M)
    return {name: (kind, text) for names, kind, text in found for name in names.split(", ")}


_SHARED = {"Parameters": _entries(_PARAMETERS), "Attributes": _entries(_ATTRIBUTES)}


def documented(public: Public) -> Public:
    """Describe every parameter or field that the docstring leaves out, and set up its `{study}`."""
    if sys.flags.optimize > 1:
        return public  # Python was told to drop docstrings.
    target: Any = public
    text, title = inspect.cleandoc(target.__doc__), "Parameters"
    if is_dataclass(target):
        title, names = (
            "Attributes",
            tuple(field.name for field in fields(target) if field.name[0] != "_"),
        )
    else:
        names = tuple(target.__annotations__) if isinstance(target, type) else _parameters(target)
    heading = f"{title}\n{'-' * len(title)}\n"
    summary, *sections = re.split(r"\n\n(?=\w+\n-{4})", text)
    own = sections.pop(0) if sections[0].startswith(heading) else ""
    inherited = inspect.getmro(cast(type, target))[1].__doc__ if title == "Attributes" else ""
    entries = _SHARED[title] | _entries(inherited or "") | _entries(own)
    groups: dict[tuple[str, str], list[str]] = {}
    for name in names:
        groups.setdefault(entries[name], []).append(name)
    listed = "".join(f"{', '.join(group)}{kind}\n{text}" for (kind, text), group in groups.items())
    whole = "\n\n".join([summary, heading + listed.rstrip(), *sections])
    target.__doc__ = whole.replace("{study}", _STUDY).replace("{follow_up}", _FOLLOW_UP)
    return public


def _parameters(function: Any) -> tuple[str, ...]:
    code = function.__code__
    return tuple(code.co_varnames[: code.co_argcount + code.co_kwonlyargcount])

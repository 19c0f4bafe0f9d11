"""The page's labels, which errors also call their arguments by."""

from fastroc._app.files.long import LongTable
from fastroc._errors import worded

_LABELS = {
    "adjust": "Adjust p-values by",
    "alpha": "Significance level, two-sided",
    "analysis": "What to run",
    "auc": "Expected AUC",
    "baseline": "Known predictors to improve on",
    "by": "Column of subgroups",
    "cluster": "Column of the subject that rows share",
    "correlation": "Their correlation",
    "covariates": "Columns to adjust for",
    "criterion": "Cut-off criterion",
    "cv": "Folds",
    "decimal": "Decimal mark",
    "direction": "Cases tend to have",
    "donor": "Column of the cells' donors",
    "exceptions": "Except these markers, which point the other way",
    "exclude": "Leave out these markers",
    "false_negative_cost": "Cost of a false negative",
    "false_positive_cost": "Cost of a false positive",
    "frequency": "Column that counts identical rows",
    "horizon": "Horizon: cases have the event by this time",
    "layer": "AnnData layer",
    "long_marker": "Column of markers",
    "long_sample": "Column of samples",
    "long_value": "Column of values",
    "margin": "Non-inferiority margin",
    "marker_id": "Column of marker names",
    "markers": "Use only these markers",
    "method": "Test",
    "n_cases": "Cases",
    "n_controls": "Controls",
    "n_permutations": "Permutations",
    "n_repeats": "Repeats",
    "n_resamples": "Resamples",
    "normalize": "Normalise counts",
    "null_auc": "Fixed AUC",
    "omit_missing": "Leave out missing values",
    "other_auc": "Its AUC",
    "outcome": "Outcome column",
    "range": "Partial area",
    "range_from": "From",
    "range_to": "To",
    "ratio": "Controls per case",
    "sample_id": "The sheet's column of IDs",
    "sample_name": "Text around an ID in the headers",
    "sample_weight": "Column of sampling weights",
    "samples": "Sample sheet",
    "seed": "Random seed",
    "sheet": "Excel sheet",
    "size": "Markers in the panel",
    "standard": "Standard to compare the others with",
    "strata": "Column of sites, batches or matched sets",
    "target": "Or the closest to this value",
    "threshold": "Or use these cut-offs",
    "time": "Column of follow-up times",
    "top": "How many markers, from the best",
    "where": "Keep only the rows where",
    "width": "Full width of the interval",
    **{
        f"min_{name.lower()}": f"{name} at least"
        for name in ("Sensitivity", "Specificity", "PPV", "NPV")
    },
}
# The arguments that another field sets.
_FIELDS = {
    **dict.fromkeys(["fpr_range", "tpr_range"], "range"),
    **dict.fromkeys(["markers_in", "long"], "layout"),
    "alternative": "margin",
    "costs": "false_positive_cost",
    "cutoff": "criterion",
    "marker": "markers",
    "reference": "standard",
    "rng": "seed",
    "second_auc": "other_auc",
    "total_counts": "normalize",
    "until": "horizon",
}
_PHRASES = {
    **dict.fromkeys(["y", "labels", "event"], "the outcome"),
    **dict.fromkeys(["positive", "pos_label"], "the choice “Case”"),
    **dict.fromkeys(["negative", "neg_label"], "the choice “Control”"),
    "cause": "the choice “Competing event”",
    "x": "the marker",
    "X": "the data",
}


def field_label(name: str) -> str:
    return _LABELS.get(name, name.replace("_", " ").capitalize())


def in_words(error: Exception) -> str:
    if isinstance(error, LongTable):
        return (
            f"{error.finding}; under “How the file is read”, set {as_label('layout')} to a row for "
            "each sample and marker. "
            "If the rows are repeats of one measurement, leave out the column that tells them "
            "apart, and tick repeated samples"
        )
    return worded(error, as_label)


def as_label(argument: str) -> str:
    return _PHRASES.get(
        argument, f"“{field_label(_FIELDS.get(argument, argument)).partition(':')[0]}”"
    )

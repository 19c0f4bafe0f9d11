"""What the page and the report call the arguments that errors name."""

_LABELS = {
    "alpha": "Significance level",
    "auc": "Expected AUC",
    "by": "Compare each marker between the groups of",
    "cluster": "Column of the subject that rows share",
    "costs": "Cost of a false positive or negative",
    "criterion": "Cut-off criterion",
    "decimal": "Decimal mark",
    "exceptions": "Except these markers",
    "frequency": "Column that counts identical rows",
    "layer": "Name of the AnnData layer",
    "margin": "Non-inferiority margin",
    "method": "Test",
    "n_cases": "Cases",
    "n_controls": "Controls",
    "n_permutations": "Permutations",
    "n_resamples": "Resamples",
    "negative": "Class that is a control",
    "normalize": "Normalise counts",
    "null_auc": "Fixed AUC",
    "omit_missing": "Leave out missing values",
    "other_auc": "Its AUC",
    "positive": "Class that is a case",
    "ratio": "Controls per case",
    "sample_id": "Its column of sample IDs",
    "sample_weight": "Column of sampling weights",
    "samples": "Sample sheet",
    "seed": "Random seed",
    "sheet": "Name of the Excel sheet",
    "top": "How many markers",
    **{
        f"min_{name.lower()}": f"{name} at least"
        for name in ("Sensitivity", "Specificity", "PPV", "NPV")
    },
}
# These have no field of their own.
_PHRASES = {
    **dict.fromkeys(["y", "outcome"], "the outcome"),
    **dict.fromkeys(["x", "marker"], "the marker"),
    "X": "the data",
    "encoding": "another file",
    "exclude": "the list of markers to untick",
    "long": "the upload's columns of samples, markers and values:",
}


def as_label(argument: str) -> str:
    label = _LABELS.get(argument, argument.replace("_", " ").capitalize())
    return _PHRASES.get(argument, f"“{label}”")

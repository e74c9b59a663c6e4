"""What pages call the datasets, methods and columns that the papers' tables name by short keys."""

import re

from simlab.datasets.catalogue import catalogue
from simlab.experiments.entrants import VARIANTS
from simlab.learners.registry import find_learner

SETS = {
    "train": "training set",
    "gaussian": "Gaussian set",
    "gaussian+train": "Gaussian and training sets",
}
SIMILARITIES = {
    "bilinear": "Bilinear (K¹)",
    "mahalanobis": "Mahalanobis (K²)",
    "gaussian": "Gaussian (K³)",
}
LANDMARKS = {"all": "every training row", "15": "15 cluster centres"}


def dataset_title(name: str) -> str:
    return catalogue()[name].title


def method_title(name: str) -> str:
    """The title that a comparison gives a learner or a classifier.

    Examples
    --------
    >>> method_title("lmnn-diagonal"), method_title("svm")
    ('LMNN, diagonal', 'Linear SVM')
    """
    if name == "euclidean":
        return "Euclidean"
    return VARIANTS[name][0] if name in VARIANTS else find_learner(name).title


def cell_title(key: str) -> str:
    """One cell of a reproduction's grid. The keys themselves are in saved studies and journals.

    Examples
    --------
    >>> cell_title("user, fold 2, xcosil gaussian+train")
    'User knowledge, fold 2, XCoSiL on the Gaussian and training sets'
    >>> cell_title("time of ccosil on 00100")
    'the timing of CCoSiL on 100 points'
    >>> cell_title("Fig. 1, pima, 0.25 labelled, run 03")
    'Fig. 1, Pima diabetes, 25% of the rows labelled, run 3'
    """
    if found := re.fullmatch(r"time of (\w+) on (\d+)", key):
        return f"the timing of {method_title(found[1])} on {int(found[2]):,} points"
    if found := re.fullmatch(r"(\w+), (fold \d+), (\w+) ?(.*)", key):
        name, fold, learner, learned_on = found.groups()
        rows = f" on the {SETS[learned_on]}" if learned_on else ""
        return f"{dataset_title(name)}, {fold}, {method_title(learner)}{rows}"
    if found := re.fullmatch(r"(.+), (\w+), ([\d.]+) labelled, run (\d+)", key):
        part, name, labels, run = found.groups()
        given = f"{labels} labels per class"
        if "." in labels:
            given = f"{float(labels):.0%} of the rows labelled"
        return f"{part}, {dataset_title(name)}, {given}, run {int(run)}"
    return key

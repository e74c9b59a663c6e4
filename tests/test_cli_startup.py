"""`simlab predict` on a few rows, in a process that can import neither Numba nor torch."""

import json
import subprocess
import sys
import warnings

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from typer.testing import CliRunner

from simlab import CCoAT, CoAT, Model, SimlabWarning, Study, XCoSiL, load_dataset
from simlab.cli import app
from simlab.learners.registry import BUILT_IN, BUILT_IN_REGRESSORS, find_learner
from tests.helpers import ROOT

pytestmark = pytest.mark.slow

FIXTURES = ROOT / "tests" / "fixtures"
OLD_FORMATS = ["format1", "format2", "format3", "format4"]  # the fifth has no outcome to predict
#: A learner's name, with any embedding after a plus sign.
LEARNERS = [
    *BUILT_IN,
    *BUILT_IN_REGRESSORS,
    *("xcosil+spline", "xcosil+network", "softnn+network", "xcosil-regressor+spline"),
]
ARGUMENTS = {
    "then-ccoat": {"classifier": CCoAT()},
    "then-coat": {"classifier": CoAT()},
    "with-costs": {"costs": {"setosa": {"virginica": 5}}},
}
MODELS = [*LEARNERS, *ARGUMENTS, *OLD_FORMATS]

# Refusing the imports lets one process give a verdict on every model.
PREDICT = """
import json, sys

class Refuser:
    def find_spec(self, name, path=None, target=None):
        if name in ("numba", "llvmlite", "torch"):
            refused.append(name)
            raise ImportError(name)

refused, results = [], {}
sys.meta_path.insert(0, Refuser())
from typer.testing import CliRunner
from simlab.cli import app

for name, command in json.load(sys.stdin).items():
    result = CliRunner().invoke(app, command)
    results[name] = {"refused": refused, "code": result.exit_code, "output": result.stdout}
    refused = []
print(json.dumps(results))
"""


def fitted(name):
    iris = load_dataset("iris")
    if name in ARGUMENTS:
        model = Model(XCoSiL(epochs=1, random_state=0), **ARGUMENTS[name])
        return model.fit(iris.features, iris.labels), iris.features
    name, _, embedding = name.partition("+")
    spec = find_learner(name)
    learner = spec.estimator(**({spec.epochs: 1} if spec.epochs else {}))
    if embedding:
        learner.set_params(embedding=embedding)
    X, y = iris.features.iloc[:, 1:], iris.features.iloc[:, 0] if spec.regresses else iris.labels
    return Model(learner).fit(X, y), X


def old_rows(name):
    rows = Study.load(FIXTURES / f"{name}.simlab").table.features
    if name == "format3":  # its model has a column that its study lacks
        return rows.assign(size=pd.read_csv(FIXTURES / "format3_predictions.csv")["size"])
    return rows


@pytest.fixture(scope="module")
def commands(tmp_path_factory):
    folder, commands = tmp_path_factory.mktemp("models"), {}
    for name in MODELS:
        if name in OLD_FORMATS:
            model, rows = Model.load(saved := FIXTURES / f"{name}.model"), old_rows(name)
        else:
            with warnings.catch_warnings(action="ignore", category=SimlabWarning):
                model, rows = fitted(name)
            model.save(saved := folder / f"{name}.model")
        rows.iloc[:: len(rows) // 5].to_csv(folder / f"{name}.csv", index=False)
        flags = ["--json", "--out", str(folder / f"{name}.out.csv")]
        if model.spec.regresses:
            flags += ["--level", "0.8"]
        commands[name] = ["predict", str(saved), str(folder / f"{name}.csv"), *flags]
    return commands


@pytest.fixture(scope="module")
def results(commands):
    command = [sys.executable, "-c", PREDICT]
    said = subprocess.check_output(command, input=json.dumps(commands), cwd=ROOT, text=True)
    return json.loads(said)


@pytest.mark.parametrize("name", MODELS)
def test_a_few_rows_are_predicted_alike_without_numba_and_torch(name, commands, results):
    assert (results[name]["refused"], results[name]["code"]) == ([], 0)
    with_both = CliRunner().invoke(app, commands[name], catch_exceptions=False).stdout
    found, expected = (
        pd.DataFrame(json.loads(output)["predictions"])
        for output in (results[name]["output"], with_both)
    )
    assert len(found) >= 5
    assert_frame_equal(found, expected, rtol=1e-12, atol=1e-12)

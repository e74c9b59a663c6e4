"""`Model`, `cross_validate` and `compare` take scikit-learn's estimators, and a model is one."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context
from sklearn.base import is_classifier
from sklearn.cluster import DBSCAN, KMeans
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA, KernelPCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import estimator_checks, get_tags

from simlab import JSL, KNN, LMNN, Model, PinnedKFold, XCoSiL, compare, cross_validate
from simlab.model.predictions import prediction_table

CLASSIFIERS = [
    DecisionTreeClassifier(random_state=0),
    SVC(),
    LinearDiscriminantAnalysis(),
    make_pipeline(PCA(3), LogisticRegression()),
    GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [1, 9]}, cv=2),
    DummyClassifier(),
]


def plain_scores(wine, *steps):
    pipeline, folds = make_pipeline(StandardScaler(), *steps), PinnedKFold(n_splits=3)
    return cross_val_score(pipeline, wine.features, wine.labels, cv=folds)


@pytest.mark.slow
@pytest.mark.parametrize("classifier", CLASSIFIERS, ids=lambda each: type(each).__name__)
def test_a_classifier_scores_as_in_scikit_learns_own_pipeline(wine, classifier):
    X, y, expected = wine.features, wine.labels, plain_scores(wine, classifier)
    result = cross_validate(classifier, X, y, 3)
    assert_allclose(result.fold_accuracies(), expected)
    assert result.summary().index[0] == type(classifier).__name__
    assert type(result.models[0].learner_) is type(classifier)
    assert_allclose(
        compare([classifier, Model(classifier)], X, y, 3).fold_accuracies(), [expected] * 2
    )
    table, _ = prediction_table(result.models[0], X)
    assert_array_equal(table["predicted"], result.models[0].predict(X))


@pytest.mark.slow
@pytest.mark.parametrize("transformer", [KernelPCA(3, kernel="rbf"), KMeans(4, random_state=0)])
def test_a_transformer_gives_its_space_to_a_classifier(wine, transformer):
    X, y = wine.features, wine.labels
    expected = plain_scores(wine, transformer, KNeighborsClassifier(3))
    assert_allclose(cross_validate(transformer, X, y, 3).fold_accuracies(), expected)
    assert_allclose(compare([transformer], X, y, 3).fold_accuracies().iloc[0], expected)
    with_svm = cross_validate(Model(transformer, SVC()), X, y, 3)
    assert_allclose(with_svm.fold_accuracies(), plain_scores(wine, transformer, SVC()))


def test_it_gets_named_columns_and_only_the_labelled_rows(mixed):
    X, y = mixed
    by_name = make_column_transformer(("passthrough", ["weight", "colour=red"]))
    tree = DecisionTreeClassifier(class_weight={"apple": 2, "pear": 1, "plum": 1})
    model = Model(make_pipeline(by_name, tree)).fit(X, y)
    assert model.learner_[-1].tree_.n_node_samples[0] == 58
    assert model.score(X, y) > 0.9


def test_an_estimator_without_a_seed_gets_that_of_the_folds(wine):
    forest = make_pipeline(PCA(), RandomForestClassifier(3))
    models = [cross_validate(forest, wine.features, wine.labels, 2).models[0] for _ in range(2)]
    assert_array_equal(*(model.predict_proba(wine.features) for model in models))
    assert forest[-1].random_state is None


@pytest.mark.parametrize("model", [Model(SVC()), Model(LMNN(max_iter=50), SVC())], ids=repr)
def test_saving_one_is_a_clear_error_and_writes_nothing(wine, tmp_path, model):
    with pytest.raises(ValueError, match="SVC cannot be saved without pickle"):
        model.fit(wine.features, wine.labels).save(tmp_path / "svm.model")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("estimator", "cause"),
    [
        (DBSCAN(), "neither predicts"),
        (LinearRegression(), "use a classifier for classes"),
        (SVC, "or a scikit-learn estimator"),
    ],
)
def test_what_gives_no_classes_is_refused_at_once(wine, estimator, cause):
    for call in (cross_validate, lambda one, X, y: compare([one], X, y)):
        with pytest.raises(ValueError, match=cause):
            call(estimator, wine.features, wine.labels)


@pytest.mark.parametrize(
    ("learner", "transforms"), [(XCoSiL(), True), (JSL(), False), (SVC(), False)]
)
def test_a_model_is_a_transformer_only_if_it_has_a_metric(learner, transforms):
    model = Model(learner)
    assert is_classifier(model)
    assert (get_tags(model).transformer_tags is not None) == transforms
    for method in ("transform", "fit_transform", "set_output", "get_feature_names_out"):
        assert hasattr(model, method) == transforms


def test_its_output_can_be_a_frame(mixed):
    X, y = mixed[0].set_axis(range(100, 160)), mixed[1]
    model = Model(XCoSiL(epochs=2, n_components=2), random_state=0).set_output(transform="pandas")
    frame = model.fit_transform(X, y)
    pd.testing.assert_frame_equal(frame, model.transform(X))
    assert (list(frame), frame.index[0]) == (["xcosil0", "xcosil1"], 100)
    assert (model.n_features_in_, list(model.feature_names_in_)) == (3, list(X))
    with config_context(transform_output="pandas"):
        plain = Model(KNN()).fit(X, y)
        assert list(plain.transform(X)) == plain.preprocessor_.names
        assert isinstance(plain.nearest_references(X)[0], np.ndarray)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::simlab.SimlabWarning")
@pytest.mark.parametrize(
    "check",
    [
        "check_transformer_get_feature_names_out",
        "check_transformer_get_feature_names_out_pandas",
        "check_get_feature_names_out_error",
        "check_set_output_transform",
        "check_set_output_transform_pandas",
        "check_global_output_transform_pandas",
    ],
)
def test_the_checks_that_check_estimator_leaves_out(check):
    getattr(estimator_checks, check)("Model", Model(XCoSiL(epochs=2)))

import numpy as np
import pytest
import sklearn.datasets
from numpy.testing import assert_allclose

from simlab import load_dataset
from simlab.datasets.catalogue import catalogue


def sizes(entry):
    return {name: np.sum(size) for name, size in entry.classes.items()}


@pytest.mark.parametrize("name", ["wine", "iris", "breast", "digits", "balance"])
def test_offline_datasets_have_their_published_classes(name):
    data = load_dataset(name)
    assert data.labels.value_counts().to_dict() == sizes(catalogue()[name])
    assert catalogue()[name].creators in data.credit


def test_digits_keep_their_own_names():
    assert (
        load_dataset("digits").labels.astype(int).tolist()
        == sklearn.datasets.load_digits().target.tolist()
    )


def test_diabetes_has_a_numeric_outcome_in_its_own_units():
    data, (X, y) = load_dataset("diabetes"), sklearn.datasets.load_diabetes(return_X_y=True)
    assert (data.outcome, data.classes, data.labels.name) == ("number", [], "progression")
    assert data.labels.tolist() == y.tolist()
    assert (data.features["age"].min(), data.features["age"].max()) == (19, 79)
    assert_allclose(np.corrcoef(data.features["body_mass_index"], X[:, 2])[0, 1], 1)
    assert "Efron" in data.credit
    assert "UCI" not in data.credit


def test_generated_waveform_says_so_and_repeats():
    data = load_dataset("waveform")
    assert data.features.shape == (5000, 21)
    assert "Generated" in data.notes[0]
    assert data.fingerprint == load_dataset("waveform").fingerprint


@pytest.mark.slow
@pytest.mark.parametrize("name", sorted(set(catalogue()) - {"digits", "diabetes"}))
def test_local_copies_match_the_catalogue(uci, name):
    data = load_dataset(name)
    assert data.features.columns.tolist() == catalogue()[name].features
    assert data.labels.value_counts().to_dict() == sizes(catalogue()[name])


@pytest.mark.parametrize("name", ["wine", "iris", "breast", "balance", "waveform"])
def test_built_in_sources_agree_with_the_uci_files(uci, monkeypatch, name):
    local = load_dataset(name)
    monkeypatch.delenv("SIMLAB_DATA")
    means = [data.features.groupby(data.labels).mean() for data in (local, load_dataset(name))]
    assert_allclose(*means, atol=0.2 if name == "waveform" else 0.01)


def test_a_wrong_local_file_is_named(tmp_path, monkeypatch):
    (tmp_path / "seeds.csv").write_text("a,b,class\n1,2,x\n3,4,y\n5,6,x\n7,9,y\n")
    monkeypatch.setenv("SIMLAB_DATA", str(tmp_path))
    with pytest.raises(ValueError, match=r"seeds\.csv .* is not Seeds.*It has 4 rows"):
        load_dataset("seeds")


def test_an_unknown_name_lists_the_choices():
    with pytest.raises(ValueError, match="choices are wine, iris"):
        load_dataset("beer")

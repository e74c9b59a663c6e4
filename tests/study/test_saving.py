import json
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from simlab import Model, Study, archive, load_dataset, read_table
from simlab.inputs.settings import Upload
from simlab.study.saving import FORMAT_VERSION
from tests.helpers import pick_per_class, wait_until

FIXTURES = Path(__file__).parents[1] / "fixtures"


def full_study(orchard_file):
    """A study with something in every field. fixtures/format1.simlab was saved from it."""
    study = Study(load_dataset("iris"), seed=2)
    pick_per_class(study)
    study.train(epochs=6, learner="ccosil").wait()
    options = {"roles": {"sugar (°Bx)": "ignored"}}
    study.set_table(
        read_table(orchard_file, **options),
        Upload("orchard.csv", orchard_file.read_bytes()),
        options,
    )
    study.configure(scaling="robust")
    study.generate("kmeans", per_class=2)
    study.unpick([-2])
    pick_per_class(study, 1)
    study.train(learner="xcosil", folds=3, early_stopping=True).wait()
    study.train(folds=1, early_stopping=False).wait()
    paused = study.train(pace=60)
    wait_until(lambda: paused.epoch == 1)
    paused.pause()
    paused.wait()
    return study


@pytest.mark.slow
def test_a_study_reopens_identically(orchard_file, tmp_path):
    study = full_study(orchard_file)
    study.save(tmp_path / "work.simlab")
    opened = Study.load(tmp_path / "work.simlab")
    assert opened.to_bytes() == study.to_bytes()
    pd.testing.assert_frame_equal(opened.table.features, study.table.features)
    pd.testing.assert_series_equal(opened.table.labels, study.table.labels)
    assert (opened.table.reading, opened.table.notes) == (study.table.reading, study.table.notes)
    assert opened.inputs.changes_since(study.inputs) == []
    for theirs, ours in zip(opened.runs, study.runs, strict=True):
        assert repr(theirs) == repr(ours)
        assert repr(theirs.evaluation) == repr(ours.evaluation)
        assert theirs.curves().equals(ours.curves())
        assert opened.inputs.changes_since(theirs.inputs) == study.inputs.changes_since(ours.inputs)
    assert_array_equal(
        opened.runs[3].resume().wait().models[0].matrix(), study.runs[2].models[0].matrix()
    )


def test_format_1_still_opens_whole(orchard_file):
    study = Study.load(FIXTURES / "format1.simlab")
    assert study.upload.content.startswith(b"tag;")
    assert study.read_options == {"roles": {"sugar (°Bx)": "ignored"}}
    assert study.table.reading.roles["tag"] == "id"
    assert (study.inputs.data.setup.scaling, study.inputs.data.setup.seed) == ("robust", 2)
    assert (len(study.references.rows), study.references.points.index.tolist()) == (
        3,
        [-1, -3, -4, -5, -6],
    )
    assert [(run.status, run.epoch, len(run.models)) for run in study.runs] == [
        ("finished", 6, 1),
        ("finished", 6, 3),
        ("finished", 6, 1),
        ("paused", 1, 1),
    ]
    expected = pd.read_csv(FIXTURES / "format1_predictions.csv")
    resumed = study.runs[3].resume().wait()
    assert_allclose(resumed.models[0].energy(expected), expected.filter(like="energy"), atol=1e-6)
    study.set_table(load_dataset("iris"))
    assert len(study.references) == 6


def test_odd_names_and_integer_classes_survive(marked_up):
    features = marked_up.features.rename(columns={"@SUM(1) [b](c)": "$file"})
    labels = pd.Series([-1, 1, None] * 20, name="$texts", dtype="Int64")
    study = Study(type(marked_up)(features, labels))
    study.generate()
    study.train(epochs=1).wait()
    opened = Study.load(study.to_bytes())
    assert opened.table.fingerprint == study.table.fingerprint
    assert opened.references.same_as(study.references)
    assert opened.runs[0].evaluation.confusion().index.tolist() == [-1, 1]


def with_manifest(content, **changes):
    members = archive.from_zip(content)
    manifest = json.loads(members[archive.MANIFEST]) | changes
    return archive.to_zip(members | {archive.MANIFEST: json.dumps(manifest).encode()})


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda content: content[: len(content) // 2], "cut short"),
        (lambda content: b"a,b\n1,2\n", "not a simlab study"),
        (
            lambda content: (FIXTURES / "format1.model").read_bytes(),
            "a simlab model, not a simlab study",
        ),
        (lambda content: with_manifest(content, version=FORMAT_VERSION + 1), "newer simlab"),
        (
            lambda content: with_manifest(content, upload="../elsewhere.zip"),
            "not the name of a part",
        ),
    ],
)
def test_a_bad_file_gets_a_clear_error(spoil, cause):
    with pytest.raises(ValueError, match=cause):
        Study.load(spoil((FIXTURES / "format1.simlab").read_bytes()))


def test_a_study_is_not_taken_for_a_model():
    with pytest.raises(ValueError, match="a simlab study, not a simlab model"):
        Model.load(FIXTURES / "format1.simlab")


def test_a_file_that_expands_too_far_is_refused(monkeypatch):
    monkeypatch.setattr(archive, "MAX_EXPANDED_BYTES", 10**6)
    with pytest.raises(ValueError, match="expands past"):
        Study.load(archive.to_zip({archive.MANIFEST: b" " * (2 * 10**6)}))


@pytest.mark.slow
@given(st.floats(0, 1, exclude_max=True), st.integers(1, 255))
def test_one_changed_byte_is_noticed_or_harmless(where, flip):
    original = (FIXTURES / "format1.simlab").read_bytes()
    content = bytearray(original)
    content[int(where * len(content))] ^= flip
    try:
        _, losses = Study.load_with_losses(bytes(content))
    except archive.SavedFileError:
        return
    assert losses or archive.from_zip(bytes(content)) == archive.from_zip(original)

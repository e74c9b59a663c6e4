"""XCoSiL, similarity learning against a small reference set (Eq. 7 of its paper)."""

from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np

from simlab.arguments import Interval, StrOptions
from simlab.datasets.cases import Cases
from simlab.learners import options
from simlab.learners.compatibility.cosil import CoSiL
from simlab.learners.compatibility.starts import first_points
from simlab.learners.given_references import GivenReferencesMixin, rows_and_points
from simlab.learners.sizes import Size
from simlab.learners.spec import Spec
from simlab.objectives import ClassEnergy
from simlab.references import METHODS, Recipe, automatic_method
from simlab.references.given import point_targets


class XCoSiL(GivenReferencesMixin, CoSiL):
    """Learn a metric under which each row fits its own class's reference cases best.

    Adam minimises the mean of ψ((E(own class) − E(best rival)) / temperature) from L = I. An epoch
    costs O(n m log m) for m references. Predictions are CCoAT's, over the same references.

    Parameters
    ----------
    reference : {"auto", "learned", "gaussian", "kmeans", "medoids", "random"} or (X_ref, y_ref)
        A method to generate the reference set with, or its points in the units of X. Rows given to
        `fit` as ``reference_mask`` are added to it. ``"auto"`` means those rows alone if there is a
        mask, otherwise the Gaussian set up to 5,000 points and k-means prototypes beyond.
        ``"learned"`` starts from k-means prototypes and moves them along with the metric; rows in
        ``reference_mask`` stay fixed beside them.
    alpha : float, default=0.1
        The level of the Gaussian set.
    per_class : int, default=3
        The size, for each class, of the other generated sets.
    embedding : {"linear", "spline", "network"}, default="linear"
        The paper's matrix, a curve for each feature and then a matrix, or a small network. The last
        two can bend the boundary between classes, and train in torch. docs/embeddings.md has more.
    epochs : int, default=50
    learning_rate : float, default=0.01
    learning_rate_decay : float, default=1.0
        The rate is multiplied by this after each epoch. Below 1 it forces the steps to shrink,
        which makes a convergence fit meaningless.
    batch_size : int, default=32
        On a larger table, a network takes up to four batches in each update.
    warmup_epochs : int, default=5
        Epochs with ψ(x) = ln(1 + eˣ), before the paper's sigmoid takes over. The sigmoid has no
        slope for rows that are badly wrong, so from a cold start it can lose a whole class.
    temperature : float or "auto", default="auto"
        Divides the energy gaps. ``"auto"`` is their mean size at the start, or 1 for a spline or a
        network, which learns its own scale.
    loss : {"auto", "sigmoid", "logistic", "softmax"}, default="auto"
        ψ, after the warm-up that only the sigmoid has. ``"softmax"`` is the cross-entropy of
        softmax(−E / temperature), in which every rival counts. ``"auto"`` is that for learned
        references, a spline or a network, and otherwise the paper's sigmoid.
    weight_decay : float or "auto", default="auto"
        λ in a penalty λ‖L‖²_F / 2, which the loss curves leave out. ``"auto"`` is 0.01 for learned
        references, and otherwise 0. For a spline or a network it is the strength of their own
        regularisation, of which ``"auto"`` is 0.3.
    diagonal : bool, default=False
        Only weigh each feature.
    n_components : int, optional
        The rank p of the metric; with 2, `transform` is a projection to draw. Below d, L starts
        from the axes along which the classes' means differ most. A network then has one head.
    early_stopping : bool, default=False
        Stop once the validation loss has not improved for ``patience`` epochs after the warm-up,
        and keep the best epoch's matrix.
    patience : int, default=10
    validation_fraction : float, default=0.15
        The share of rows held out for early stopping when `fit` is given no validation rows.
    warm_start : bool, default=False
        Make `fit` carry on from the last epoch done, up to ``epochs`` in all.
    curves : bool, default=True
        Score each epoch on the held-out rows, and on a quarter of the training rows: at least 200
        and at most 1,000. Without curves, ``history_`` has the steps and matrices, and the
        validation curves only if stopping early.
    n_jobs : int, optional
        Threads on the CPU, or −1 for all cores. They pay with thousands of references. The result
        is the same.
    device : {"auto", "cpu", "cuda", "mps", "torch-cpu"}, default="auto"
        ``"auto"`` takes a CUDA device only for large work, and never MPS. ``"torch-cpu"`` runs the
        GPU's kernel on the CPU.
    random_state : int, RandomState or None, default=None

    Attributes
    ----------
    embedding_ : Linear, Spline or Network
    components_ : ndarray of shape (p, d)
        Lᵀ, if the embedding is linear.
    history_ : History
        Loss, accuracy, L and any learned references at each epoch.
    best_epoch_ : int
        The epoch that ``components_`` comes from: the last, unless stopping early.
    references_, reference_labels_ : ndarray
        Learned points are those of ``best_epoch_``, and come after any picked rows.
    reference_rows_ : ndarray of shape (m,)
        Each reference's position in X, or −1 for a point that is not a row.
    classes_ : ndarray of shape (K,)
    set_aside_ : list
        The classes of one or two rows that lie among a much larger class's, as a mistyped label
        does. They are left out of training, and the other classes' energies are added to theirs,
        so that they are never predicted. With learned references there are none.
    temperature_ : float
    probability_scale_ : float
    calibrated_on_ : {"validation rows", "training rows", "nothing"}
        See `predict_proba`.
    device_, device_reason_ : str
        The device that ran the latest fit, and a sentence that says why. Under ``"auto"``,
        predictions run on it too.
    notices_ : list of str
        What `fit` warned of.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> learner = XCoSiL(random_state=0).fit(X, y)
    >>> learner.references_.shape, learner.score(X, y) > 0.95
    ((24, 4), True)
    """

    spec = Spec(
        "xcosil",
        "XCoSiL",
        "Learns a metric under which each row lies nearest the reference cases of its class.",
        options=options.XCOSIL,
        grid={"learning_rate": [0.003, 0.03]},
        epochs="epochs",
        takes_references=True,
        shown=3,
        objective=ClassEnergy,
        batches_folds=True,
        resumable=True,
        takes_judgements=True,
        takes_class_weights=True,
    )

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **CoSiL._parameter_constraints,
        "reference": [StrOptions({"auto", "learned", *METHODS}), tuple, list],
        "alpha": [Interval(Real, 0, 1, closed="neither")],
        "per_class": [Interval(Integral, 1, None, closed="left")],
    }

    def __init__(
        self,
        reference: Any = "auto",
        *,
        alpha: float = 0.1,
        per_class: int = 3,
        embedding: str = "linear",
        epochs: int = 50,
        learning_rate: float = 0.01,
        learning_rate_decay: float = 1.0,
        batch_size: int = 32,
        warmup_epochs: int = 5,
        temperature: float | str = "auto",
        loss: str = "auto",
        weight_decay: float | str = "auto",
        diagonal: bool = False,
        n_components: int | None = None,
        early_stopping: bool = False,
        patience: int = 10,
        validation_fraction: float = 0.15,
        warm_start: bool = False,
        curves: bool = True,
        n_jobs: int | None = None,
        device: str = "auto",
        random_state: Any = None,
    ) -> None:
        super().__init__(
            embedding=embedding,
            epochs=epochs,
            learning_rate=learning_rate,
            learning_rate_decay=learning_rate_decay,
            batch_size=batch_size,
            warmup_epochs=warmup_epochs,
            temperature=temperature,
            loss=loss,
            weight_decay=weight_decay,
            diagonal=diagonal,
            n_components=n_components,
            early_stopping=early_stopping,
            patience=patience,
            validation_fraction=validation_fraction,
            warm_start=warm_start,
            curves=curves,
            n_jobs=n_jobs,
            device=device,
            random_state=random_state,
        )
        self.reference = reference
        self.alpha = alpha
        self.per_class = per_class

    @property
    def learns_references(self) -> bool:
        return isinstance(self.reference, str) and self.reference == "learned"

    def _reference_set(
        self, train: Cases, picked: np.ndarray | None, seed: int
    ) -> tuple[Cases, list[str]]:
        X, codes, _ = train
        rows = np.flatnonzero([] if picked is None else picked)
        points, point_codes, notice = X[:0], codes[:0], None
        if not isinstance(self.reference, str):
            points, labels = self._given_points()
            point_codes = point_targets(labels, len(points), self.classes_)
        elif self.learns_references:
            points, point_codes = first_points(X, codes, self.per_class, seed)
        elif self.reference != "auto" or picked is None:
            method = self.reference
            if method == "auto":
                method, notice = automatic_method(len(self.classes_), X.shape[1])
            recipe = Recipe(method, self.alpha, self.per_class)
            if recipe.picks_rows:
                rows = np.union1d(rows, recipe.rows(X, codes, seed))
            else:
                points, point_codes = recipe.points(X, codes, seed)
        return rows_and_points(train, rows, points, point_codes), [notice] if notice else []

    def _reference_count(self, size: Size) -> int:
        return size.references

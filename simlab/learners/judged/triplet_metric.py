"""A metric that judgements and column weights teach, with no outcome."""

from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from simlab.arguments import check_count
from simlab.datasets.guidance import ARGUMENTS, Guidance
from simlab.datasets.judgements import checked_positions
from simlab.embeddings import Linear
from simlab.learners import options
from simlab.learners.base import Learner
from simlab.learners.judged.full_matrix import turned
from simlab.learners.judged.posterior import Posterior
from simlab.learners.judged.questions import choose_questions
from simlab.learners.metric import MetricLearner
from simlab.learners.problem import Problem
from simlab.learners.registry import find_learner
from simlab.learners.sizes import Size
from simlab.learners.spec import Spec
from simlab.training.column_pull import ColumnPull

INTERVAL = 0.8  # of the draws lie within `weight_intervals_`


class TripletMetric(MetricLearner):
    """Learn a weight for each column from judgements, and choose which judgement to ask for next.

    Give ``fit`` any of ``triplets``, ``similar``, ``dissimilar``, ``column_weights`` and
    ``fixed_weights``. With none, the metric is Euclidean. It needs no y and never learns from one,
    though in a `Model` the nearest rows then predict y under this metric.

    Parameters
    ----------
    diagonal : bool, default=True
        With False it goes on to a full matrix, which pays only if the judge combines columns.
        `ask`, `leave_one_out` and the intervals still rest on the weights alone.
    random_state : int, RandomState or None, default=None
        Seeds the questions and the intervals. The weights do not depend on it.

    Attributes
    ----------
    embedding_ : Linear
    weights_ : Series
        By column. Each multiplies a squared difference, and 1 is an ordinary column.
    weight_intervals_ : DataFrame
        The ``low`` and ``high`` ends of the range in which each weight lies with probability 0.8,
        widened if need be to hold the weight itself.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(100, 3))
    >>> learner, triplets = TripletMetric(random_state=0).fit(X), []
    >>> for _ in range(12):  # a simulated judge, who looks only at the first column
    ...     a, b, c = learner.ask(X)[0]
    ...     b_is_nearer = abs(X[a, 0] - X[b, 0]) < abs(X[a, 0] - X[c, 0])
    ...     triplets.append((a, b, c) if b_is_nearer else (a, c, b))
    ...     learner = learner.fit(X, triplets=triplets)
    >>> learner.weights_.round().to_dict()
    {'x0': 3.0, 'x1': 0.0, 'x2': 0.0}
    """

    spec = Spec(
        "triplets",
        "TripletMetric",
        "Learns from your judgements and column weights alone, and not from the outcome.",
        options=(options.DIAGONAL,),
        takes_judgements=True,
        needs_outcome=False,
    )

    saved_attributes: ClassVar[dict[str, str]] = {
        "column_names_": "",
        "feature_columns_": "d",
        "learned_weights_": "c",
        "weight_draws_": "cs",
        "support_": "j",
        "asked_": "tw",
        "n_rows_": "",
        "seed_": "",
    }

    __metadata_request__fit: ClassVar[dict[str, None]] = dict.fromkeys(ARGUMENTS)

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "diagonal": ["boolean"],
        "random_state": ["random_state"],
    }

    def __init__(self, *, diagonal: bool = True, random_state: Any = None) -> None:
        self.diagonal = diagonal
        self.random_state = random_state

    def learn(self, problem: Problem) -> Iterator[None]:
        X, guidance = problem.X, problem.guidance
        if guidance is None:
            guidance = Guidance.of(len(X), self._feature_names())
        rng = np.random.default_rng(problem.seed)
        weights, draws, support = Posterior(X, guidance, problem.heartbeat).belief(rng)
        L = np.diag(np.sqrt(weights[guidance.owners]))
        if not self.diagonal and guidance.has_judgements:
            L = turned(X, guidance, weights[guidance.owners], problem.heartbeat)
            weights = ColumnPull(X, guidance).weights(L)
        self.embedding_, self.learned_weights_ = Linear(L), weights
        self.column_names_, self.feature_columns_ = guidance.columns, guidance.owners
        self.weight_draws_, self.support_ = draws, support
        self.asked_, self.n_rows_, self.seed_ = guidance.judgements.triplets, len(X), problem.seed
        yield None

    @property
    def weights_(self) -> pd.Series:
        return pd.Series(self.learned_weights_, self.column_names_, name="weight", copy=True)

    @property
    def weight_intervals_(self) -> pd.DataFrame:
        weights = self.weights_
        low, high = np.quantile(
            self.weight_draws_, [0.5 - INTERVAL / 2, 0.5 + INTERVAL / 2], axis=1
        )
        return pd.DataFrame({"low": np.minimum(weights, low), "high": np.maximum(weights, high)})

    def leave_one_out(self) -> np.ndarray:
        """The probability that the other judgements give each one. Below 0.2, it contradicts them.

        The order is that of the fit's triplets, then its similar pairs, then its dissimilar ones.
        """
        check_is_fitted(self)
        return self.support_.copy()

    def ask(self, X: Any, n: int = 1, avoid: Any = None) -> np.ndarray:
        """The n triplets of positions in X that are most worth asking about, shape (n, 3).

        Each asks whether the first row is more like the second or the third, and those two are in
        random order. No triplet is repeated from ``avoid``, or from a fit on as many rows.
        Refitting after each answer teaches more than a batch does.
        """
        check_count(n, "n")
        X = self._new_rows(X)
        asked = checked_positions(avoid, 3, len(X), "avoid")
        if len(X) == self.n_rows_:
            asked = np.vstack([asked, self.asked_])
        rng = np.random.default_rng([self.seed_, len(self.support_), len(asked)])
        return choose_questions(X, self.weight_draws_[self.feature_columns_], n, asked, rng)

    def for_numbers(self) -> Learner:
        twin = find_learner("triplets-regressor").estimator
        return self if self.spec.regresses else twin(**self.get_params())

    def fit_seconds(self, size: Size) -> float:
        return 0.02 + size.rows * size.features * 1e-7 + size.features**3 * 2e-9

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = self.spec.needs_outcome
        return tags

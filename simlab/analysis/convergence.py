"""How fast the matrix settles: five families fitted to the Frobenius steps, ranked by BIC."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy.optimize import minimize_scalar
from sklearn.utils.validation import check_is_fitted

from simlab.learners.base import Learner
from simlab.model import Model

FORMULAS = {
    "sub-polynomial": "−α ln j + β",
    "polynomial": "j^(−α) + β",
    "intermediate": "α e^(−γj) + β, γ < 1",
    "exponential": "α e^(−j) + β",
    "super-exponential": "α e^(−γj) + β, γ > 1",
}
FIRST_STEP = 2  # the paper leaves out the first step, which starts from the identity
MIN_STEPS = 3
TIE = 2.0  # BICs closer than this do not tell two families apart
SHRUNK = 0.8  # the steps shrink if their last third is below this share of their first

Curve = Callable[[np.ndarray], np.ndarray]
Candidate = tuple[dict[str, float], Curve]


@dataclass(frozen=True)
class ConvergenceFit:
    """One family's best fit. Call it with epochs to get the fitted steps.

    Attributes
    ----------
    family : str
    params : dict
        ``alpha``, ``beta`` and, in the two families that have it, ``gamma``.
    bic, r2 : float
    tied : bool
        Whether this is one of several fits within 2 of the best BIC.
    too_few_points : bool
        Whether there are fewer than two points a parameter, when almost any curve fits.
    """

    family: str
    params: dict[str, float]
    bic: float
    r2: float
    too_few_points: bool
    _curve: Curve = field(repr=False, compare=False)
    tied: bool = False

    @property
    def formula(self) -> str:
        return FORMULAS[self.family]

    def __call__(self, epochs: Any) -> np.ndarray:
        return self._curve(np.asarray(epochs, dtype=float))


def default_epochs(warm_up: int, last: int) -> tuple[int, int]:
    """The first and the last epoch to fit, for training that ended at epoch ``last``.

    The loss changes when the warm-up ends, and the steps may jump there. The fit therefore takes
    the steps after the warm-up or, if those are too few, the warm-up's own. It takes both only if
    neither has enough.

    Examples
    --------
    >>> default_epochs(5, 50), default_epochs(0, 50), default_epochs(5, 7)
    ((6, 50), (2, 50), (2, 5))
    """
    for first, end in ((max(warm_up + 1, FIRST_STEP), last), (FIRST_STEP, min(warm_up, last))):
        if end - first + 1 >= MIN_STEPS:
            return first, end
    return FIRST_STEP, last


def fit_convergence(steps: Any, first_epoch: int | None = None) -> list[ConvergenceFit]:
    """Fit the five families to Δ_j = ‖L_j − L_{j−1}‖_F, and return them best first.

    Parameters
    ----------
    steps : fitted Model or learner, or array-like of shape (n,)
        A model's steps are fitted from the end of its warm-up, as on the Convergence page. An
        array, such as ``model.history_.steps``, is fitted whole.
    first_epoch : int, optional
        For a model, the epoch at which to start instead. For an array, the j of ``steps[0]``,
        which is 2 by default.

    Examples
    --------
    >>> best = fit_convergence(3 * np.exp(-0.2 * np.arange(2, 30)) + 0.1)[0]
    >>> best.family, round(best.params["gamma"], 3)
    ('intermediate', 0.2)
    """
    if isinstance(steps, Model | Learner):
        steps, first_epoch = _steps_of(steps, first_epoch)
    elif first_epoch is None:
        first_epoch = FIRST_STEP
    y = np.asarray(steps, dtype=float)
    if y.ndim != 1 or len(y) < MIN_STEPS:
        raise ValueError(f"A convergence fit needs a list of {MIN_STEPS} steps or more.")
    if not np.isfinite(y).all() or (y < 0).any():
        raise ValueError("The steps are distances, so they must be finite and not negative.")
    _check_first_epoch(first_epoch)
    n, j = len(y), first_epoch + np.arange(len(y), dtype=float)

    def rss(candidate: Candidate) -> float:
        return float(np.sum((y - candidate[1](j)) ** 2))

    def line(shape: Curve) -> tuple[float, float, Curve]:
        """The least-squares α and β of α · shape(j) + β."""
        x = shape(j)
        alpha = float((x - x.mean()) @ (y - y.mean()) / np.sum((x - x.mean()) ** 2))
        beta = float(y.mean() - alpha * x.mean())
        return alpha, beta, lambda epochs: alpha * shape(epochs) + beta

    def logarithm() -> Candidate:
        alpha, beta, curve = line(lambda epochs: -np.log(epochs))
        return {"alpha": alpha, "beta": beta}, curve

    def power(alpha: float) -> Candidate:
        beta = float(np.mean(y - j**-alpha))
        return {"alpha": alpha, "beta": beta}, lambda epochs: epochs**-alpha + beta

    def decay(gamma: float) -> Candidate:
        # Counted from the first epoch, or e^(−γj) would underflow on a late range.
        size, beta, curve = line(lambda epochs: np.exp(-gamma * (epochs - first_epoch)))
        with np.errstate(over="ignore"):
            alpha = float(size * np.exp(gamma * first_epoch)) if size else 0.0
        return {"alpha": alpha, "beta": beta, "gamma": gamma}, curve

    def search(family: Callable[[float], Candidate], grid: np.ndarray) -> Candidate:
        """Find the nonlinear parameter on a grid, then refine it between its neighbours."""
        best = int(np.argmin([rss(family(value)) for value in grid]))
        bounds = grid[max(best - 1, 0)], grid[min(best + 1, len(grid) - 1)]
        refined = minimize_scalar(
            lambda value: rss(family(value)),
            bounds=bounds,
            method="bounded",
            options={"xatol": 1e-12},
        )
        return min(family(float(grid[best])), family(float(refined.x)), key=rss)

    unit_rate, unit_curve = decay(1.0)
    del unit_rate["gamma"]
    powers = np.geomspace(1e-5, 30, 120)
    candidates = {
        "sub-polynomial": logarithm(),
        "polynomial": search(power, np.concatenate([-powers[powers < 4][::-1], powers])),
        "intermediate": search(decay, np.geomspace(1e-4, 1 - 1e-6, 80)),
        "exponential": (unit_rate, unit_curve),
        "super-exponential": search(decay, np.geomspace(1 + 1e-6, 15, 40)),
    }
    # Below the floor a residual is rounding error, which must not decide between exact fits.
    floor = max(n * (1e-7 * y.max()) ** 2, 1e-300)
    spread = float(np.sum((y - y.mean()) ** 2))
    fits = []
    for family, (params, curve) in candidates.items():
        residual = rss((params, curve))
        bic = float(n * np.log(max(residual, floor) / n) + len(params) * np.log(n))
        r2 = 1 - residual / spread if spread > 1e-12 * floor else float(residual <= floor)
        fits.append(ConvergenceFit(family, params, bic, r2, n < 2 * len(params), curve))
    fits.sort(key=lambda fit: fit.bic)
    leaders = sum(fit.bic - fits[0].bic < TIE for fit in fits)
    return [replace(fit, tied=1 < leaders > rank) for rank, fit in enumerate(fits)]


def _check_first_epoch(first_epoch: int) -> None:
    if first_epoch < 1:
        raise ValueError(f"first_epoch must be 1 or more; got {first_epoch!r}.")


def _steps_of(fitted: Model | Learner, first: int | None) -> tuple[np.ndarray, int]:
    """The steps to fit, and the epoch of the first."""
    check_is_fitted(fitted)
    learner = fitted.predictor_.learner if isinstance(fitted, Model) else fitted
    history = learner.history_
    if not history:
        raise ValueError(f"{learner.spec.title} does not train in epochs, so it has no steps.")
    last = history.last_epoch
    if first is None:
        first, last = default_epochs(learner.chosen.warm_up_length, last)
    _check_first_epoch(first)
    return history["step"][first : last + 1], first


def shrinkage(steps: Any) -> float:
    """The mean of the last third of the steps over that of the first third."""
    steps = np.asarray(steps, dtype=float)
    third = max(len(steps) // 3, 1)
    early, late = steps[:third].mean(), steps[-third:].mean()
    return float(late / early) if early else (np.inf if late else 0.0)


def convergence_cautions(
    steps: Any,
    fits: list[ConvergenceFit],
    decay: float = 1.0,
    *,
    averaged: bool = False,
    moving: str = "matrix",
) -> list[str]:
    """The reasons, as sentences, not to read the best fit as a rate of convergence.

    ``moving`` names what takes the steps, and ``averaged`` says that it is a running average.
    """
    steps = np.asarray(steps, dtype=float)
    cautions = []
    if not steps.any():
        cautions.append(f"The {moving} did not move over these epochs, so there is no rate to fit.")
    elif (ratio := shrinkage(steps)) >= SHRUNK:
        cautions.append(
            f"The steps do not shrink: on average, the last third of them are {ratio:.2f} times as "
            f"large as the first third. The {moving} is not converging over these epochs, "
            "whichever family fits best."
        )
    elif decay < 1:
        with np.errstate(all="ignore"):
            undecayed = shrinkage(steps / decay ** np.arange(len(steps)))
        cautions.append(
            f"The learning rate decays by a factor of {decay:g} per epoch, "
            + (
                "which shrinks the steps further than learning alone does. "
                if undecayed < SHRUNK
                else "and that is what shrinks the steps: divided by the rate, they do not shrink. "
            )
            + "Train at a constant rate to measure the learner's own convergence."
        )
    if averaged and steps.any():
        cautions.append(
            "This learner keeps a running average of its weights, over more and more epochs. "
            "Averaging shrinks the steps by itself, even while the weights keep moving, so "
            "the best fit describes the averaging as well as the learning. The loss on the Train "
            "page shows whether the metric is still improving."
        )
    if fits[0].too_few_points:
        cautions.append(f"{len(steps)} steps are too few to tell the families apart.")
    return cautions

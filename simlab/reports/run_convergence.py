"""How a run's steps shrink and whether its folds agree, for the page and the report."""

from dataclasses import dataclass

import pandas as pd
import plotly.graph_objects as go

from simlab.analysis.agreement import distance_agreement
from simlab.analysis.convergence import (
    MIN_STEPS,
    ConvergenceFit,
    convergence_cautions,
    fit_convergence,
)
from simlab.background.run import Run
from simlab.embeddings import Network, Spline
from simlab.learners.spec import Spec
from simlab.reports.choice_panels import choices_sentence, folds_by_choice, name_folds
from simlab.reports.panel import Panel
from simlab.reports.plots.curves import convergence_figure
from simlab.reports.plots.matrices import cosine_figure
from simlab.training.history import across_folds

FIRST_STEP = 2


@dataclass(frozen=True, eq=False)
class Convergence:
    """The fits to a run's steps, averaged over folds, from epoch ``first`` to ``last``.

    ``about`` says what a step measures, and over which folds.
    """

    fits: list[ConvergenceFit]
    cautions: list[str]
    figure: go.Figure
    about: str

    @classmethod
    def of(cls, run: Run, first: int, last: int) -> "Convergence":
        folds = _alike_folds(run)
        model = run.models[folds[0]]
        learner, matrix = model.predictor_.learner.chosen, _steps_of_a_matrix(model.spec)
        histories = [run.models[fold].history_ for fold in folds]
        steps = across_folds(histories, "step").loc[FIRST_STEP:]
        fitted = steps.loc[first:last].mean(axis=1).to_numpy()
        fits = fit_convergence(fitted, first)
        cautions = convergence_cautions(
            fitted,
            fits,
            learner.step_decay,
            averaged=learner.averages_weights,
            moving="matrix" if matrix else "metric",
        )
        sentences = [_what_a_step_is(model.spec)]
        if len(folds) < len(run.models):
            sentences += [
                choices_sentence(run),
                "The steps of different learners cannot be averaged, so these are of "
                f"{name_folds(folds)}.",
            ]
        elif len(folds) > 1:
            sentences.append("The steps are averaged over the folds.")
        if first <= (warmup := learner.warm_up_length) < last:
            sentences.append(f"The loss changes after epoch {warmup}, when the warm-up ends.")
        figure = convergence_figure(steps, fits, first, last, matrix)
        return cls(fits, cautions, figure, " ".join(sentences))

    @property
    def verdict(self) -> str:
        best = self.fits[0]
        ties = ", ".join(fit.family for fit in self.fits[1:] if fit.tied)
        tie = f" It ties with {ties} (BIC within 2)." if ties else ""
        return f"The best fit is {best.family}, with R² = {best.r2:.3f} on the steps.{tie}"

    def table(self) -> pd.DataFrame:
        return pd.DataFrame(
            {
                "rank": "★ best" if fit is self.fits[0] else "tie" if fit.tied else str(rank + 1),
                "family": fit.family,
                "formula": fit.formula,
                "BIC": f"{fit.bic:.1f}",
                "R²": f"{fit.r2:.3f}",
                **{
                    letter: f"{fit.params[name]:.4g}" if name in fit.params else ""
                    for letter, name in (("α", "alpha"), ("β", "beta"), ("γ", "gamma"))
                },
            }
            for rank, fit in enumerate(self.fits)
        )


def last_common_epoch(run: Run) -> int | None:
    """The last epoch that every fold reached, or None if that leaves too few steps to fit."""
    last = min((run.models[fold].history_.last_epoch for fold in _alike_folds(run)), default=0)
    return last if last - FIRST_STEP + 1 >= MIN_STEPS else None


def agreement_panel(run: Run) -> Panel:
    """Whether the folds' metrics agree, whatever their kinds. It can raise a `ValueError`."""
    found = distance_agreement(run.models, run.inputs.data.table.features)
    sentences = [
        f"Each fold's metric ranks the pairs of {found.rows:,} rows from near to far. Between "
        f"folds, these rankings have a mean correlation of {found.mean:.3f}; with the Euclidean "
        f"distance, {found.euclidean:.3f}. Folds that learned nothing would agree too, so "
        "agreement means something only above the second figure.",
        "Distances are compared, and not parameters, because different parameters can give the "
        "same metric.",
        choices_sentence(run),
    ]
    about = " ".join(sentences).strip()
    return Panel("fold-agreement", "The folds' distances", about, cosine_figure(found.pairwise))


def _alike_folds(run: Run) -> list[int]:
    """The folds whose steps can be averaged: all, or those that made the commonest choice."""
    folds = next(iter(folds_by_choice(run).values()), range(len(run.models)))
    return [fold for fold in folds if run.models[fold].history_]


def _steps_of_a_matrix(spec: Spec) -> bool:
    return spec.has_matrix or not spec.learns_metric


def _what_a_step_is(spec: Spec) -> str:
    if _steps_of_a_matrix(spec):
        return "Here a step is how far the matrix moves in one epoch, by the Frobenius norm."
    if spec.embedding is Spline:
        return (
            "Here a step is how far all the spline's parameters θ move in one epoch: the heights "
            "of the curves and the matrix, as one vector. A taller curve and a smaller matrix can "
            "be the same metric, so it can settle before they do."
        )
    if spec.embedding is Network:
        return (
            "Here a step is how far all the network's weights θ move in one epoch, as one vector. "
            "Very different weights can give the same distances, so the metric can settle before "
            "they do, and the steps' size cannot be compared with a matrix's."
        )
    return "Here a step is how far the learner's parameters θ move in one epoch, as one vector."

"""How a run's steps shrink and whether its folds agree, for the page and the report."""

from dataclasses import dataclass

import pandas as pd
import plotly.graph_objects as go

from simlab.analysis.agreement import distance_agreement
from simlab.analysis.convergence import (
    FIRST_STEP,
    MIN_STEPS,
    ConvergenceFit,
    convergence_cautions,
    default_epochs,
    fit_convergence,
)
from simlab.background.run import Run
from simlab.embeddings import Network, Spline
from simlab.learners.spec import Spec
from simlab.phrases import count
from simlab.reports.choice_panels import choices_sentence, folds_by_choice, name_folds
from simlab.reports.panel import Panel
from simlab.reports.plots.curves import convergence_figure
from simlab.reports.plots.matrices import cosine_figure
from simlab.reports.plots.style import GREY, translucent
from simlab.training.history import across_folds


@dataclass(frozen=True, eq=False)
class Convergence:
    """The fits to a run's steps, averaged over folds, from epoch ``first`` to ``last``.

    ``span`` says which epochs are fitted and why. ``about`` says what the figure shows.
    """

    fits: list[ConvergenceFit]
    cautions: list[str]
    figure: go.Figure
    about: str
    span: str

    @classmethod
    def of(cls, run: Run, first: int | None = None, last: int | None = None) -> "Convergence":
        """The fits of a run that has a `last_common_epoch`, by default over `usual_epochs`."""
        usual = usual_epochs(run)
        first, last = first or usual[0], last or usual[1]
        folds, warm_up = _alike_folds(run), _warm_up(run)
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
        if first <= warm_up < last:
            cautions.append(
                f"This fit crosses the end of the warm-up. The loss changes after epoch {warm_up}, "
                "so one curve may not describe the steps on both sides."
            )
        sentences = [_what_a_step_is(model.spec)]
        if len(folds) < len(run.models):
            sentences += [
                choices_sentence(run),
                "The steps of different learners cannot be averaged, so these are of "
                f"{name_folds(folds)}.",
            ]
        if len(folds) > 1:
            sentences.append(
                "The steps are averaged over the folds, and the band reaches one standard "
                "deviation of the folds' steps above and below that average."
            )
        figure = convergence_figure(steps, fits, first, last, matrix)
        if warm_up >= FIRST_STEP:
            _shade_warm_up(figure, min(warm_up, int(steps.index[-1])))
        return cls(fits, cautions, figure, " ".join(sentences), _span(run, first, last))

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


def usual_epochs(run: Run) -> tuple[int, int]:
    """The first and the last epoch that are fitted unless the user chooses others."""
    return default_epochs(_warm_up(run), last_common_epoch(run) or 0)


def agreement_panel(run: Run) -> Panel:
    """Whether the folds' metrics agree, whatever their kinds. It can raise a `ValueError`."""
    found = distance_agreement(run.models, run.inputs.data.table.features)
    sentences = [
        f"Each fold's metric ranks the pairs of {found.rows:,} rows from near to far. Between "
        f"folds, these rankings have a mean correlation of {found.mean:.3f}; with the Euclidean "
        f"distance, {found.euclidean:.3f}. Folds that learned nothing would agree too, so the "
        "agreement means something only if the first number is above the second.",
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


def _warm_up(run: Run) -> int:
    """The number of warm-up epochs in the folds whose steps are fitted."""
    learners = (run.models[fold].predictor_.learner.chosen for fold in _alike_folds(run))
    return max((learner.warm_up_length for learner in learners), default=0)


def _span(run: Run, first: int, last: int) -> str:
    """Which epochs are fitted, and why those."""
    warm_up, end = _warm_up(run), last_common_epoch(run) or 0
    sentences = [f"The fit covers epochs {first} to {last}."]
    if (first, last) != usual_epochs(run):
        sentences.append("By default it covers epochs {} to {}.".format(*usual_epochs(run)))
    elif not warm_up:
        sentences.append("It leaves out only the first step, as the paper on XCoSiL does.")
    elif first > warm_up:
        sentences.append(
            f"It starts after the warm-up, which ends at epoch {warm_up}. The warm-up lowers a "
            "gentler loss, so its steps follow a different curve."
        )
    elif end <= warm_up:
        sentences.append(
            "Training ended before it left the warm-up, so the fit describes only the warm-up's "
            "gentler loss."
        )
    else:
        left = f"Training ended {count(end - warm_up, 'epoch')} after the warm-up"
        covers = "only the warm-up's gentler loss" if last <= warm_up else "both parts together"
        sentences.append(f"{left}, which is too few to fit, so the fit describes {covers}.")
    if end <= warm_up + MIN_STEPS - 1:
        sentences.append(f"To fit the final loss, train for at least {warm_up + MIN_STEPS} epochs.")
    if last == end < max(run.models[fold].history_.last_epoch for fold in _alike_folds(run)):
        sentences.append(f"Epoch {end} is the last that every fold reached.")
    return " ".join(sentences)


def _shade_warm_up(figure: go.Figure, end: int) -> None:
    start = FIRST_STEP - 0.5
    figure.add_vrect(start, end + 0.5, fillcolor=translucent(GREY, 0.14), line_width=0)
    figure.add_annotation(
        text="warm-up", x=start, xanchor="left", y=0, yref="y domain", showarrow=False, font_size=13
    )


def _steps_of_a_matrix(spec: Spec) -> bool:
    return spec.has_matrix or not spec.learns_metric


def _what_a_step_is(spec: Spec) -> str:
    if _steps_of_a_matrix(spec):
        return "Here a step is how far the matrix moves in one epoch (the Frobenius norm)."
    if spec.embedding is Spline:
        return (
            "Here a step is how far all the spline's parameters θ move in one epoch: the heights "
            "of the curves and the matrix, as one vector. A taller curve and a smaller matrix can "
            "be the same metric, so the metric can settle before its parameters do."
        )
    if spec.embedding is Network:
        return (
            "Here a step is how far all the network's weights θ move in one epoch, as one vector. "
            "Very different weights can give the same distances, so the metric can settle before "
            "they do, and the steps' size cannot be compared with a matrix's."
        )
    return "Here a step is how far the learner's parameters θ move in one epoch, as one vector."

"""A run in words, tables and figures: what the pages, the report and the command line share."""

from dataclasses import dataclass

import pandas as pd
import plotly.graph_objects as go

from simlab.analysis.convergence import (
    MIN_STEPS,
    ConvergenceFit,
    convergence_cautions,
    fit_convergence,
)
from simlab.datasets.preprocessing import SCALINGS
from simlab.experiments.evaluation import Evaluation
from simlab.learners.history import across_folds
from simlab.plots.curves import convergence_figure, curves_figure
from simlab.study.run import Run
from simlab.study.study import Study

OPTIMISTIC = (
    "These figures are optimistic: the reference cases were chosen with rows of every fold in "
    "view. Picked rows were kept for training in each fold."
)
FIRST_STEP = 2


def stale_notice(study: Study, run: Run) -> str | None:
    """A sentence on what has changed since the run was made, if anything has."""
    changes = study.inputs.changes_since(run.inputs)
    return f"Changed since this run was made: {', '.join(changes)}." if changes else None


def run_curves(run: Run) -> go.Figure:
    options, models = run.inputs.training.options, run.models
    stopped_early = options.get("early_stopping") and len(models) == 1
    kept = models[0].learner_.best_epoch_ if stopped_early else None
    return curves_figure(
        [model.history_ for model in models], run.epochs, options.get("warmup_epochs", 0), kept
    )


def accuracy_table(evaluation: Evaluation) -> pd.DataFrame:
    """`Evaluation.summary`, as text."""
    return pd.DataFrame(
        {
            "method": row.Index,
            "test accuracy": f"{row.accuracy:.1%}",
            "rows right": f"{row.right:,} of {row.rows:,}",
            "95% interval": f"{row.low:.1%} to {row.high:.1%}",
        }
        for row in evaluation.summary().itertuples()
    )


def settings_table(run: Run) -> pd.DataFrame:
    """Everything that made a run."""
    data, training = run.inputs.data, run.inputs.training
    split = data.split
    settings = {
        "Data": f"{data.table.name}, {len(data.table):,} rows",
        "Scaling": SCALINGS[data.setup.scaling],
        "Seed": data.setup.seed,
        "Split": f"{training.folds} folds over all rows"
        if training.folds > 1
        else (
            f"{len(split.train):,} training, {len(split.validation):,} validation, "
            f"{len(split.test):,} test rows"
        ),
        "Learner": training.entry.title,
        "Reference set": run.inputs.references.title
        if training.entry.takes_references
        else "every training row",
        **{option.label: training.options[option.name] for option in training.entry.options},
        "Device": run.models[0].learner_.device_ if run.models else training.device,
    }
    return pd.DataFrame({"setting": list(settings), "value": map(str, settings.values())})


def runs_table(study: Study) -> pd.DataFrame:
    """One line a run, latest first."""
    lines = []
    for run in reversed(study.runs):
        scores = accuracy_table(run.evaluation) if run.evaluation else None
        lines.append(
            {
                "run": run.title,
                "status": run.status,
                "epochs": run.epoch,
                "test accuracy": "" if scores is None else "{} ({})".format(*scores.iloc[0, 1:3]),
                "Euclidean": "" if scores is None else scores.iloc[1, 1],
                "changed since": ", ".join(study.inputs.changes_since(run.inputs)),
            }
        )
    return pd.DataFrame(lines)


@dataclass(frozen=True, eq=False)
class Convergence:
    """The fits to a run's steps, averaged over folds, from epoch ``first`` to ``last``."""

    fits: list[ConvergenceFit]
    cautions: list[str]
    figure: go.Figure

    @classmethod
    def of(cls, run: Run, first: int, last: int) -> "Convergence":
        steps = across_folds(run.histories, "step").loc[FIRST_STEP:]
        fitted = steps.loc[first:last].mean(axis=1).to_numpy()
        fits = fit_convergence(fitted, first)
        decay = run.inputs.training.options.get("learning_rate_decay", 1.0)
        return cls(
            fits,
            convergence_cautions(fitted, fits, decay),
            convergence_figure(steps, fits, first, last),
        )

    @property
    def verdict(self) -> str:
        best = self.fits[0]
        ties = ", ".join(fit.family for fit in self.fits[1:] if fit.tied)
        tie = f" It ties with {ties} (BIC within 2)." if ties else ""
        return f"The best fit is {best.family}, with R² = {best.r2:.3f}.{tie}"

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
    last = min((history.last_epoch for history in run.histories), default=0)
    return last if last - FIRST_STEP + 1 >= MIN_STEPS else None

"""The papers' figures, drawn from a reproduction's tables."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from simlab.analysis.convergence import FIRST_STEP, fit_convergence
from simlab.experiments.papers.titles import dataset_title, method_title
from simlab.references import gaussian_reference
from simlab.reports.plots.curves import PARTS, add_band
from simlab.reports.plots.method_looks import learner_looks
from simlab.reports.plots.style import GREY, class_colour, class_shape, new_figure

COLUMNS = 4


def _small_multiples(
    titles: list[str], row_height: int, across: str
) -> tuple[go.Figure, list[dict[str, str]]]:
    """A panel for each title, and the arguments that put a trace in each.

    ``across`` is the title of the horizontal axis, which the lowest panel of each column carries.
    """
    columns = min(len(titles), COLUMNS)
    rows = -(-len(titles) // columns)
    figure = new_figure(160 + row_height * rows, showlegend=True).set_subplots(
        rows, columns, subplot_titles=titles, vertical_spacing=0.4 / rows, horizontal_spacing=0.07
    )
    figure.update_annotations(font_size=14)
    figure.update_layout(margin={"t": 95}, legend={"y": 1, "yref": "container", "yanchor": "top"})
    suffixes = ["", *range(2, len(titles) + 1)]
    for suffix in suffixes[-columns:]:
        figure.update_layout({f"xaxis{suffix}_title": across})
    return figure, [{"xaxis": f"x{k}", "yaxis": f"y{k}"} for k in suffixes]


def _fit_panels(curves: pd.DataFrame) -> tuple[go.Figure, list[tuple[str, pd.DataFrame, Any]]]:
    """A panel for each dataset and learner: the learner's name, its curves, and where they go."""
    fits = list(curves.groupby(["dataset", "learner"]))
    titles = [f"{dataset_title(name)}<br>{method_title(learner)}" for (name, learner), _ in fits]
    figure, panels = _small_multiples(titles, 220, "epoch")
    return figure, [
        (learner, fit.set_index(["epoch", "fold"]), panel)
        for ((_, learner), fit), panel in zip(fits, panels, strict=True)
    ]


def _curve(name: str) -> dict[str, Any]:
    """The arguments that draw a method as every other chart draws it."""
    title = method_title(name)
    return {"name": title, "legendgroup": title, **learner_looks([title])[title].curve()}


def epochs_figure(curves: pd.DataFrame) -> go.Figure:
    """Loss and accuracies by epoch, for each learner and dataset."""
    figure, fits = _fit_panels(curves)
    lines = (
        ("loss", "training loss", GREY),
        ("train_accuracy", "training accuracy", PARTS["training"][0]),
        ("test_accuracy", "test accuracy", PARTS["test"][0]),
    )
    for place, (_, fit, panel) in enumerate(fits):
        for curve, name, colour in lines:
            where = {**panel, "legendgroup": name}
            look = {"name": name, "showlegend": place == 0, "line": {"color": colour}}
            add_band(figure, fit[curve].unstack(), colour, where, 1, 0, **look)
    return figure.update_yaxes(range=[0, 1.02])


def steps_figure(curves: pd.DataFrame) -> go.Figure:
    """The Frobenius steps and their best fit, for each learner and dataset.

    The fit keeps to the paper's protocol, and so includes the warm-up.
    """
    figure, fits = _fit_panels(curves)
    for place, (learner, fit, panel) in enumerate(fits):
        steps = fit["step"].unstack().loc[FIRST_STEP:]
        where, line = {**panel, "legendgroup": "step"}, {"color": GREY}
        add_band(figure, steps, GREY, where, name="step", showlegend=place == 0, line=line)
        best = fit_convergence(steps.mean(axis=1))[0]
        figure.add_scatter(
            x=steps.index.tolist(),
            y=best(steps.index.to_numpy()).tolist(),
            mode="lines",
            line=_curve(learner)["line"] | {"width": 3},
            name=f"best fit for {method_title(learner)}",
            legendgroup=method_title(learner),
            showlegend=all(learner != earlier for earlier, _, _ in fits[:place]),
            hovertext=f"{best.family}, R² = {best.r2:.2f}",
            hoverinfo="text",
            **panel,
        )
    return figure.update_yaxes(rangemode="tozero")


def gaussian_set_figure(alpha: float) -> go.Figure:
    """The Gaussian reference set of two made-up classes, on their ellipses."""
    rng, y = np.random.default_rng(0), np.repeat([0, 1], 100)
    shapes = np.array([[[1.0, 0.6], [0.0, 0.6]], [[0.9, -0.5], [0.0, 0.7]]])
    X = np.einsum("nd,nde->ne", rng.normal(size=(len(y), 2)), shapes[y]) + np.outer(y, [3, 0.5])
    points, labels = gaussian_reference(X, y, alpha)
    angles = np.linspace(0, 2 * np.pi, 80)
    circle = np.sqrt(-2 * np.log1p(-alpha)) * np.c_[np.cos(angles), np.sin(angles)]  # χ² with d = 2
    figure = new_figure(420, showlegend=False, yaxis={"scaleanchor": "x"})
    for k in (0, 1):
        rows, colour = X[y == k], class_colour(k)
        ellipse = rows.mean(axis=0) + circle @ np.linalg.cholesky(np.cov(rows.T)).T
        for xy, mode, marker in (
            (rows, "markers", {"symbol": class_shape(k), "size": 5, "opacity": 0.35}),
            (ellipse, "lines", {}),
            (points[labels == k], "markers", {"symbol": "star", "size": 14, "line": {"width": 1}}),
        ):
            figure.add_scatter(
                x=xy[:, 0].tolist(),
                y=xy[:, 1].tolist(),
                mode=mode,
                marker={**marker, "color": colour},
                hoverinfo="skip",
            )
    return figure


def times_figure(times: pd.DataFrame) -> go.Figure:
    """Training time against the number of points, on plain and on logarithmic axes."""
    figure, panels = _small_multiples(["Plain axes", "Logarithmic axes"], 300, "points")
    for learner, points in times.sort_values("points").groupby("learner"):
        for panel in panels:
            figure.add_scatter(
                x=points["points"].tolist(),
                y=points["seconds"].tolist(),
                showlegend=panel is panels[0],
                **_curve(learner),
                **panel,
            )
    figure.update_layout(xaxis2_type="log", yaxis2={"type": "log", "dtick": 1})
    return figure.update_layout(yaxis_title="seconds")


def labels_figure(means: pd.DataFrame) -> go.Figure:
    """Each method's accuracy against the share of training rows that are labelled."""
    datasets = sorted(set(means["dataset"]))
    figure, panels = _small_multiples(list(map(dataset_title, datasets)), 360, "labelled rows")
    for (dataset, method), points in means.sort_values("share").groupby(["dataset", "method"]):
        figure.add_scatter(
            x=points["share"].tolist(),
            y=points["measured"].tolist(),
            showlegend=dataset == datasets[0],
            hovertemplate="%{y:.1f}%",
            **_curve(method),
            **panels[datasets.index(dataset)],
        )
    figure.update_xaxes(tickformat=".0%")
    return figure.update_layout(yaxis_title="accuracy, %")

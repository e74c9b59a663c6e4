"""The papers' figures, drawn from a reproduction's tables."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from simlab.analysis.convergence import fit_convergence
from simlab.learners.registry import find_learner
from simlab.references import gaussian_reference
from simlab.reports.plots.comparisons import method_line
from simlab.reports.plots.curves import PARTS, add_band
from simlab.reports.plots.style import ACCENT, GREY, class_colour, class_shape, new_figure

COLUMNS = 4


def _small_multiples(titles: list[str], row_height: int) -> tuple[go.Figure, list[dict[str, str]]]:
    """A panel for each title, and the arguments that put a trace in each."""
    columns = min(len(titles), COLUMNS)
    rows = -(-len(titles) // columns)
    figure = new_figure(90 + row_height * rows, showlegend=True).set_subplots(
        rows, columns, subplot_titles=titles, vertical_spacing=0.3 / rows, horizontal_spacing=0.06
    )
    figure.update_annotations(font_size=14)
    figure.update_layout(margin={"t": 70}, legend={"y": 1, "yref": "container", "yanchor": "top"})
    suffixes = ["", *range(2, len(titles) + 1)]
    return figure, [{"xaxis": f"x{k}", "yaxis": f"y{k}"} for k in suffixes]


def _fits(curves: pd.DataFrame) -> dict[str, pd.DataFrame]:
    return {
        f"{find_learner(learner).title}, {dataset}": group.set_index(["epoch", "fold"])
        for (learner, dataset), group in curves.groupby(["learner", "dataset"])
    }


def epochs_figure(curves: pd.DataFrame) -> go.Figure:
    """Loss and accuracies by epoch, for each learner and dataset."""
    fits = _fits(curves)
    figure, panels = _small_multiples(list(fits), 210)
    lines = (
        ("loss", "loss", GREY),
        ("train_accuracy", "training accuracy", PARTS["training"][0]),
        ("test_accuracy", "test accuracy", PARTS["test"][0]),
    )
    for fit, panel in zip(fits.values(), panels, strict=True):
        for curve, name, colour in lines:
            where = {**panel, "legendgroup": name}
            look = {"name": name, "showlegend": panel is panels[0], "line": {"color": colour}}
            add_band(figure, fit[curve].unstack(), colour, where, 1, 0, **look)
    return figure.update_yaxes(range=[0, 1.02])


def steps_figure(curves: pd.DataFrame) -> go.Figure:
    """The Frobenius steps and their best fit, for each learner and dataset."""
    fits = _fits(curves)
    figure, panels = _small_multiples(list(fits), 210)
    for fit, panel in zip(fits.values(), panels, strict=True):
        steps, first = fit["step"].unstack().loc[2:], panel is panels[0]
        add_band(figure, steps, GREY, panel, name="step", showlegend=first, line={"color": GREY})
        best = fit_convergence(steps.mean(axis=1))[0]
        figure.add_scatter(
            x=steps.index.tolist(),
            y=best(steps.index.to_numpy()).tolist(),
            mode="lines",
            line={"color": ACCENT, "width": 3},
            name="best fit",
            showlegend=first,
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
    figure, panels = _small_multiples(["Plain axes", "Logarithmic axes"], 330)
    for k, (learner, points) in enumerate(times.sort_values("points").groupby("learner")):
        for panel in panels:
            figure.add_scatter(
                x=points["points"].tolist(),
                y=points["seconds"].tolist(),
                showlegend=panel is panels[0],
                **method_line(k, find_learner(learner).title),
                **panel,
            )
    figure.update_layout(xaxis2_type="log", yaxis2={"type": "log", "dtick": 1})
    return figure.update_xaxes(title="points").update_layout(yaxis_title="seconds")


def labels_figure(means: pd.DataFrame) -> go.Figure:
    """Each method's accuracy against the share of training rows that are labelled."""
    datasets, methods = (sorted(set(means[column])) for column in ("dataset", "method"))
    figure, panels = _small_multiples(datasets, 360)
    for (dataset, method), points in means.sort_values("share").groupby(["dataset", "method"]):
        figure.add_scatter(
            x=points["share"].tolist(),
            y=points["measured"].tolist(),
            showlegend=dataset == datasets[0],
            hovertemplate="%{y:.1f}%",
            **method_line(methods.index(method), method),
            **panels[datasets.index(dataset)],
        )
    figure.update_xaxes(title="labelled rows", tickformat=".0%")
    return figure.update_layout(yaxis_title="accuracy, %")

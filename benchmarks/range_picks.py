"""For a numeric outcome: suggested picks against random ones, and doubtful outcomes.

    python -m benchmarks.range_picks [--tables FOLDER] [--names autompg] [--seeds 0 1 2 3 4]

The tables are Parquet files whose last column is the outcome. Each seed holds out a third of the
rows, which only score. Suggestions start from an empty set, and stand beside the mean of three
draws of as many random rows, and beside as many medoids. The training rows are then searched for
doubtful outcomes as they are, and again with 2% of them moved by three standard deviations.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split

from benchmarks.measuring import Targets, run
from simlab import Bench
from simlab.advice.mislabels import find_mislabelled
from simlab.advice.scorers import RangeScorer
from simlab.advice.selection import suggest
from simlab.advice.trials import run_trial
from simlab.heartbeat import carry_on
from simlab.references.ranges import BANDS

TABLES = Path(__file__).parents[2] / "shared" / "suite" / "numbers"
DRAWS, ERRORS, SHIFT = 3, 0.02, 3


def picks_scores(bench: Bench, seed: int) -> dict[str, float]:
    """R² in percent of each way to pick, and the CPU seconds of a live score and of suggesting."""
    rng, began = np.random.default_rng(seed), time.process_time()
    proposal = suggest(bench, bench.picks())
    assert proposal.after is not None
    suggested, size = time.process_time(), len(proposal.ids)
    draws = [bench.picks(rng.choice(bench.rows.ids, size, replace=False)) for _ in range(DRAWS)]
    random = np.mean([run_trial(bench, picks).value for picks in draws])
    seconds = (time.process_time() - suggested) / DRAWS
    medoids = RangeScorer(bench).drawn_set("medoids", np.full(BANDS, size / BANDS), seed, carry_on)
    return {
        "cases": size,
        "suggested": 100 * proposal.after.value,
        "random": 100 * random,
        "medoids": 100 * run_trial(bench, medoids).value,
        "score, s": seconds,
        "suggest, s": suggested - began,
    }


def doubts(X: pd.DataFrame, y: pd.Series, seed: int) -> dict[str, float]:
    """The percentages that are doubted: of the rows as they are, and of planted errors."""
    rng, moved = np.random.default_rng(seed), y.copy()
    wrong = rng.choice(y.index, round(ERRORS * len(y)), replace=False)
    moved[wrong] += SHIFT * y.std() * rng.choice([-1, 1], len(wrong))
    clean, planted = (
        find_mislabelled(Bench(X, each, seed=seed, outcome="number")).index for each in (y, moved)
    )
    return {"doubted": 100 * len(clean) / len(y), "found": 100 * np.isin(wrong, planted).mean()}


def main() -> Targets:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=Path, default=TABLES)
    parser.add_argument("--names", nargs="+")
    parser.add_argument("--seeds", type=int, nargs="+", default=list(range(100, 105)))
    options, lines = parser.parse_args(), []
    paths = sorted(options.tables.glob("*.parquet"))
    if not (paths := [path for path in paths if path.stem in (options.names or [path.stem])]):
        parser.error(f"there is no such table in {options.tables}")
    for path in paths:
        table = pd.read_parquet(path)
        for seed in options.seeds:
            X, X_test, y, y_test = train_test_split(
                table.iloc[:, :-1],
                table.iloc[:, -1].astype(float),
                test_size=1 / 3,
                random_state=seed,
            )
            bench = Bench(X, y, X_test, y_test, seed=seed, outcome="number")
            lines.append({"table": path.stem, **picks_scores(bench, seed), **doubts(X, y, seed)})
    means = pd.DataFrame(lines).groupby("table").mean()
    print(pd.concat([means, means.mean().to_frame("mean").T]).round(1).to_string())
    return {
        "suggested picks beat random ones": means["suggested"].mean() > means["random"].mean(),
        "at most 2% of a table's own outcomes are doubted": means["doubted"].max() <= 2,
    }


if __name__ == "__main__":
    run(main)

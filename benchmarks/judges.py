"""How fast answers to chosen questions, and to random ones, teach a simulated judge's metric.

    python -m benchmarks.judges [--seeds 0 1 2 3 4] [--no-peers]

Each judge measures z-scores by a hidden matrix, and gives the wrong answer one time in ten. The
score is the agreement with its true order on 2,000 new random triplets. The last table has those
answers join the class labels, in a learner that is scored on a held-out third of the rows. Develop
on seeds below 100, and report on the default, 100 to 109.
"""

import argparse
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import scale

from benchmarks import peers
from benchmarks.measuring import Targets, run
from simlab import SoftNN, TripletMetric, XCoSiL, load_dataset

TABLES = "wine", "pima", "breast", "seeds"
ERROR, COUNTS, MANY, TESTED = 0.1, (0, 20, 40, 60), 300, 2000


def three_weights(rng: np.random.Generator, features: int) -> np.ndarray:
    heeded = np.eye(features)[:, rng.choice(features, 3, replace=False)]
    return heeded * np.sqrt(rng.uniform(0.5, 2, 3))


def full_matrix(rng: np.random.Generator, features: int) -> np.ndarray:
    """Three axes, each a random mixture of all the features."""
    return rng.normal(size=(features, 3))


JUDGES = {"three weights": three_weights, "full matrix": full_matrix}
BESIDE_CLASSES: dict[str, Callable[[], Any]] = {
    "XCoSiL": lambda: XCoSiL("medoids", curves=False, device="cpu", random_state=0),
    "SoftNN": lambda: SoftNN(curves=False, device="cpu", random_state=0),
}


class Judge:
    """Simulated, on the rows X."""

    def __init__(self, X: np.ndarray, matrix: np.ndarray, rng: np.random.Generator) -> None:
        self.X, self._seen, self._rng = X, X @ matrix, rng
        tested = self.random_questions(TESTED)
        self._tested = tested[margins(self._seen, tested) != 0]

    def random_questions(self, n: int) -> np.ndarray:
        return np.array([self._rng.choice(len(self.X), 3, replace=False) for _ in range(n)])

    def answers(self, questions: np.ndarray) -> np.ndarray:
        slips = self._rng.random(len(questions)) < ERROR
        as_asked = (margins(self._seen, questions) > 0) != slips
        return np.where(as_asked[:, None], questions, questions[:, [0, 2, 1]])

    def answers_to_chosen(self, n: int, seed: int) -> np.ndarray:
        """The learner is fitted again after each answer."""
        triplets = np.empty((0, 3), dtype=int)
        for _ in range(n):
            question = TripletMetric(random_state=seed).fit(self.X, triplets=triplets).ask(self.X)
            triplets = np.vstack([triplets, self.answers(question)])
        return triplets

    def agreement(self, embedded: np.ndarray) -> float:
        """In percent. A tie counts a half."""
        signs = np.sign(margins(embedded, self._tested) * margins(self._seen, self._tested))
        return 50 * (1 + signs.mean())


def margins(points: np.ndarray, triplets: np.ndarray) -> np.ndarray:
    a, b, c = points[triplets.T]
    return np.square(a - c).sum(axis=1) - np.square(a - b).sum(axis=1)


def taught_alone(judge: Judge, seed: int, with_peers: bool) -> Iterator[tuple[str, int, float]]:
    """Each method and number of answers, with its agreement."""
    X, chosen = judge.X, judge.answers_to_chosen(max(COUNTS), seed)
    random = judge.answers(judge.random_questions(MANY))
    sets = [("chosen", chosen[:n]) for n in COUNTS]
    sets += [("random", random[:n]) for n in (*COUNTS, MANY)]
    for way, triplets in sets:
        for name, diagonal in (("weights", True), ("matrix", False)):
            embedded = TripletMetric(diagonal=diagonal).fit_transform(X, triplets=triplets)
            yield f"TripletMetric, {name}, {way}", len(triplets), judge.agreement(embedded)
    if with_peers:  # SCML needs as many triplets as features
        sets = [(way, triplets) for way, triplets in sets if len(triplets) >= 40]
        fitted = peers.metric_learn_scml([X[triplets] for _, triplets in sets])
        for (way, triplets), components in zip(sets, fitted, strict=True):
            yield f"SCML, {way}", len(triplets), judge.agreement(X @ components.T)


def beside_classes(X: np.ndarray, y: np.ndarray, seed: int) -> Iterator[tuple[Any, ...]]:
    """Each learner and weight of 40 chosen answers, with its accuracy and agreement."""
    rng = np.random.default_rng([seed, 1])
    X, X_test, y, y_test = train_test_split(X, y, test_size=1 / 3, stratify=y, random_state=seed)
    matrix = three_weights(rng, X.shape[1])
    triplets, tester = Judge(X, matrix, rng).answers_to_chosen(40, seed), Judge(X_test, matrix, rng)
    for name, make in BESIDE_CLASSES.items():
        for weight in (0, 0.3, 1, 3):
            fitted = make().fit(X, y, triplets=triplets, judgement_weight=weight)
            accuracy = 100 * fitted.score(X_test, y_test)
            yield name, weight, accuracy, tester.agreement(fitted.transform(X_test))


def main() -> Targets:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", nargs="+", type=int, default=range(100, 110))
    parser.add_argument("--no-peers", action="store_true", help="leave out metric-learn's SCML")
    options = parser.parse_args()
    alone: list[tuple[Any, ...]] = []
    beside: list[tuple[Any, ...]] = []
    for name in TABLES:
        table = load_dataset(name)
        X = scale(table.features.to_numpy())
        for seed in options.seeds:
            for kind, hidden in JUDGES.items():
                rng = np.random.default_rng(seed)
                judge = Judge(X, hidden(rng, X.shape[1]), rng)
                lines = taught_alone(judge, seed, not options.no_peers)
                alone += [(kind, name, seed, *line) for line in lines]
            beside += beside_classes(X, table.labels.to_numpy(dtype=str), seed)
        print(f"{name} is done", flush=True)
    results = pd.DataFrame(alone, columns=["judge", "table", "seed", "method", "answers", "score"])
    print("\nAgreement with the simulated judge, in percent, by the number of answers")
    print(results.pivot_table("score", ["judge", "method"], "answers").round(1).to_string())
    print("\nWith the class labels too, and 40 chosen answers of the judge with three weights")
    joined = pd.DataFrame(beside, columns=["learner", "weight", "accuracy", "agreement"])
    print(joined.groupby(["learner", "weight"]).mean().round(1).to_string())

    runs = results[results["judge"] == "three weights"].pivot_table(
        "score", ["table", "seed"], ["method", "answers"]
    )
    chosen, random = runs["TripletMetric, weights, chosen"], runs["TripletMetric, weights, random"]
    gain, lead = chosen[40] - chosen[0], chosen[40] - random[60]
    print(f"\n40 chosen answers gain {gain.mean():.1f} ± {gain.sem():.1f} (standard error),")
    print(f"and lead 60 random ones by {lead.mean():.1f} ± {lead.sem():.1f}.")
    return {
        "40 chosen questions raise the agreement by at least 9 points": gain.mean() >= 9,
        "they beat 60 random ones": lead.mean() > 0,
    }


if __name__ == "__main__":
    run(main)

"""CCoSiL with two classes against three, on one thread, and how its time grows with the rows.

    python -m benchmarks.two_classes

Each time is that of a whole fit, with its start, its curves and its calibration.
"""

from functools import partial

import numpy as np

from benchmarks.measuring import Targets, best_times, blobs, run
from simlab import CCoSiL

ROWS, EPOCHS = 9000, 5


def main() -> Targets:
    learner = CCoSiL(epochs=EPOCHS, device="cpu", random_state=0)
    two, three = best_times(
        *(partial(learner.fit, *blobs(ROWS, classes=k)) for k in (2, 3)), repeats=2
    )
    print(
        f"{EPOCHS} epochs of {ROWS:,} rows: {two:.3f} s with two classes, {three:.1f} s with three"
    )
    print(f"  {three / two:.0f} times as fast")

    sizes = [ROWS * 4**power for power in range(4)]
    times = best_times(*(partial(learner.fit, *blobs(n, classes=2)) for n in sizes), repeats=2)
    slope = np.polyfit(np.log(sizes), np.log(times), 1)[0]
    for rows, seconds in zip(sizes, times, strict=True):
        print(f"{rows:9,} rows: {seconds:.2f} s")
    print(f"The log-log slope is {slope:.2f}")
    return {"20 times as fast as with three": three / two >= 20, "a slope under 1.15": slope < 1.15}


if __name__ == "__main__":
    run(main)

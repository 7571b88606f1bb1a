from collections.abc import Sequence

import numpy as np


def milliseconds(times_s: Sequence[float]) -> dict[str, float]:
    median, p99, worst = (np.percentile(times_s, (50, 99, 100)) * 1000).tolist()
    return {"count": len(times_s), "median_ms": median, "p99_ms": p99, "max_ms": worst}

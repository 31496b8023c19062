"""A benchmark's deadline. Later releases must pass this file unchanged."""

from support import layerprof, result


def test_the_passes_over_a_deadline_are_counted():
    for deadline in ("1e-9", "1e9ms"):
        timing = result("benchmark", "zoo:mlp", "--steps", 3, "--deadline-ms", deadline)
        late = [ms for ms in timing["samples_ms"] if ms > timing["deadline_ms"]]
        assert timing["deadline_ms"] == float(deadline.removesuffix("ms"))
        assert timing["deadline_misses"] == len(late)
    refused = layerprof("benchmark", "zoo:mlp", "--deadline-ms", 0, status=2)
    assert "deadline" in refused.stderr

import numpy as np
import pytest

from stopwise.features.chunks import in_chunks
from stopwise.features.dataset import Context

INPUTS = [b"a", b"bb", b"ccc", b"dddd", b"eeeee"]


def test_work_resumes_after_a_crash_and_is_reused_only_for_the_same_recipe_and_content(tmp_path):
    computed, done = [], []

    def run(inputs=INPUTS, recipe="lengths", crash=None):
        def compute(chunk):
            if crash in chunk:
                raise MemoryError
            computed.extend(chunk)
            return {"lengths": np.array([len(part) for part in chunk])}

        computed.clear()
        done.clear()
        context = Context(done.append, tmp_path / "cache")
        chunks = in_chunks(inputs, compute, count=len(inputs), size=2, recipe=recipe, context=context)
        return [length for chunk in chunks for length in chunk["lengths"]]

    with pytest.raises(MemoryError):
        run(crash=b"ccc")
    assert (run(), computed, done) == ([1, 2, 3, 4, 5], INPUTS[2:], [0.4, 0.8, 1])
    assert (run([b"ab", b"b"]), computed) == ([2, 1], [b"ab", b"b"])
    assert (run(recipe="other"), computed) == ([1, 2, 3, 4, 5], INPUTS)

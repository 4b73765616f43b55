"""The further signals of a model that machines have taught. A prior of their own reads them."""

import numpy as np

from stopwise.core.learning import Training
from stopwise.core.machines.student import Student
from stopwise.core.machines.taught import Taught
from stopwise.core.pool import Floats, Indices


def student_signals(
    model: Taught, training: Training, size: int, probe: Indices, chances: Floats
) -> dict[str, float]:
    """`chances` are the model's on the `probe`. It has trained on the first `size` labels."""
    student, features = model.student, training.features
    assert isinstance(student, Student)
    said, items, labels = (
        student.probabilities(features, probe),
        training.items[:size],
        training.labels[:size],
    )
    tested = student.probabilities(features, items)
    is_wrong, doubt = tested.argmax(axis=1) != labels, 1 - tested.max(axis=1)
    # Mistakes on items that it was sure of show a machine that errs in earnest, and not by chance.
    sure = np.square(1 - doubt)
    shares = {
        "student_risk": 1 - said.max(axis=1).mean(),
        "student_misses": 1 - student.agreement,
        "student_change": student.change,
        "student_overruled": np.mean(said.argmax(axis=1) != chances.argmax(axis=1)),
        "student_loss": (is_wrong.sum() + 0.5) / (size + 1),
        "student_surprise": (is_wrong @ sure + 1) / (doubt @ sure + 1),
    }
    return {name: float(np.log(share + 0.005)) for name, share in shares.items()} | {
        "student_share": model.share,
        "student_weight": float(model.stack.weights[1]),
        "student_size": float(np.log(len(student.lesson.items))),
        "student_lead": float(np.log1p(len(student.lesson.items) / size)),
    }

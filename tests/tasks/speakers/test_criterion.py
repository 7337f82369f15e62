import numpy as np
import pytest
import tensorflow as tf

from tacotron_tf.tasks.speakers.encoder import Criterion

EMBEDDINGS = np.random.default_rng(0).normal(size=(4, 3, 5)).astype(np.float32)


def by_the_papers(loss):
    def logit(a, others):
        centre = np.mean(others, axis=0)
        return 10 * a @ centre / np.linalg.norm(centre) - 5

    x, values = EMBEDDINGS / np.linalg.norm(EMBEDDINGS, axis=-1, keepdims=True), []
    for n, m in np.ndindex(4, 3 if loss.startswith("ge2e") else 1):
        if loss.startswith("ge2e"):
            groups = [np.delete(x[k], m, axis=0) if k == n else x[k] for k in range(4)]
        else:
            groups = x[:, 1:]
        logits = np.array([logit(x[n, m], group) for group in groups])
        odds = 1 / (1 + np.exp(-logits))
        contrast = 1 - odds[n] + np.delete(odds, n).max()
        values.append(contrast if "contrast" in loss else np.log(np.exp(logits).sum()) - logits[n])
    return np.mean(values)


@pytest.mark.parametrize(
    "loss", ["ge2e", "ge2e_contrast", "angular_prototypical", "softmax_prototypical"]
)
def test_each_loss_is_the_published_one(loss):
    ours = Criterion(loss, 5, 4).compare(tf.constant(EMBEDDINGS))
    assert float(ours) == pytest.approx(by_the_papers(loss), rel=1e-4)

"""What a reader is trained to lessen: its distance from a pair's labels, and from a teacher's reading."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from training.network import LABELS, PASSING, Output

Ranges = Sequence[Sequence[int]]

SMOOTHING = 0.02
TOKEN_WEIGHT = 0.5
TEMPERATURE = 2
STATE_WEIGHT = 30
DISPUTE_WEIGHT = 2
_CONTRADICTION = torch.tensor([label == "contradiction" for label in LABELS])


def verdict_loss(output: Output, labels: Sequence[str]) -> Tensor:
    """Passing or failing is what matters most; the way in which a claim fails only words the explanation."""
    likelihoods = output.logits.log_softmax(-1)
    allowed = torch.tensor([label in labels for label in LABELS])
    return -(0.6 * likelihoods[_side(labels)].logsumexp(0) + 0.4 * likelihoods[allowed].logsumexp(0))


def smoothing_loss(output: Output, labels: Sequence[str]) -> Tensor:
    return -SMOOTHING * output.logits.log_softmax(-1)[~_side(labels)].logsumexp(0)


def token_loss(output: Output, offsets: Ranges, faults: Ranges) -> Tensor:
    at_fault = [float(any(start < last and first < end for first, last in faults)) for start, end in offsets]
    loss = functional.binary_cross_entropy_with_logits(
        output.token_logits, torch.tensor(at_fault), reduction="sum", pos_weight=torch.tensor(2.0)
    )
    return TOKEN_WEIGHT * loss / len(at_fault) ** 0.5 / 2


def dispute_loss(output: Output, disputes: bool) -> Tensor:
    """Only `contradiction` is read from such a pair."""
    likelihoods = output.logits.log_softmax(-1)
    return -DISPUTE_WEIGHT * likelihoods[_CONTRADICTION if disputes else ~_CONTRADICTION].logsumexp(0)


def teacher_loss(output: Output, taught: Output) -> Tensor:
    """States tell far more in each pair than a verdict does. A few channels are huge, so each has its own scale."""
    own, wanted = ((one.logits / TEMPERATURE).log_softmax(-1) for one in (output, taught))
    divergence = functional.kl_div(own, wanted, reduction="sum", log_target=True) * TEMPERATURE**2
    variances = (taught.states - taught.states.mean(1, keepdim=True)).square_().mean(1)
    scales = 1 / (variances + variances.median(1, keepdim=True).values)
    errors = ((output.states - taught.states).square() @ scales[:, :, None])[:, :, 0] / scales.shape[1]
    of_claim = errors[:, -len(output.token_logits) :]
    # Nothing reads the premise's states after the last layer.
    return divergence + STATE_WEIGHT * (of_claim.mean() + errors[:-1].mean() + errors[:, 0].mean() / 10)


def _side(labels: Sequence[str]) -> Tensor:
    return PASSING if PASSING[LABELS.index(labels[0])] else ~PASSING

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


def teacher_loss(output: Output, taught: Output) -> Tensor:
    """States tell far more in each pair than a verdict does. A few channels are huge, so each has its own scale."""
    own, wanted = ((one.logits / TEMPERATURE).log_softmax(-1) for one in (output, taught))
    divergence = functional.kl_div(own, wanted, reduction="sum", log_target=True) * TEMPERATURE**2
    variances = taught.states.var(1, keepdim=True)
    errors = (output.states - taught.states).square() / (variances + variances.median(2, keepdim=True).values)
    return divergence + STATE_WEIGHT * errors.mean()


def _side(labels: Sequence[str]) -> Tensor:
    return PASSING if PASSING[LABELS.index(labels[0])] else ~PASSING

"""Takes the heads and neurons that matter least to the verdict out of a trained reader.

python -m training.pruning small|large pairs.jsonl adapter.safetensors pruned.safetensors --keep 0.5

What a removed unit wrote is estimated from the units that stay, by least squares. The harm of removing it is the part
that cannot be estimated, weighted by its effect on the verdict. `training.adapter --teacher` then mends what is left.
"""

import argparse
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import torch
from safetensors.torch import load_file
from tokenizers import Encoding
from torch import Tensor

from training.network import LONGEST_PAIR, Reader
from training.weights import BASES, SUBLAYERS, Sublayer, Tensors, merged

# A head takes as long to run as this many neurons.
HEAD_COST = 300
NEURONS_A_STEP = 64
INPUT_DAMPING, GRADIENT_DAMPING = 0.01, 0.1


class Moments:
    """Of one output layer: its inputs, weighted by how much each token matters, and the verdict's gradient."""

    def __init__(self, outputs: int, inputs: int) -> None:
        self._weight, self._sum = 0.0, torch.zeros(inputs)
        self._products, self._gradient_products = torch.zeros(inputs, inputs), torch.zeros(outputs, outputs)

    def add(self, inputs: Tensor, gradient: Tensor) -> None:
        weights = gradient.norm(dim=1)
        self._weight += weights.sum().item()
        self._sum += weights @ inputs
        self._products.addmm_(inputs.T * weights, inputs)
        self._gradient_products.addmm_(gradient.T, gradient)

    def mean(self) -> Tensor:
        return self._sum.double() / self._weight

    def covariance(self) -> Tensor:
        return _damped(self._products.double() / self._weight - self.mean().outer(self.mean()), INPUT_DAMPING)

    def sensitivity(self) -> Tensor:
        """Times a change in the layer's output, this has the size of that change's effect on the verdict."""
        return torch.linalg.cholesky(_damped(self._gradient_products.double(), GRADIENT_DAMPING), upper=True)


def _damped(matrix: Tensor, share: float) -> Tensor:
    return matrix + share * matrix.diagonal().mean() * torch.eye(len(matrix))


class WatchedReader(Reader):
    def __init__(self, tensors: Tensors) -> None:
        super().__init__(tensors, rank=1, frozen_layers=0, float_type=torch.float32)
        self.moments = {one.output: Moments(*tensors[f"{one.output}.weight"].shape) for one in SUBLAYERS}
        self._seen: dict[str, tuple[Tensor, Tensor]] = {}

    def watch(self, encoding: Encoding) -> None:
        log_odds = self([encoding])[0].log_odds
        gradients = torch.autograd.grad(log_odds, [output for _, output in self._seen.values()])
        # Each pair counts alike, or the few with steep gradients would decide.
        size = torch.cat(gradients).norm()
        for (name, (inputs, _)), gradient in zip(self._seen.items(), gradients, strict=True):
            self.moments[name].add(inputs.detach(), gradient / size)

    def _linear(self, name: str, inputs: Tensor) -> Tensor:
        output = super()._linear(name, inputs)
        if name in self.moments:
            self._seen[name] = inputs, output
        return output


@dataclass(frozen=True)
class Step:
    sublayer: Sublayer
    kept: Tensor
    """The units that are left after it."""
    harm: float
    saving: int


def removal_steps(sublayer: Sublayer, weight: Tensor, moments: Moments) -> Iterator[Step]:
    """The least harmful units go first, until one head, or one step of neurons, is left."""
    size = sublayer.unit_size
    count, saving = (1, HEAD_COST) if size > 1 else (NEURONS_A_STEP, NEURONS_A_STEP)
    effect, inverse = moments.sensitivity() @ weight.double(), torch.linalg.inv(moments.covariance())
    units, harm = torch.arange(weight.shape[1] // size), 0.0
    while len(units) > count:
        blocks = inverse.view(len(units), size, len(units), size).diagonal(dim1=0, dim2=2).permute(2, 0, 1)
        by_unit = effect.T.reshape(len(units), size, -1)
        order = (torch.linalg.solve(blocks, by_unit) * by_unit).sum((1, 2)).argsort()
        staying = order[count:].sort().values
        gone, kept = sublayer.channels(order[:count]), sublayer.channels(staying)
        unexplained = torch.linalg.inv(inverse[gone][:, gone])
        # A step never counts as less harmful than the one before it, so that sorting keeps their order.
        harm = max(harm, ((effect[:, gone] @ unexplained) * effect[:, gone]).sum().item())
        update = unexplained @ inverse[gone][:, kept]
        effect = effect[:, kept] - effect[:, gone] @ update
        inverse = inverse[kept][:, kept] - inverse[kept][:, gone] @ update
        units = units[staying]
        yield Step(sublayer, units, harm, saving)


def choose_units(tensors: Tensors, moments: dict[str, Moments], keep: float) -> dict[Sublayer, Tensor]:
    """The units to keep, so that they take the share `keep` of the time that all of them do."""
    weights = {one: tensors[f"{one.output}.weight"] for one in SUBLAYERS}
    kept = {one: torch.arange(weight.shape[1] // one.unit_size) for one, weight in weights.items()}
    excess = (1 - keep) * sum(len(units) * (HEAD_COST if one.unit_size > 1 else 1) for one, units in kept.items())
    steps = [step for one in SUBLAYERS for step in removal_steps(one, weights[one], moments[one.output])]
    for step in sorted(steps, key=lambda step: step.harm / step.saving):
        if excess <= 0:
            break
        kept[step.sublayer], excess = step.kept, excess - step.saving
    return kept


def refitted_output(
    sublayer: Sublayer, channels: Tensor, published: Tensors, tensors: Tensors, moments: Moments, rank: int
) -> Tensors:
    """The output layer for the channels that stay, as a change of low rank to the published one."""
    name, covariance, sensitivity = sublayer.output, moments.covariance(), moments.sensitivity()
    weight, start = tensors[f"{name}.weight"].double(), published[f"{name}.weight"][:, channels].double()
    kept_covariance = covariance[channels][:, channels]
    change = sensitivity @ (torch.linalg.solve(kept_covariance, covariance[channels] @ weight.T).T - start)
    directions = torch.linalg.eigh(change @ kept_covariance @ change.T).eigenvectors[:, -rank:]
    down, up = directions.T @ change, torch.linalg.solve(sensitivity, directions)
    # Of equal size, both halves keep their precision in 16 bits.
    balance = (down.norm(dim=1) / up.norm(dim=0)).sqrt()
    lost_mean = weight @ moments.mean() - (start + up @ down) @ moments.mean()[channels]
    return {
        f"{name}.lora_a": down / balance[:, None],
        f"{name}.lora_b": up * balance,
        f"{name}.bias": tensors[f"{name}.bias"] + lost_mean,
    }


def pruned(published: Tensors, adapter: Tensors, sample: Iterable[Encoding], keep: float, rank: int) -> Tensors:
    tensors, adapter = merged(published, adapter), dict(adapter)
    reader = WatchedReader(tensors)
    for encoding in sample:
        reader.watch(encoding)
    for sublayer, units in choose_units(tensors, reader.moments, keep).items():
        channels = sublayer.channels(units)
        adapter[sublayer.kept] = units.short()
        for name in adapter.keys() & {f"{module}.{part}" for module in sublayer.inputs for part in ("lora_b", "bias")}:
            adapter[name] = adapter[name][channels]
        adapter |= refitted_output(sublayer, channels, published, tensors, reader.moments[sublayer.output], rank)
    return adapter


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("reader", choices=BASES)
    parser.add_argument("pairs", type=Path)
    parser.add_argument("adapter", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--keep", type=float, required=True, help="the share of its heads' and neurons' time")
    parser.add_argument("--rank", type=int, required=True, help="of the change to each output layer")
    parser.add_argument("--sample", type=int, default=1000, help="how many pairs to watch")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    torch.set_float32_matmul_precision("medium")
    base, whole = BASES[arguments.reader], load_file(arguments.adapter)
    if SUBLAYERS[0].kept in whole:
        parser.error(f"{arguments.adapter} is pruned already.")
    tokenizer = base.tokenizer()
    with arguments.pairs.open(encoding="utf-8") as lines:
        encodings = (tokenizer.encode(pair["premise"], pair["hypothesis"]) for pair in map(json.loads, lines))
        sample = islice((one for one in encodings if len(one) <= LONGEST_PAIR), arguments.sample)
        adapter = pruned(base.tensors(), whole, sample, arguments.keep, arguments.rank)
    base.save_adapter(adapter, arguments.out)


if __name__ == "__main__":
    main()

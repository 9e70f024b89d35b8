"""Fine-tunes one reader's adapter on a file of labelled pairs, in the file's order. Run again, it resumes.

python -m training.adapter small|large pairs.jsonl adapter.safetensors
"""

import argparse
import json
import random
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional

from training.network import LABELS, LAYERS, LONGEST_PAIR, Reader, merged, stacked, with_new_heads

Pair = dict[str, Any]


@dataclass(frozen=True)
class Design:
    base: str
    revision: str
    rank: int
    frozen_layers: int
    learning_rate: float


DESIGNS = {
    "small": Design(
        "MoritzLaurer/deberta-v3-xsmall-zeroshot-v1.1-all-33", "262ae02f29173eec1c250f90804dc7edc677dcff", 16, 3, 9e-4
    ),
    "large": Design(
        "MoritzLaurer/deberta-v3-base-zeroshot-v2.0", "8e7e5af5983a0ddb1a5b45a38b129ab69e2258e8", 16, 4, 8e-4
    ),
}
VERSION = "3"
SEED = 7
PAIRS_A_STEP = 16
WARM_UP_STEPS = 20
STEPS_A_CHECKPOINT = 10
SMOOTHING = 0.02
TOKEN_LOSS_WEIGHT = 0.5
# Below this loss a pair's gradient is worked out only by chance, and weighted up to match.
EASY_LOSS = 0.25
LEAST_CHANCE = 0.15
_PASSING = torch.tensor([label in ("entailment", "no_claim") for label in LABELS])


def losses(reader: Reader, tokenizer: Tokenizer, pair: Pair) -> tuple[Tensor, float] | None:
    """The loss to descend, and the part of it that comes from the verdict. None for a pair that is too long.

    The pair gains `passing`, the reader's view of it before learning from it: these are the errors to study.
    """
    encoding = tokenizer.encode(pair["premise"], pair["hypothesis"])
    if len(encoding) > LONGEST_PAIR:
        return None
    claim_start = encoding.sequence_ids.index(1)
    logits, token_logits = reader(torch.tensor(encoding.ids), claim_start)
    likelihoods = logits.log_softmax(-1)
    pair["passing"] = round(likelihoods[_PASSING].exp().sum().item(), 4)
    allowed = torch.tensor([label in pair["labels"] for label in LABELS])
    side = _PASSING if _PASSING[allowed].any() else ~_PASSING
    # Passing or failing is what matters most; the way in which a claim fails only words the explanation.
    verdict_loss = -(0.6 * likelihoods[side].logsumexp(0) + 0.4 * likelihoods[allowed].logsumexp(0))
    loss = verdict_loss - SMOOTHING * likelihoods[~side].logsumexp(0)
    if pair["faults"] is not None:
        at_fault = [
            float(any(start < last and first < end for first, last in pair["faults"]))
            for start, end in encoding.offsets[claim_start:]
        ]
        token_loss = functional.binary_cross_entropy_with_logits(
            token_logits, torch.tensor(at_fault), reduction="sum", pos_weight=torch.tensor(2.0)
        )
        loss = loss + TOKEN_LOSS_WEIGHT * token_loss / len(at_fault) ** 0.5 / 2
    return loss, verdict_loss.item()


class Run:
    def __init__(self, design: Design, out: Path, float_type: torch.dtype, earlier: dict[str, Tensor]) -> None:
        def fetch(name: str) -> str:
            return hf_hub_download(design.base, name, revision=design.revision)

        self.design, self.out, self.checkpoint = design, out, out.with_suffix(".checkpoint")
        self.earlier = earlier
        base = merged(with_new_heads(load_file(fetch("model.safetensors"))), earlier)
        self.reader = Reader(base, design.rank, design.frozen_layers, float_type)
        self.tokenizer = Tokenizer.from_file(fetch("tokenizer.json"))
        self.tokenizer.no_padding()
        self.tokenizer.no_truncation()
        fresh = [tensor for name, tensor in self.reader.tuned.items() if _starts_untrained(name)]
        published = [tensor for name, tensor in self.reader.tuned.items() if not _starts_untrained(name)]
        groups = [{"params": fresh, "share": 1}, {"params": published, "share": 0.25}]
        self.optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)
        self.step = 0

    def resume(self) -> None:
        saved = torch.load(self.checkpoint)
        for name, tensor in saved["weights"].items():
            self.reader.tuned[name].data.copy_(tensor)
        self.optimiser.load_state_dict(saved["optimiser"])
        self.step = saved["step"]

    def train(self, pairs: list[Pair], decaying_share: float) -> None:
        steps = len(pairs) // PAIRS_A_STEP
        started, recent = time.monotonic(), []
        while self.step < steps:
            rate = min((self.step + 1) / WARM_UP_STEPS, 1, (1 - self.step / steps) / decaying_share)
            batch = pairs[self.step * PAIRS_A_STEP : (self.step + 1) * PAIRS_A_STEP]
            recent += self._descend(batch, rate)
            with self.out.with_suffix(".read.jsonl").open("a", encoding="utf-8") as log:
                log.writelines(json.dumps(pair) + "\n" for pair in batch)
            self.step += 1
            if self.step % STEPS_A_CHECKPOINT == 0 or self.step == steps:
                self._save()
                seconds = time.monotonic() - started
                print(f"step {self.step}/{steps}  loss {sum(recent) / len(recent):.3f}  {seconds:.0f} s", flush=True)
                recent.clear()

    def _descend(self, pairs: list[Pair], rate: float) -> list[float]:
        chance, verdict_losses = random.Random(SEED + self.step), []
        for loss, verdict_loss in filter(None, (losses(self.reader, self.tokenizer, pair) for pair in pairs)):
            verdict_losses.append(verdict_loss)
            share = min(max(verdict_loss / EASY_LOSS, LEAST_CHANCE), 1)
            if chance.random() < share:
                (loss / share / PAIRS_A_STEP).backward()
        for group in self.optimiser.param_groups:
            group["lr"] = self.design.learning_rate * group["share"] * rate
        torch.nn.utils.clip_grad_norm_(self.reader.tuned.values(), 1.0)
        self.optimiser.step()
        self.optimiser.zero_grad()
        return verdict_losses

    def _save(self) -> None:
        weights = {name: tensor.detach() for name, tensor in self.reader.tuned.items()}
        draft = self.out.with_suffix(".draft")
        torch.save({"weights": weights, "optimiser": self.optimiser.state_dict(), "step": self.step}, draft)
        draft.replace(self.checkpoint)
        header = {
            "base": self.design.base,
            "revision": self.design.revision,
            "labels": json.dumps(LABELS),
            "layers": str(LAYERS),
            "version": VERSION,
        }
        save_file({name: tensor.half() for name, tensor in stacked(self.earlier, weights).items()}, draft, header)
        draft.replace(self.out)


def _starts_untrained(name: str) -> bool:
    return "lora" in name or "token_head" in name


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reader", choices=DESIGNS)
    parser.add_argument("pairs", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--refine", type=Path, help="an adapter to train on top of")
    parser.add_argument("--bfloat16", action="store_true", help="faster, on a CPU that has it")
    parser.add_argument("--decaying-share", type=float, default=0.9, help="of the steps, with a falling learning rate")
    parser.add_argument("--threads", type=int, default=1)
    arguments = parser.parse_args()
    torch.manual_seed(SEED)
    torch.set_num_threads(arguments.threads)
    earlier = load_file(arguments.refine) if arguments.refine else {}
    float_type = torch.bfloat16 if arguments.bfloat16 else torch.float32
    run = Run(DESIGNS[arguments.reader], arguments.out, float_type, earlier)
    if run.checkpoint.exists():
        run.resume()
    with arguments.pairs.open(encoding="utf-8") as lines:
        run.train([json.loads(line) for line in lines], arguments.decaying_share)


if __name__ == "__main__":
    main()

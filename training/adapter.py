"""Fine-tunes one reader's adapter on a file of labelled pairs, in about the file's order. Run again, it resumes.

python -m training.adapter small|large pairs.jsonl adapter.safetensors
"""

import argparse
import json
import time
from dataclasses import dataclass, replace
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor

from training.batches import PAIRS_A_BATCH, Batch, Pair, asks_of_a_dispute, batches_of
from training.losses import dispute_loss, smoothing_loss, teacher_loss, token_loss, verdict_loss
from training.network import LAYERS, Reader, claim_start
from training.weights import BASES, Base, Tensors, merged, stacked


@dataclass(frozen=True)
class Design:
    base: Base
    rank: int
    frozen_layers: int
    learning_rate: float


DESIGNS = {"small": Design(BASES["small"], 16, 3, 9e-4), "large": Design(BASES["large"], 16, 4, 8e-4)}
SEED = 7
BATCHES_A_STEP = 4
WARM_UP_STEPS = 20
STEPS_A_CHECKPOINT = 25


class Run:
    def __init__(self, design: Design, out: Path, float_type: torch.dtype, earlier: Tensors, teacher: Tensors) -> None:
        self.design, self.out, self.checkpoint = design, out, out.with_suffix(".checkpoint")
        self.earlier = earlier
        published = design.base.tensors()
        self.reader = Reader(merged(published, earlier), design.rank, design.frozen_layers, float_type)
        self.teacher = Reader(merged(published, teacher), 0, LAYERS, float_type) if teacher else None
        self.tokenizer = design.base.tokenizer()
        fresh = [tensor for name, tensor in self.reader.tuned.items() if _starts_untrained(name)]
        trained = [tensor for name, tensor in self.reader.tuned.items() if not _starts_untrained(name)]
        groups = [{"params": fresh, "share": 1}, {"params": trained, "share": 0.25}]
        self.optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)
        self.step = 0

    def resume(self) -> None:
        saved = torch.load(self.checkpoint)
        for name, tensor in saved["weights"].items():
            self.reader.tuned[name].data.copy_(tensor)
        self.optimiser.load_state_dict(saved["optimiser"])
        self.step = saved["step"]

    def train(self, pairs: list[Pair], decaying_share: float) -> None:
        batches = list(batches_of(pairs, self.tokenizer))
        steps = len(batches) // BATCHES_A_STEP
        started, recent = time.monotonic(), []
        while self.step < steps:
            own = batches[self.step * BATCHES_A_STEP : (self.step + 1) * BATCHES_A_STEP]
            for batch in own:
                if asks_of_a_dispute(batch[0][0]):
                    self._learn_disputes(batch)
                else:
                    recent += self._learn_verdicts(batch)
            self._descend(min((self.step + 1) / WARM_UP_STEPS, 1, (1 - self.step / steps) / decaying_share))
            with self.out.with_suffix(".read.jsonl").open("a", encoding="utf-8") as log:
                log.writelines(json.dumps(pair) + "\n" for batch in own for pair, _ in batch)
            self.step += 1
            if self.step % STEPS_A_CHECKPOINT == 0 or self.step == steps:
                self._save()
                seconds = time.monotonic() - started
                print(f"step {self.step}/{steps}  loss {sum(recent) / len(recent):.3f}  {seconds:.0f} s", flush=True)
                recent.clear()

    def _learn_disputes(self, batch: Batch) -> None:
        outputs = self.reader([encoding for _, encoding in batch])
        _add_gradient([dispute_loss(one, pair["disputes"]) for (pair, _), one in zip(batch, outputs, strict=True)])

    def _learn_verdicts(self, batch: Batch) -> list[float]:
        """Gives the part of each pair's loss that comes from its verdict.

        The pair gains `passing`, the reader's view of it before learning from it: these are the errors to study.
        """
        encodings = [encoding for _, encoding in batch]
        outputs, losses, verdict_losses = self.reader(encodings), [], []
        for (pair, encoding), output in zip(batch, outputs, strict=True):
            pair["passing"] = round(output.log_odds.sigmoid().item(), 4)
            verdict_losses.append(verdict_loss(output, pair["labels"]))
            losses.append(smoothing_loss(output, pair["labels"]))
            if pair["faults"] is not None:
                losses.append(token_loss(output, encoding.offsets[claim_start(encoding) :], pair["faults"]))
        if self.teacher:
            with torch.no_grad():
                taught = self.teacher(encodings)
            losses += map(teacher_loss, outputs, taught)
        _add_gradient(losses + verdict_losses)
        return [loss.item() for loss in verdict_losses]

    def _descend(self, rate: float) -> None:
        for group in self.optimiser.param_groups:
            group["lr"] = self.design.learning_rate * group["share"] * rate
        torch.nn.utils.clip_grad_norm_(self.reader.tuned.values(), 1.0)
        self.optimiser.step()
        self.optimiser.zero_grad()

    def _save(self) -> None:
        weights = {name: tensor.detach() for name, tensor in self.reader.tuned.items()}
        draft = self.out.with_suffix(".draft")
        torch.save({"weights": weights, "optimiser": self.optimiser.state_dict(), "step": self.step}, draft)
        draft.replace(self.checkpoint)
        self.design.base.save_adapter(stacked(self.earlier, weights), self.out)


def _add_gradient(losses: list[Tensor]) -> None:
    (torch.stack(losses).sum() / PAIRS_A_BATCH / BATCHES_A_STEP).backward()


def _starts_untrained(name: str) -> bool:
    return "lora" in name or "token_head" in name


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reader", choices=DESIGNS)
    parser.add_argument("pairs", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--refine", type=Path, help="an adapter to train on top of")
    parser.add_argument("--teacher", type=Path, help="the adapter from which that one was pruned")
    parser.add_argument("--rank", type=int, default=16, help="how much to add to the adapter's rank")
    parser.add_argument("--bfloat16", action="store_true", help="faster, on a CPU that has it")
    parser.add_argument("--decaying-share", type=float, default=0.9, help="of the steps, with a falling learning rate")
    parser.add_argument("--threads", type=int, default=1)
    arguments = parser.parse_args()
    torch.manual_seed(SEED)
    torch.set_num_threads(arguments.threads)
    earlier, teacher = (load_file(path) if path else {} for path in (arguments.refine, arguments.teacher))
    design = replace(DESIGNS[arguments.reader], rank=arguments.rank)
    if teacher:
        # Pruning has changed every layer, and a teacher gives steadier gradients than labels do.
        design = replace(design, frozen_layers=0, learning_rate=1.25 * design.learning_rate)
    run = Run(design, arguments.out, torch.bfloat16 if arguments.bfloat16 else torch.float32, earlier, teacher)
    if run.checkpoint.exists():
        run.resume()
    with arguments.pairs.open(encoding="utf-8") as lines:
        run.train([json.loads(line) for line in lines], arguments.decaying_share)


if __name__ == "__main__":
    main()

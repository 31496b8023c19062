"""Holds the backward pass of five models against PyTorch's FlopCounterMode, and checks that its
memory adds up. The benchmark `training` times the files that this writes."""

import sys
import warnings

import torch
import torchvision
import transformers
from common import MODELS, profile
from hugging_face import Tensors
from torch import nn
from torch.utils.flop_counter import FlopCounterMode


class LastState(nn.Module):
    def __init__(self):
        super().__init__()
        self.lstm = nn.LSTM(128, 256, num_layers=2, batch_first=True)
        self.head = nn.Linear(256, 10)

    def forward(self, x):
        return self.head(self.lstm(x)[0][:, -1])


# Each case gives a model, its input, and the backward MACs that FlopCounterMode lacks.


def resnet18():
    return torchvision.models.resnet18(), torch.randn(4, 3, 224, 224), 0


def mobilenet_v2():
    """FlopCounterMode counts a grouped convolution's weight gradient as if it had one group."""
    model, x = torchvision.models.mobilenet_v2(), torch.randn(4, 3, 224, 224)
    excess = []

    def note(layer, _, output):
        positions = output.numel() // layer.out_channels
        excess.append(positions * layer.weight.numel() * (layer.groups - 1))

    convolutions = [layer for layer in model.modules() if isinstance(layer, nn.Conv2d)]
    hooks = [layer.register_forward_hook(note) for layer in convolutions]
    model(x)
    for hook in hooks:
        hook.remove()
    return model, x, -sum(excess)


def vit_b_16():
    """It has no formula for the CPU's fused attention: four products in each of 12 layers."""
    return torchvision.models.vit_b_16(), torch.randn(1, 3, 224, 224), 12 * 4 * 197 * 197 * 768


def lstm():
    """Nor for oneDNN's LSTM. The first layer's input needs no gradient."""
    steps, gates = 16 * 64, 4 * 256
    return LastState(), torch.randn(16, 64, 128), steps * gates * (128 + 2 * 256 + 4 * 256)


def distilgpt2():
    """Without dropout, its attention is fused too."""
    model = transformers.AutoModelForCausalLM.from_pretrained("distilbert/distilgpt2")
    wrapped = Tensors(model, ["input_ids"], ["logits"], use_cache=False)
    return wrapped, torch.randint(50_000, (1, 128)), 6 * 4 * 128 * 128 * 768


def counted_by_pytorch(model, x):
    output = model(x)
    loss = (output[0] if isinstance(output, tuple) else output).sum()
    with FlopCounterMode(display=False) as counter:
        loss.backward()
    model.zero_grad()
    return counter.get_total_flops() // 2


def unseen_share(memory):
    """Between operators nothing holds workspace, so there the allocator has only live tensors."""
    peak = memory["activations"]["bytes"]
    samples = memory["timeline"]
    at = next(at for at, sample in enumerate(samples) if sample["live_bytes"] == peak)
    extra = [sample["allocator_bytes"] - sample["live_bytes"] for sample in samples]
    return min(extra[max(at - 3, 0) : at + 4]) / peak


def faults(case):
    model, x, lacking = case()
    theirs = counted_by_pytorch(model, x)
    path = MODELS / f"{case.__name__}_training.pt2"
    torch.export.save(torch.export.export(model, (x,)), path)
    result = profile(path, "--backward", "--metrics", "memory,compute")
    totals, unseen = result["totals"], unseen_share(result["memory"])
    print(
        f"{case.__name__}: {totals['backward_macs']:,} backward MACs; FlopCounterMode {theirs:,}, "
        f"explained {lacking:+,}. The peak lacks {unseen:.3%}."
    )
    return [
        fault
        for fault, found in (
            ("the MACs differ", totals["backward_macs"] != theirs + lacking),
            (f"uncounted: {result['uncounted_ops']}", result["uncounted_ops"]),
            ("the peak is off by over 2%", abs(unseen) > 0.02),
        )
        if found
    ]


def main():
    warnings.simplefilter("ignore")
    transformers.logging.set_verbosity_error()
    torch.manual_seed(0)
    MODELS.mkdir(parents=True, exist_ok=True)
    cases = (resnet18, mobilenet_v2, vit_b_16, lstm, distilgpt2)
    found = [f"{case.__name__}: MISSED: {fault}" for case in cases for fault in faults(case)]
    print("\n".join(found) or "All are right.")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())

"""Exports four Hugging Face models, and checks layerprof's counts by arithmetic and its outputs
against Python's. Needs `./dev build --target run_exported` first."""

import math
import subprocess
import sys
import warnings

import torch
import transformers
from common import MODELS, profile, run
from torch import nn


def attention(queries, keys, width):
    """Projections of the queries, keys, values and result, and the two products."""
    return 2 * (queries + keys) * width * width + 2 * queries * keys * width


def encoder(layers, tokens, width, hidden):
    return layers * (attention(tokens, tokens, width) + 2 * tokens * width * hidden)


def decoder(layers, tokens, memory, width, hidden):
    return encoder(layers, tokens, width, hidden) + layers * attention(tokens, memory, width)


def resnet50_backbone(side):
    macs = (side // 2) ** 2 * 64 * 3 * 49
    side, channels = side // 4, 64
    for stage, blocks in enumerate((3, 4, 6, 3)):
        width = 64 << stage
        for block in range(blocks):
            out = side // 2 if block == 0 and stage > 0 else side
            macs += side**2 * channels * width + out**2 * (9 + 4) * width * width
            if block == 0:
                macs += out**2 * channels * 4 * width
            side, channels = out, 4 * width
    return macs


class Tensors(nn.Module):
    """Gives a model positional inputs and plain outputs."""

    def __init__(self, model, inputs, outputs, **options):
        super().__init__()
        self.model = model.eval()
        self.inputs, self.outputs, self.options = inputs, outputs, options

    def forward(self, *values):
        result = self.model(**dict(zip(self.inputs, values, strict=True)), **self.options)
        return tuple(result[name] for name in self.outputs)


def distilbert():
    model = transformers.AutoModel.from_pretrained("distilbert/distilbert-base-uncased")
    inputs = (torch.randint(30_000, (2, 24)), torch.tensor([[1] * 24, [1] * 15 + [0] * 9]))
    wrapped = Tensors(model, ["input_ids", "attention_mask"], ["last_hidden_state"])
    return wrapped, inputs, 2 * encoder(6, 24, 768, 3072)


def distilgpt2():
    model = transformers.AutoModelForCausalLM.from_pretrained("distilbert/distilgpt2")
    wrapped = Tensors(model, ["input_ids"], ["logits"], use_cache=False)
    return wrapped, (torch.randint(50_000, (1, 32)),), encoder(6, 32, 768, 3072) + 32 * 768 * 50257


def whisper_tiny():
    model = transformers.WhisperForConditionalGeneration.from_pretrained("openai/whisper-tiny")
    wrapped = Tensors(model, ["input_features", "decoder_input_ids"], ["logits"], use_cache=False)
    convolutions = 3000 * 384 * 80 * 3 + 1500 * 384 * 384 * 3
    transformer = encoder(4, 1500, 384, 1536) + decoder(4, 8, 1500, 384, 1536)
    inputs = (torch.randn(1, 80, 3000), torch.randint(50_000, (1, 8)))
    return wrapped, inputs, convolutions + transformer + 8 * 384 * 51865


def detr():
    model = transformers.DetrForObjectDetection.from_pretrained(
        "facebook/detr-resnet-50", use_pretrained_backbone=False
    )
    tokens = (320 // 32) ** 2
    transformer = encoder(6, tokens, 256, 2048) + decoder(6, 100, tokens, 256, 2048)
    heads = 100 * 256 * (92 + 256 + 256 + 4)
    macs = resnet50_backbone(320) + tokens * 2048 * 256 + transformer + heads
    wrapped = Tensors(model, ["pixel_values"], ["logits", "pred_boxes"])
    return wrapped, (torch.randn(1, 3, 320, 320),), macs


def faults(case):
    model, inputs, macs = case()
    path = MODELS / f"{case.__name__}.pt2"
    torch.export.save(torch.export.export(model, inputs), path)
    params = sum(parameter.numel() for parameter in model.parameters())
    found = []
    # The first is counted from the file alone, and the second from a run.
    for metrics in ("size,compute", "memory,size,compute"):
        result = profile(path, "--metrics", metrics)
        for what, got, want in (
            ("MACs", result["totals"]["macs"], macs),
            ("parameters", result["totals"]["params"], params),
            ("uncounted operators", result["uncounted_ops"], []),
        ):
            if got != want:
                found.append(f"{what} with {metrics}: {got}, not {want}")

    torch.save(inputs, MODELS / "inputs.pt")
    run("run_exported", path, MODELS / "inputs.pt", MODELS / "outputs.pt")
    with torch.no_grad():
        pairs = zip(torch.load(MODELS / "outputs.pt"), model(*inputs), strict=True)
        error = max(
            ((ours - theirs).abs().max() / theirs.abs().max()).item() for ours, theirs in pairs
        )
    if math.isnan(error) or error > 1e-4:
        found.append("the outputs differ")
    print(f"{case.__name__}: {macs:,} MACs, {params:,} parameters, outputs within {error:.1e}")
    return found


def main():
    warnings.simplefilter("ignore")
    transformers.logging.set_verbosity_error()
    torch.manual_seed(0)
    MODELS.mkdir(parents=True, exist_ok=True)
    right = 0
    cases = (distilbert, distilgpt2, whisper_tiny, detr)
    for case in cases:
        try:
            found = faults(case)
        except subprocess.CalledProcessError as error:
            found = [str(error)]
        right += not found
        for fault in found:
            print(f"{case.__name__}: WRONG: {fault}")
    print(f"{right} passed, {len(cases) - right} failed")
    return 0 if right == len(cases) else 1


if __name__ == "__main__":
    sys.exit(main())

"""Diagnoses twelve models, and runs the lines of each recipe in new processes.

Name some models to run only those. `--again N` instead diagnoses a cured model N times, and counts
the runs that report a gain.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import warnings

import pasted_recipes
import torch
import torchvision
import transformers
from common import MODELS, ROOT
from hugging_face import Tensors

FOLDER = MODELS / "diagnoses"
LOOSE = "best_within_limit"
HEAP = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(1 << 36)}


def vision(name):
    """With random weights, and batch norms whose statistics suit them."""
    model = torchvision.models.get_model(name)
    for module in model.modules():
        if isinstance(module, torch.nn.BatchNorm2d):
            module.momentum = 1
        if isinstance(module, torch.nn.Linear) and not module.weight.any():
            module.reset_parameters()
        if hasattr(module, "layer_scale"):  # At its first value, 1e-6, a block has no effect.
            module.layer_scale.fill_(0.2)
    model(torch.randn(8, 3, 224, 224))
    return model.eval(), (torch.randn(1, 3, 224, 224),)


def text(kind, attention, **sizes):
    config = transformers.AutoConfig.for_model(kind, **sizes)
    model = transformers.AutoModel.from_config(config, attn_implementation=attention)
    model.config.use_cache = False
    return Tensors(model, ["input_ids"], ["last_hidden_state"]), (torch.randint(20_000, (1, 64)),)


TUNED = {
    "resnet18": lambda: vision("resnet18"),
    "mobilenet_v2": lambda: vision("mobilenet_v2"),
    "efficientnet_b0": lambda: vision("efficientnet_b0"),
    "densenet121": lambda: vision("densenet121"),
    "convnext_tiny": lambda: vision("convnext_tiny"),
    "vit_b_32": lambda: vision("vit_b_32"),
    "distilbert": lambda: text("distilbert", "eager"),
    "gpt2": lambda: text("gpt2", "sdpa", n_layer=6),
}
HELD_OUT = {
    "regnet_y_800mf": lambda: vision("regnet_y_800mf"),
    "googlenet": lambda: vision("googlenet"),
    "swin_t": lambda: vision("swin_t"),
    "electra": lambda: text("electra", "eager"),
}


def exported(name):
    path = FOLDER / f"{name}.pt2"
    if not path.exists():
        torch.manual_seed(0)
        with torch.no_grad():
            model, inputs = (TUNED | HELD_OUT)[name]()
            torch.export.save(torch.export.export(model, inputs), path)
    return path


def layerprof(*arguments, variables=None):
    command = [ROOT / "build" / "bin" / "layerprof", *map(str, arguments), "--json", "-"]
    environment = os.environ | (variables or {})
    return json.loads(subprocess.check_output(command, env=environment, stderr=subprocess.DEVNULL))


def settings_of(recipe):
    """The variables and the flags that stand for the recipe's settings."""
    code = "\n".join(recipe["code"])
    threads = re.search(r"set_num_threads\((\d+)\)", code)
    return HEAP if "mallopt" in code else {}, ["--threads", threads[1]] if threads else []


def inputs_of(path):
    (listed,) = layerprof("inputs", path)["inputs"]
    values = ":int64:0..19999" if listed["dtype"] == "int64" else ""
    return ["--input", "x".join(map(str, listed["shape"])) + values]


def diagnose(name):
    """Returns the result, and the files of its two recipes."""
    path = exported(name)
    for old in FOLDER.glob(f"{name}-*"):
        old.unlink()
    files = [FOLDER / f"{name}-best.pt", FOLDER / f"{name}-limit.pt"]
    result = layerprof("diagnose", path, "--out", files[0], "--out-within-limit", files[1])
    (FOLDER / f"{name}-diagnosis.json").write_text(json.dumps(result))
    return result, [next(FOLDER.glob(f"{file.stem}.*"), path) for file in files]


def measure(names):
    results = {name: diagnose(name)[0] for name in names}
    recipes = {
        name: {f"{name}-best": result["best"]}
        | ({f"{name}-limit": loose} if (loose := result[LOOSE]) != result["best"] else {})
        for name, result in results.items()
    }
    pasted_recipes.build({key: own[key]["code"] for own in recipes.values() for key in own})
    worst = 0
    over = []
    for name, result in results.items():
        for key, (again, error) in pasted_recipes.by_hand([*recipes[name]], exported(name)).items():
            recipe = recipes[name][key]
            worst = max(worst, abs(again / recipe["speedup"] - 1))
            over += [key] if error > (1e-4 if key.endswith("best") else 0.01) else []
            stages = ", ".join(f"{s['cause']} {s['speedup']:.2f}" for s in recipe["stages"])
            print(
                f"{key}: {result['p50_ms']:.1f} ms, {recipe['speedup']:.2f}x, by hand {again:.2f}x "
                f"with an error of {error:.2%}, in {result['seconds']:.0f} s ({stages})",
                flush=True,
            )
    same, loose = (
        statistics.geometric_mean(result[key]["speedup"] for result in results.values())
        for key in ("best", LOOSE)
    )
    print(f"Geometric means: {same:.2f}x (target 1.5), and within 1% {loose:.2f}x (target 2.5)")
    print(f"By hand, the furthest from its claim: {worst:.0%} (target 15%)")
    print(f"Over their error limit on new inputs: {over or 'none'}")
    return same >= 1.5 and loose >= 2.5 and worst <= 0.15 and not over


def count_gains(name, runs):
    result, (cured, _) = diagnose(name)
    variables, flags = settings_of(result["best"])
    words = ["diagnose", cured, *inputs_of(exported(name)), *flags]
    gains = [layerprof(*words, variables=variables)["best"]["speedup"] for _ in range(runs)]
    count = sum(gain > 1 for gain in gains)
    print(f"{name}, cured: a gain in {count} of {runs} runs (target 1 in 20), to {max(gains):.2f}x")
    return 20 * count <= runs


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", help=", ".join(TUNED | HELD_OUT))
    parser.add_argument("--again", type=int)
    parser.add_argument("--only-export", action="store_true")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    FOLDER.mkdir(parents=True, exist_ok=True)
    names = arguments.models or list(TUNED | HELD_OUT)
    if arguments.only_export:
        return all(map(exported, names))
    return count_gains(names[0], arguments.again) if arguments.again else measure(names)


if __name__ == "__main__":
    sys.exit(not main())

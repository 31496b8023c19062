"""MACs by PyTorch's FlopCounterMode, and the rest that docs/reference/counting.md counts."""

import collections

import torch
from cases import figure
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

GROUPED = "a grouped product counts each row against its own expert"
QUANTIZED = "integer and packed products count as float ones"
RECURRENT = "recurrent layers count their weights at each step"
VECTOR = "products with a vector count"


def product(out, left, *_):
    return out.numel() * left.shape[-1]


def recurrent(_, steps, input_weight, hidden_weight, *__):
    return steps.shape[:-1].numel() * (input_weight.numel() + hidden_weight.numel())


# FlopCounterMode has no formula for these, and counts them as 0.
LEFT_OUT = {
    "aten::_grouped_mm": (GROUPED, product),
    "transformers::grouped_mm_fallback": (GROUPED, product),
    "aten::_int_mm": (QUANTIZED, product),
    "aten::_weight_int8pack_mm": (QUANTIZED, product),
    "aten::_weight_int4pack_mm_for_cpu": (QUANTIZED, product),
    "aten::mkldnn_rnn_layer": (RECURRENT, recurrent),
    "aten::mv": (VECTOR, product),
    "aten::dot": (VECTOR, product),
}


def count_macs(model, *arguments, **keywords):
    """Runs the model, and returns its MACs as a figure."""
    added = collections.Counter()

    def noting(convention, formula):
        def count(*operands, out_val, **_):
            added[convention] += formula(out_val, *operands)
            return 0

        count._get_raw = True
        return count

    formulas = {}
    for name, (convention, formula) in LEFT_OUT.items():
        namespace, operator = name.split("::")
        if packet := getattr(getattr(torch.ops, namespace), operator, None):
            formulas[packet] = noting(convention, formula)

    # The counter's module tracker fails on a view of a parameter that wants a gradient.
    for parameter in model.parameters():
        parameter.requires_grad_(False)
    counter = FlopCounterMode(display=False, custom_mapping=formulas)
    # The fused encoder layer and the CPU's fused attention would hide their products.
    torch.backends.mha.set_fastpath_enabled(False)
    try:
        with torch.no_grad(), sdpa_kernel(SDPBackend.MATH), counter:
            model(*arguments, **keywords)
    finally:
        torch.backends.mha.set_fastpath_enabled(True)
    return figure(counter.get_total_flops() // 2, added)


def count_params(model):
    return sum(parameter.numel() for parameter in model.parameters())

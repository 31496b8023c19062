"""`generate` on each form of a cache. tests/fixtures/make_decoders.py describes the models."""

import numpy as np
import onnx
import onnx.parser
import pytest
from support import FIXTURES, layerprof, result

QUICK = ("--steps", 1, "--warmup", 0)
CHIP = ("--tops", 1e6, "--bandwidth-gbs", 1, "--sram-mb", 1e-9)
PARAMS = 11 * 8 + 64 * 8 + 8 * 24 + 8 * 11
TOKEN_BYTES = 2 * 8 * 4  # A key and a value, of 8 floats each.

STEP = """
  e = Gather(table, ids)
  present = Concat<axis = 1>(past, e)
  t = Transpose<perm = [0, 2, 1]>(present)
  y = MatMul(e, t)"""
ONNX_DECODERS = {
    "with_past": "(int64[b,s] ids, float[b,p,8] past) => (float[b,s,n] y, float[b,n,8] present) {"
    + STEP,
    "appended": "(int64[b,s] ids, float[b,p,8] past) => (float[b,s,n] y, float[b,s,8] e) {" + STEP,
    "merged": """(int64[b,s] ids, float[b,p,8] past, bool[1] use_cache_branch)
      => (float[b,s,n] scores, float[b,n,8] kept) {
      scores, kept = If(use_cache_branch) <
        then_branch = later () => (float[b,s,n] y, float[b,n,8] present) {"""
    + STEP
    + """},
        else_branch = first () => (float[b,s,s] z, float[b,s,8] f) {
          f = Gather(table, ids)
          u = Transpose<perm = [0, 2, 1]>(f)
          z = MatMul(f, u) }>""",
    "length_first": """(int64[b,s] ids, float[p,b,8] past) => (float[n,b,8] present) {
      e = Gather(table, ids)
      t = Transpose<perm = [1, 0, 2]>(e)
      present = Concat<axis = 0>(past, t)""",
    "sliced_table": """(int64[b,s] ids, float[b,p,8] past) => (float[b,n,8] present) {
      from = Shape<start = 1, end = 2>(past)
      length = Shape<start = 1>(ids)
      to = Add(from, length)
      places = Slice(table, from, to)
      e = Gather(table, ids)
      placed = Add(e, places)
      present = Concat<axis = 1>(past, placed)""",
    "preallocated": """(int64[1,1] ids, int64[1,1,8] position, float[2,1,20,8] kv)
      => (float[2,1,20,8] next) <int64[1] first = {0}, int64[1] second = {1}> {
      e = Gather(table, ids)
      u = Unsqueeze(e, first)
      at = Unsqueeze(position, first)
      keys = Gather(kv, first)
      values = Gather(kv, second)
      k = ScatterElements<axis = 2>(keys, at, u)
      v = ScatterElements<axis = 2>(values, at, u)
      next = Concat<axis = 0>(k, v)""",
    "with_features": """(int64[b,s] ids, float[b,s,8] features) => (float[b,s,8] y) {
      e = Gather(table, ids)
      y = Add(e, features)""",
    "no_cache": "(int64[b,s] ids) => (float[b,s,8] e) { e = Gather(table, ids)",
}


def onnx_decoder(folder, form):
    model = onnx.parser.parse_model(
        f'<ir_version: 10, opset_import: ["": 21]> g {ONNX_DECODERS[form]} }}'
    )
    table = onnx.numpy_helper.from_array(np.ones((11, 8), np.float32), "table")
    model.graph.initializer.append(table)
    onnx.save(model, folder / "decoder.onnx")
    return folder / "decoder.onnx"


def generated(name, *words, **options):
    return result("generate", FIXTURES / f"decoder_{name}.pt2", *words, **options)


def refusal(*words):
    return " ".join(layerprof("generate", *words, status=2).stderr.split())


def pass_macs(tokens, keys):
    return tokens * (8 * 24 + 2 * keys * 8 + 8 * 11)


@pytest.mark.parametrize("how", [QUICK, CHIP], ids=["measured", "estimated"])
def test_a_cache_that_goes_in_and_comes_out(how):
    got = generated("growing", "--prompt", 10, "--tokens", 5, "--batch", 3, *how)
    assert got["times"] == ("measured" if how is QUICK else "bound")
    assert (got["cache"], got["cache_bytes_per_token"]) == ("growing", TOKEN_BYTES)
    assert got["cache_bytes"] == 3 * 15 * TOKEN_BYTES
    assert (got["params"], got["active_params"], got["weight_bytes"]) == (
        PARAMS,
        PARAMS,
        4 * PARAMS,
    )
    assert got["max_context"] == 64
    assert got["prefill"]["macs"] == 3 * pass_macs(10, 10)
    assert (got["decode"]["context"], got["decode"]["macs"]) == (13, 3 * pass_macs(1, 13))
    assert got["decode"]["tokens_per_second"] == pytest.approx(3000 / got["decode"]["ms_per_token"])
    assert [point["context"] for point in got["curve"]] == [13, 32, 64]
    assert got["curve"][-1]["cache_bytes"] == 3 * 64 * TOKEN_BYTES
    assert sum(layer["macs"] for layer in got["decode"]["layers"]) == got["decode"]["macs"]


@pytest.mark.parametrize("name", ["static", "decomposed"])
def test_a_cache_in_buffers(name):
    got = generated(name, "--prompt", 20, "--tokens", 12, *QUICK)
    assert (got["cache"], got["cache_bytes_per_token"]) == ("preallocated", TOKEN_BYTES)
    assert (got["max_context"], got["cache_bytes"]) == (32, 32 * TOKEN_BYTES)
    assert got["weight_bytes"] == 4 * PARAMS
    assert got["decode"]["macs"] == pass_macs(1, 32)


@pytest.mark.parametrize("form", ["with_past", "appended", "merged"])
def test_onnx_decoders(tmp_path, form):
    got = result("generate", onnx_decoder(tmp_path, form), "--prompt", 6, "--tokens", 3, *QUICK)
    assert got["cache_bytes_per_token"] == 8 * 4
    assert (got["prefill"]["macs"], got["decode"]["macs"]) == (6 * 6 * 8, 8 * 8)
    assert got["caveats"] == []


def test_a_preallocated_cache_that_goes_in_and_comes_out(tmp_path):
    got = result("generate", onnx_decoder(tmp_path, "preallocated"), "--prompt", 6, *QUICK)
    assert (got["cache"], got["cache_bytes_per_token"]) == ("preallocated", TOKEN_BYTES)
    assert (got["max_context"], got["tokens"], got["prefill"]["passes"]) == (20, 14, 6)


def test_a_table_of_positions_that_is_sliced_ends_the_context(tmp_path):
    model = onnx_decoder(tmp_path, "sliced_table")
    assert "--prompt 9 or less" in refusal(model, "--prompt", "1k", "--tokens", 2, *CHIP)


def test_a_sweep_finds_the_batch_of_a_cache(tmp_path):
    words = ("sweep", "batch", onnx_decoder(tmp_path, "length_first"), "--values", 5, *QUICK)
    assert result(*words)["points"][0]["input_shapes"] == [[5, 1], [128, 5, 8]]


def test_a_sliding_window_stops_growing():
    got = generated("window", "--prompt", 4, "--tokens", 4, "--contexts", "8,40", *CHIP)
    assert got["cache_bytes_per_token"] == TOKEN_BYTES
    assert [point["cache_bytes"] for point in got["curve"]] == [8 * TOKEN_BYTES, 16 * TOKEN_BYTES]
    assert any("last 16 tokens" in warning for warning in got["warnings"])


def test_a_token_uses_only_its_experts():
    got = generated("experts", "--prompt", 8, "--tokens", 4)
    assert (got["params"], got["active_params"]) == (PARAMS + 32 + 256, PARAMS + 32 + 128)
    assert got["times"] == "none"
    assert "ms" not in got["decode"]
    assert any("--target" in warning for warning in got["warnings"])


def test_what_ifs_count_their_scales():
    tables, matrices, outputs = 11 * 8 + 64 * 8, 8 * 24 + 8 * 11, 24 + 11
    plain, int8, int4 = (
        generated("growing", "--prompt", 8, *CHIP, *words)
        for words in ((), ("--weights", "int8"), ("--weights", "int4", "--group-size", 4))
    )
    assert int8["weight_bytes"] == 4 * tables + matrices + 2 * outputs
    assert int4["weight_bytes"] == 4 * tables + matrices // 2 + 2 * matrices // 4
    saved = plain["weight_bytes"] - int8["weight_bytes"]
    assert plain["decode"]["bytes"] - int8["decode"]["bytes"] == saved
    assert plain["decode"]["ms"] - int8["decode"]["ms"] == pytest.approx(saved / 1e6)
    assert int8["decode"]["macs"] == plain["decode"]["macs"]
    # Four heads of keys or values, each of four bytes and a scale.
    assert generated("growing", "--kv-cache", "int8")["cache_bytes_per_token"] == 4 * (4 + 2)
    assert generated("static", "--precision", "fp16")["cache_bytes"] == 16 * TOKEN_BYTES


def test_the_largest_that_fits_does_and_the_next_does_not():
    def needed(prompt, tokens, batch):
        words = ("--prompt", prompt, "--tokens", tokens, "--batch", batch, *CHIP)
        return generated("growing", *words)["needed_bytes"]

    limit = 4 * PARAMS + 6000
    fit = generated("growing", "--prompt", 4, "--tokens", 8, "--fits", f"{limit}B", *CHIP)["fit"]
    context, batch = fit["longest_context"], fit["largest_batch"]
    assert needed(4, context - 4, 1) <= limit < needed(4, context - 3, 1)
    assert needed(4, 8, batch) <= limit < needed(4, 8, batch + 1)
    assert fit["ideal_context"] == 6000 // TOKEN_BYTES
    assert fit["ideal_batch"] == 6000 // (12 * TOKEN_BYTES)
    assert not generated("growing", "--fits", f"{4 * PARAMS}B", *CHIP, status=1)["fit"]["fits"]


def test_each_refusal_says_what_would_work(tmp_path):
    static = FIXTURES / "decoder_static.pt2"
    assert "at most 32" in refusal(static, "--prompt", 20, "--tokens", 13)
    assert "--prompt 19 or less" in refusal(static, "--prompt", 20, "--tokens", 13)
    assert "--prompt 24 or less" in refusal(static, "--prompt", 25, "--tokens", 2)
    assert "dynamic batch" in refusal(static, "--batch", 2)
    assert "no more positions" in refusal(FIXTURES / "decoder_growing.pt2", "--prompt", 70)
    assert "Did you mean 'where'" in refusal(static, "--position-input", "wher")
    for form in ("no_cache", "with_features", None):
        text = refusal(onnx_decoder(tmp_path, form) if form else FIXTURES / "net.pt2")
        assert all(word in text for word in ("no cache", "--cache", "sweep dim"))
    assert "zoo:decoder" in refusal("zoo:mlp")
    assert "a prefill and a step" in refusal(FIXTURES / "net_traced.pt")


def test_the_text_says_that_an_estimate_is_one():
    words = ("generate", FIXTURES / "decoder_growing.pt2", "--target", "t4,rtx-4090")
    text = " ".join(layerprof(*words).stdout.split())
    assert "Estimated for t4" in text
    assert "Each next token: at least" in text
    assert result(*words)["others"][0]["target"] == "rtx-4090"


def test_the_text_warns_when_copies_of_the_cache_take_much_of_a_step(tmp_path):
    def warns(model, prompt):
        text = layerprof("generate", model, "--prompt", prompt, "--tokens", 2, *CHIP).stdout
        return "Copies that this export makes" in text

    # The concatenation reads and writes the whole cache, and the product reads it once.
    assert warns(onnx_decoder(tmp_path, "with_past"), 1000)
    # Three tokens of cache are small beside the weights.
    assert not warns(FIXTURES / "decoder_growing.pt2", 2)

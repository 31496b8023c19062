"""The variants of ONNX files that the onnx package wrote."""

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from support import FIXTURES, layerprof, result

QUICK = ("--steps", 2, "--warmup", 0)


def value(name, shape, dtype=np.float32):
    return helper.make_tensor_value_info(
        name, helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), shape
    )


def weight(name, *shape, dtype=np.float32):
    values = np.random.default_rng(len(name)).normal(size=shape) / np.sqrt(shape[-1])
    return numpy_helper.from_array(values.astype(dtype), name)


def save(path, graph, opset=17, ir_version=8, **options):
    opsets = [helper.make_opsetid("", opset)]
    model = helper.make_model(graph, opset_imports=opsets, ir_version=ir_version)
    onnx.save(model, path, **options)
    return path


def two_layers(dtype=np.float32, weights_are_inputs=False):
    weights = [
        weight("w", 256, 256, dtype=dtype),
        weight("ww", 128, 256, dtype=dtype),
        weight("bias", 128, dtype=dtype),
    ]
    nodes = [
        helper.make_node("MatMul", ["x", "w"], ["a"], "/first/MatMul"),
        helper.make_node("Relu", ["a"], ["b"], "/act/Relu"),
        helper.make_node("Gemm", ["b", "ww", "bias"], ["y"], "/second/Gemm", transB=1),
    ]
    inputs = [value("x", [4, 256], dtype)]
    if weights_are_inputs:
        inputs += [value(each.name, each.dims, dtype) for each in weights]
    return helper.make_graph(nodes, "g", inputs, [value("y", [4, 128], dtype)], weights)


def rows_of(*arguments):
    return {row["name"]: row for row in result("compare", *arguments, *QUICK)["variants"]}


@pytest.mark.parametrize(
    ("graph", "form"),
    [
        ({}, {}),
        ({}, {"save_as_external_data": True, "location": "m.data"}),
        ({"weights_are_inputs": True}, {"opset": 9, "ir_version": 3}),
        ({"dtype": np.float16}, {}),
    ],
)
def test_the_usual_variants_are_built(tmp_path, graph, form):
    rows = rows_of(save(tmp_path / "m.onnx", two_layers(**graph), **form))
    own, element_bytes = ("fp16", 2) if "dtype" in graph else ("fp32", 4)
    assert list(rows) == [own, "optimized", "dynamic-int8", "static-int8"]
    assert rows["optimized"]["relative_error"] < 1e-3
    for name in ("dynamic-int8", "static-int8"):
        assert rows[name]["compression"] == pytest.approx(element_bytes, rel=0.06)
        assert 0.99 < rows[name]["cosine_similarity"] < 1


def test_layers_are_skipped_and_ranked_by_their_names(tmp_path):
    model = save(tmp_path / "m.onnx", two_layers())
    comparison = result(
        *("compare", model, "--variants", "dynamic-int8,static-int8,bf16", "--skip", "first"),
        *("--sensitivity", "dynamic-int8", *QUICK),
    )
    _, *small, half = comparison["variants"]
    for row in small:
        assert row["size_bytes"] == pytest.approx(4 * 256 * 256 + 128 * 256, rel=0.02)
    assert "start from the PyTorch model" in half["failure"]
    assert {layer["layer"] for layer in comparison["sensitivity"]} == {"first", "second"}
    assert "matches 'third'" in layerprof("compare", model, "--skip", "third", status=2).stderr


def test_a_weight_that_two_branches_share_is_quantized_once(tmp_path):
    def branch(name, source):
        nodes = [helper.make_node("MatMul", [source, "w"], [name])]
        return helper.make_graph(nodes, name, [], [value(name, [4, 256])])

    branches = {"then_branch": branch("t", "x"), "else_branch": branch("e", "minus")}
    nodes = [
        helper.make_node("Neg", ["x"], ["minus"]),
        helper.make_node("ReduceSum", ["x"], ["sum"], keepdims=0),
        helper.make_node("Cast", ["sum"], ["any"], to=TensorProto.BOOL),
        helper.make_node("If", ["any"], ["y"], **branches),
    ]
    graph = helper.make_graph(
        nodes, "g", [value("x", [4, 256])], [value("y", [4, 256])], [weight("w", 256, 256)]
    )
    row = rows_of(save(tmp_path / "m.onnx", graph), "--variants", "dynamic-int8")["dynamic-int8"]
    assert row["compression"] == pytest.approx(4, rel=0.06)
    assert row["relative_error"] < 0.05


def test_an_embedding_gets_an_int8_table(tmp_path):
    graph = helper.make_graph(
        [helper.make_node("Gather", ["table", "ids"], ["y"])],
        "g",
        [value("ids", [2, 5], np.int64)],
        [value("y", [2, 5, 128])],
        [weight("table", 500, 128)],
    )
    model = save(tmp_path / "m.onnx", graph)
    row = rows_of(model, "--input", "2x5:int64:0..499")["dynamic-int8"]
    assert row["compression"] == pytest.approx(4 * 128 / (128 + 4), rel=0.02)
    assert 0 < row["relative_error"] <= 0.5 / 127 + 1e-6


def test_a_quantized_file_is_named_so_and_nothing_is_recommended():
    arguments = ("compare", FIXTURES / "dynamic_int8.pt", "--input", "5x1x4", *QUICK)
    assert "ecommend" not in layerprof(*arguments).stdout
    comparison = result(*arguments)
    assert comparison["variants"][0]["name"] == "int8"
    assert comparison["recommended"] is None


def test_a_diagnosis_writes_the_variant_that_it_chose(tmp_path):
    nodes = [helper.make_node("MatMul", ["x", "w"], ["y"], "/only/MatMul")]
    ends = [value("x", [64, 2048])], [value("y", [64, 2048])]
    graph = helper.make_graph(nodes, "g", *ends, [weight("w", 2048, 2048)])
    source = save(tmp_path / "m.onnx", graph)
    words = ("--max-seconds", 3, "--max-error", "10%", "--skip", "threads,optimized,allocator")
    got = result("diagnose", source, *words, "--out-within-limit", tmp_path / "small.onnx")
    # The clock decides whether int8 is chosen.
    sizes = [path.stat().st_size / 2048**2 for path in tmp_path.glob("small.*")]
    assert sizes == [pytest.approx(1, rel=0.02) for _ in got["best_within_limit"]["stages"]]

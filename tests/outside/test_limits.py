"""What is too large is refused at once, and what people really type is understood."""

import re
import resource
import shutil
import zipfile

import onnx
import pytest
from support import FIXTURES, layerprof, result


def refusal(*arguments):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))
        resource.setrlimit(resource.RLIMIT_CPU, (30, 30))

    return layerprof(*arguments, status=2, preexec_fn=cap).stderr


def sparse(path, head, size):
    with path.open("wb") as file:
        file.write(head)
        file.truncate(size)
    return path


def test_an_input_past_the_limits_allocates_nothing(tmp_path):
    assert "16 GiB" in refusal("profile", "zoo:mlp", "--input", "100000x100000x100000")
    assert "32 dimensions" in refusal("profile", "zoo:mlp", "--input", "x".join("1" * 33))
    values = sparse(tmp_path / "x.npy", b"\x93NUMPY", 17 << 30)
    assert "larger than" in refusal("profile", "zoo:mlp", "--input", values)


def test_a_file_past_the_limits_is_not_read(tmp_path):
    assert "larger than" in refusal("report", sparse(tmp_path / "p.json", b"{", 1 << 30))
    assert "larger than" in refusal("profile", sparse(tmp_path / "m.onnx", b"\x08", 3 << 30))
    assert "larger than" in refusal(
        "profile", sparse(tmp_path / "m.tflite", b"\0\0\0\0TFL3", 3 << 30)
    )


@pytest.mark.parametrize(
    ("block", "blocks", "cause"),
    [(b"[" * 1000, 1000, "nested"), (b" " * (1 << 20), 513, "larger than")],
    ids=["deep", "long"],
)
def test_a_small_archive_cannot_unpack_into_too_much(tmp_path, block, blocks, cause):
    with (
        zipfile.ZipFile(FIXTURES / "net.pt2") as source,
        zipfile.ZipFile(tmp_path / "m.pt2", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as copy,
    ):
        for name in source.namelist():
            with copy.open(name, "w") as entry:
                entry.writelines(
                    [block] * blocks if name.endswith("/model.json") else [source.read(name)]
                )
    assert cause in refusal("profile", tmp_path / "m.pt2")


@pytest.mark.parametrize("key", ["layout", "dtype", "as_int", "min_val", "max_val"])
def test_a_number_that_no_integer_holds_is_refused(tmp_path, key):
    with (
        zipfile.ZipFile(FIXTURES / "dynamic.pt2") as source,
        zipfile.ZipFile(tmp_path / "m.pt2", "w") as copy,
    ):
        for name in source.namelist():
            data = source.read(name)
            if name.endswith("/model.json"):
                data = re.sub(rf'("{key}": *)\d+'.encode(), rb"\g<1>7e104", data)
            copy.writestr(name, data)
    assert "too large for an integer" in refusal("profile", tmp_path / "m.pt2")


def test_too_many_operators_are_refused(tmp_path):
    model = onnx.ModelProto(opset_import=[onnx.helper.make_opsetid("", 17)])
    model.graph.output.add(name="y")
    for _ in range(500_001):
        model.graph.node.add()
    onnx.save(model, tmp_path / "m.onnx")
    assert "the limit is 500000" in refusal("profile", tmp_path / "m.onnx")


@pytest.mark.parametrize("name", ["MODEL.PT", "weights.pth", "mon modèle.pt"])
def test_a_file_is_known_by_its_content(tmp_path, name):
    shutil.copy(FIXTURES / "resnet18_hollow.pt", tmp_path / name)
    assert result("params", tmp_path / name)["params"] == 11_689_512


@pytest.mark.parametrize("typed", ["2,784", "(2, 784)", "[2, 784]", "2\u00d7784", "2X784:FLOAT32"])
def test_a_shape_is_read_as_people_type_it(typed):
    assert result("profile", "zoo:mlp", "--input", typed, "--metrics", "size")["input_shapes"] == [
        [2, 784]
    ]


def test_sizes_and_json_are_read_as_people_save_them(tmp_path):
    for size, status in (("64MB", 0), ("64 MiB", 0), ("1 mb", 1)):
        layerprof("profile", "zoo:mlp", "--metrics", "memory", "--fits", size, status=status)
    text = '\ufeff{\r\n"tops": 4,\r\n"bandwidth_gbs": 25.6,\r\n"sram_mb": 8\r\n}\r\n'
    (tmp_path / "t.json").write_bytes(text.encode())
    assert result("targets", tmp_path / "t.json")["tops"] == 4


def test_a_count_is_decimal():
    assert len(result("benchmark", "zoo:mlp", "--steps", "010")["samples_ms"]) == 10

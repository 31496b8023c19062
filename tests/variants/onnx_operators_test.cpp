// ONNX's packed weights and fused operators, and the files that are refused.

#include <catch2/matchers/catch_matchers_container_properties.hpp>
#include <dlfcn.h>

#include <set>

#include "variants/onnx_text.hpp"

namespace test {

TEST_CASE("packed ONNX weights count their elements, and their scales are buffers") {
  const std::int64_t bits = GENERATE(2, 4, 8);
  const Profile profile = OnnxText(fmt::format(R"(g (float[3,64] x) => (float[3,16] y)
      <uint8[16,2,{}] w = {{}}, float[32] scales = {{}}, uint8[16,{}] zeros = {{}}, float[16] bias = {{}}> {{
    y = com.microsoft.MatMulNBits<K = 64, N = 16, bits = {}, block_size = 32>(x, w, scales, zeros, "", bias) }})",
                                               4 * bits, (2 * bits + 7) / 8, bits))
                              .counts();
  CHECK(profile.totals.params == 64 * 16 + 16);
  CHECK(profile.totals.buffers == 32 + 16 * ((2 * bits + 7) / 8));
  CHECK(profile.totals.weight_bytes == 128 * bits + 128 + 16 * ((2 * bits + 7) / 8) + 64);
  CHECK(profile.totals.flops == 2 * 3 * 64 * 16 + 3 * 16);
  CHECK(layerprof::detail::estimate::Demand(profile, std::nullopt, false).precision ==
        layerprof::Precision::fp32);
  CHECK(profile.caveats.empty());
}

TEST_CASE("nf4 products and quantized lookups count their elements") {
  const Profile profile = OnnxText(R"(g (int64[5] ids) => (float[5,8] y)
      <uint8[100,16] table = {}, float[100,2] scales = {}, uint8[128] w = {}, float[16] absmax = {}> {
    e = com.microsoft.GatherBlockQuantized<bits = 4, block_size = 16>(table, ids, scales)
    y = com.microsoft.MatMulBnb4<K = 32, N = 8, block_size = 16, quant_type = 1>(e, w, absmax) })")
                              .counts();
  CHECK(profile.totals.params == 100 * 32 + 32 * 8);
  CHECK(profile.totals.buffers == 200 + 16);
  CHECK(profile.totals.macs == 5 * 32 * 8);
  CHECK(profile.layer("e").bytes == 5 * (8 + 16 + 2 * 4 + 32 * 4));
}

TEST_CASE("a dequantized weight is read at its stored size") {
  const auto [type, bits] = GENERATE(table<std::string, int>(
      {{"int8", 8}, {"int4", 4}, {"uint2", 2}, {"float4e2m1", 4}, {"float8e4m3fn", 8}}));
  const Profile profile = OnnxText(fmt::format(R"(g (float[1,32] x) => (float[1,8] y)
      <{}[32,8] q = {{}}, float[2,8] scales = {{}}> {{
    w = DequantizeLinear<axis = 0, block_size = 16>(q, scales)
    y = MatMul(x, w) }})",
                                               type),
                                   25)
                              .counts();
  CHECK(profile.totals.params == 256);
  CHECK(profile.totals.weight_bytes == 32 * bits + 64);
  CHECK(profile.totals.bytes == 128 + 32 * bits + 32);
  CHECK(layerprof::detail::estimate::Demand(profile, std::nullopt, false).precision ==
        layerprof::Precision::fp32);
}

TEST_CASE("attention counts its keys whichever outputs are left blank") {
  const Profile profile =
      OnnxText(R"(g (float[1,2,4,8] q, float[1,2,32,8] k, float[1,2,32,6] v) => (float[1,2,4,6] y) {
    y, "", "", scores = Attention(q, k, v) })",
               23)
          .counts();
  CHECK(profile.totals.macs == 2 * 4 * 32 * (8 + 6));
  const Profile cached = OnnxText(R"(g (float[1,4,16] q, float[1,2,9,8] past) => (float[1,4,16] y) {
    y, pk, pv = com.microsoft.MultiHeadAttention<num_heads = 2>(q, q, q, "", "", "", past, past) })")
                             .counts();
  CHECK(cached.totals.macs == 2 * 4 * (9 + 4) * (8 + 8));
}

TEST_CASE("grouped attention counts the keys that it reads, and its rotary tables as buffers") {
  // Six keys are cached and one is new, with or without room for more.
  const int room = GENERATE(6, 100);
  const bool packed = GENERATE(false, true);
  const Profile profile =
      OnnxText(
          fmt::format(
              R"(g (float[1,1,{}] q, float[1,1,32] k, float[1,2,{},16] past) => (float[1,1,64] y)
      <int32[1] last = {{6}}, int32 total = {{7}}, float[128,8] c = {{}}, float[128,8] s = {{}}> {{
    y, pk, pv = com.microsoft.GroupQueryAttention<num_heads = 4, kv_num_heads = 2, do_rotary = 1, local_window_size = 3>(
        q, {}, past, past, last, total, c, s) }})",
              packed ? 128 : 64, room, packed ? R"("", "")" : "k, k"))
          .timed();
  CHECK(profile.totals.macs == 4 * 7 * (16 + 16));
  CHECK(profile.totals.params == 0);
  CHECK(profile.totals.buffers == 2 * 128 * 8 + 1);
  CHECK(profile.caveats.empty());
}

TEST_CASE("a rotary table is a buffer also where its rows are looked up first") {
  const Profile profile =
      OnnxText(R"(g (float[1,2,3,8] x, int64[1,3] at) => (float[1,2,3,8] y) <float[50,4] t = {}> {
    rows = Gather(t, at)
    y = RotaryEmbedding(x, rows, rows) })",
               23)
          .counts();
  CHECK(profile.totals.params == 0);
  CHECK(profile.totals.buffers == 200);
}

TEST_CASE("a mixture of experts counts all as weights, and the chosen ones as work") {
  const Profile plain = OnnxText(R"(g (float[1,16] x, float[1,8] r) => (float[1,16] y)
      <float[8,32,16] a = {}, float[8,16,32] b = {}, float[8,32,16] c = {}> {
    y = com.microsoft.MoE<k = 2, activation_type = "silu">(x, r, a, "", b, "", c) })")
                            .counts();
  CHECK(plain.totals.params == 8 * 3 * 512);
  CHECK(plain.totals.macs == 2 * 3 * 512);
  CHECK(plain.totals.bytes == 4 * (16 + 8 + 2 * 3 * 512 + 16));
  CHECK(plain.caveats.empty());
  const Profile packed = OnnxText(R"(g (float[5,16] x, float[5,8] r) => (float[5,16] y)
      <uint8[8,64,8] a = {}, float[8,64] sa = {}, uint8[8,16,16] b = {}, float[8,16] sb = {}> {
    y = com.microsoft.QMoE<k = 2, activation_type = "swiglu", swiglu_fusion = 1>(x, r, a, sa, "", b, sb) })")
                             .counts();
  CHECK(packed.totals.params == 8 * 3 * 512);
  CHECK(packed.totals.macs == 5 * 2 * 3 * 512);
  CHECK(certainty_of(packed.caveats, "bytes") == layerprof::Certainty::at_most);
}

TEST_CASE("ONNX's transforms count as LibTorch's do") {
  const Profile frames =
      OnnxText(
          R"(g (float[1,128,1] x) => (float[1,7,17,2] y) <int64 step = {16}, float[32] window = {}> {
    y = STFT(x, step, window) })")
          .counts();
  CHECK(frames.totals.flops == 7 * 32 * 5 * 5 / 2 + 7 * 32);
  CHECK(frames.totals.params == 0);
  const std::string transform = "g (float[1,4,16,2] x) => (float[1,4,16,2] y) { y = DFT(x) }";
  CHECK(OnnxText(transform, 17).counts().totals.flops == 64 * 5 * 2);
  CHECK(OnnxText(transform, 20).counts().totals.flops == 64 * 5 * 4);
}

TEST_CASE("a recurrent layer counts the real steps of its sequences") {
  const OnnxText model(
      R"(g (float[5,2,3] x, int32[2] lengths) => (float[1,2,4] h) <float[1,16,3] w = {}, float[1,16,4] r = {}> {
    "", h = LSTM<hidden_size = 4>(x, w, r, "", lengths) })");
  CHECK(model.counts(torch::ones({5, 2, 3}), torch::tensor({5, 2}, torch::kInt)).totals.macs ==
        7 * (48 + 64));
}

TEST_CASE("what follows an unknown operator has the shapes that the file states, or a caveat") {
  const auto counts = [](const std::string& stated) {
    return OnnxText(fmt::format(R"(g (float[n,8] x) => (float[n,4] y) <float[8,4] w = {{}}{}> {{
      h = my.Unknown(x)
      y = MatMul(h, w) }})",
                                stated))
        .counts(torch::ones({3, 8}));
  };
  CHECK(counts(", float[n,8] h").totals.macs == 3 * 32);
  CHECK(caveat_kinds(counts(", float[n,8] h")) == Names{"uncounted-operator"});
  CHECK(has_caveat_of(counts(""), "unknown-shape"));
}

TEST_CASE("an ONNX input may have a length of zero") {
  const std::string length = GENERATE("p", "0");
  const layerprof::LoadedModel model =
      OnnxText(
          fmt::format(
              R"(g (float[1,4,8] x, float[1,{},8] past) => (float[1,t,2] y) <float[8,2] w = {{}}> {{
    all = Concat<axis = 1>(past, x)
    y = MatMul(all, w) }})",
              length))
          .load();
  const Profile profile = LayerProfiler(model, torch::ones({1, 4, 8}), torch::ones({1, 0, 8}))
                              .profile({.warmup = 0, .steps = 2});
  CHECK(profile.totals.macs == 4 * 16);
  if (length == "0") CHECK(counted(model, model.inputs()).input_shapes.at(1) == Shape{1, 0, 8});
}

TEST_CASE("a size that is divided by must be positive, in a body or a function too") {
  const std::string node = GENERATE(
      "Conv<strides = [0, 1]>(x, w)", "Conv<dilations = [1, -1]>(x, w)",
      "ConvTranspose<group = 0>(x, w)", "Conv(x, none)", "MaxPool<kernel_shape = [0, 2]>(x)",
      "DepthToSpace<blocksize = 0>(x)", "Split<num_outputs = 0>(x)",
      "Attention<q_num_heads = 0>(x, x, x)",
      "com.microsoft.GroupQueryAttention<num_heads = 2, kv_num_heads = 0>(x)",
      "com.microsoft.MatMulNBits<block_size = 0>(x, w)", "STFT(x, zero)", "Mod(zero, zero)");
  const std::string text = GENERATE(
      "{{ y = {} }}",
      "{{ y = If(c) <then_branch = a () => (r) {{ r = Neg(x) }}, else_branch = b () => (r) {{ r = "
      "{} }}> }}",
      R"({{ y = my.F(x, w, none, zero) }} <domain: "my", opset_import: ["": 23]> F (x, w, none, zero) => (y) {{ y = {} }})");
  CAPTURE(node, text);
  const OnnxText model(
      "g (float[1,2,8,8] x, bool c) => (y) <float[2,2,3,3] w = {}, float[2,2,0,3] none = {}, int64 "
      "zero = {0}>" +
          fmt::format(fmt::runtime(text), node),
      23);
  CHECK_THROWS_MATCHES(model.load(), layerprof::InputError, says("Export it again"));
}

TEST_CASE("a node that would crash ONNX's shape inference is refused") {
  const auto [node, cause] = GENERATE(table<std::string, std::string>(
      {{"Shape()", "lacks its input data"},
       {"RegexFullMatch()", "lacks its input X"},
       {"Mul(x)", "lacks its input B"},
       {"Split<num_outputs = 2147483647>(x)", "number of its outputs"},
       {"Scan<num_scan_inputs = 2147483647>(x)", "more than its inputs"},
       {"LayerNormalization<axis = 9223372036854775807>(x, x)", "no tensor has"}}));
  CAPTURE(node);
  const OnnxText model("g (float[2,3] x) => (y) { y = " + node + " }");
  CHECK_THROWS_MATCHES(model.load(), layerprof::InputError, says(cause));
}

TEST_CASE("an operator may read the output of a custom one, whose type is unknown") {
  const layerprof::LoadedModel model =
      OnnxText("g (float[n] x) => (y) { text = my.Spell(x) y = RegexFullMatch(text) }").load();
  CHECK(has_caveat_of(counted(model, model.outline_at({{"n", 1'000'000'000}})),
                      "uncounted-operator"));
}

TEST_CASE("a vector of a billion samples is counted without any memory for each") {
  const layerprof::LoadedModel model =
      OnnxText("g (float[n] x) => (y, n) { twice = Add(x, x) y = Mul(twice, x) n = Size(y) }")
          .load();
  const Profile profile = counted(model, model.outline_at({{"n", 1'000'000'000}}));
  CHECK(profile.totals.flops == 2'000'000'000);
  CHECK(profile.caveats.empty());
}

TEST_CASE("an integer input that the model divides by must hold no 0") {
  const layerprof::LoadedModel model =
      OnnxText("g (int64[2] x) => (int64[2] y) <int64 six = {6}> { y = Div(six, x) }").load();
  CHECK(run(model, torch::tensor({2, 3})).sum().item<int>() == 5);
  CHECK_THROWS_MATCHES(run(model, torch::tensor({2, 0})), layerprof::InputError,
                       says("divides by its input 'x'"));
}

TEST_CASE("a model and its data may both be links into one folder, as in a hub's cache") {
  namespace fs = std::filesystem;
  OnnxText model("g (float[1,100] x) => (float[1,2] y) <float[100,2] w = {}> { y = MatMul(x, w) }");
  auto& tensor = *model.proto.mutable_graph()->mutable_initializer(0);
  tensor.clear_raw_data();
  tensor.set_data_location(ONNX_NAMESPACE::TensorProto::EXTERNAL);
  tensor.add_external_data()->set_key("location");
  tensor.mutable_external_data(0)->set_value("m.data");
  const ScratchFolder blobs;
  const ScratchFolder elsewhere;
  const Tensor ones = torch::ones({200});
  const std::string data(static_cast<const char*>(ones.const_data_ptr()), 800);
  fs::create_symlink(blobs.write("0", model.proto.SerializeAsString()), model.folder / "m.onnx");
  fs::create_symlink(blobs.write("1", data), model.folder / "m.data");
  CHECK(run(layerprof::load_onnx(model.folder / "m.onnx"), torch::ones({1, 100}))
            .sum()
            .item<float>() == 200);
  fs::remove(model.folder / "m.data");
  fs::create_symlink(elsewhere.write("1", data), model.folder / "m.data");
  CHECK_THROWS_MATCHES(layerprof::load_onnx(model.folder / "m.onnx"), layerprof::InputError,
                       says("outside the model's folder"));
}

TEST_CASE("the table of dtypes is that of the installed ONNX, with ONNX Runtime's sizes") {
  namespace file = layerprof::detail::onnx_file;
  for (int code = 1; code <= file::TensorProto::DataType_MAX; ++code) {
    CAPTURE(code);
    std::string ours(file::element_type(code).name);
    std::erase(ours, '_');
    std::string theirs = layerprof::detail::lowercase(
        file::TensorProto::DataType_Name(static_cast<file::TensorProto::DataType>(code)));
    if (theirs == "float") theirs = "float32";
    if (theirs == "double") theirs = "float64";
    CHECK(ours == theirs);
    // ONNX Runtime has no tensors of these, and numbers the types after them in its own way.
    if (layerprof::detail::is_one_of(ours, "string complex64 complex128") ||
        code > file::TensorProto::INT4)
      continue;
    const Shape shape{15};
    const Ort::Value value =
        Ort::Value::CreateTensor(Ort::AllocatorWithDefaultOptions(), shape.data(), 1,
                                 static_cast<ONNXTensorElementDataType>(code));
    CHECK(file::bytes_of(shape, code) == static_cast<std::int64_t>(value.GetTensorSizeInBytes()));
  }
}

static Names onnx_without_formula(const std::set<std::string>& types, std::string_view known) {
  Names lacking;
  for (const std::string& type : types) {
    if (layerprof::detail::cost::find_builtin("onnx::" + type) == nullptr &&
        !layerprof::detail::is_one_of(type, known))
      lacking.push_back(type);
  }
  return lacking;
}

TEST_CASE("every operator of the installed ONNX has a formula, or is listed here") {
  std::set<std::string> types;
  for (const auto& schema : ONNX_NAMESPACE::OpSchemaRegistry::get_all_schemas()) {
    if (schema.domain().empty()) types.insert(schema.Name());
  }
  CHECK(types.size() > 190);
  CHECK_THAT(onnx_without_formula(
                 types,
                 "Constant LinearAttention SequenceMap ImageDecoder RegexFullMatch StringConcat "
                 "StringNormalizer StringSplit TfIdfVectorizer"),
             Catch::Matchers::IsEmpty());
}

TEST_CASE("every operator of the installed ONNX Runtime's own has a formula, or is listed here") {
  // It has no function that lists them. Its library has the name of a class for each CPU kernel.
  Dl_info library{};
  REQUIRE(dladdr(OrtGetApiBase(), &library) != 0);
  const std::string bytes = read_file(library.dli_fname);
  std::set<std::string> types;
  for (std::size_t end = bytes.find("_kMSDomain_"); end != std::string::npos;
       end = bytes.find("_kMSDomain_", end + 1)) {
    const std::size_t start = bytes.rfind('_', end - 1) + 1;
    types.insert(bytes.substr(start, end - start));
  }
  if (types.empty()) SKIP("this ONNX Runtime is stripped of its symbols");
  CHECK(types.contains("MatMulNBits"));
  CHECK_THAT(
      onnx_without_formula(
          types,
          "AttnLSTM BeamSearch BifurcationDetector DynamicTimeWarping GreedySearch MurmurHash3 "
          "NGramRepeatBlock SampleOp Sampling SparseAttention SparseToDenseMatMul Tokenizer "
          "WhisperBeamSearch WordConvEmbedding"),
      Catch::Matchers::IsEmpty());
}

}  // namespace test

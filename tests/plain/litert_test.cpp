#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <filesystem>
#include <map>
#include <sstream>
#include <string>
#include <vector>

#include <layerprof/runtime/litert/event_map.hpp>
#include <layerprof/runtime/litert/file.hpp>
#include <layerprof/runtime/litert/library.hpp>
#include <layerprof/runtime/litert/tracer.hpp>
#include <layerprof/support/read_file.hpp>

namespace litert_test {

namespace litert = layerprof::detail::litert;
using layerprof::detail::trace::none;
using Places = std::vector<layerprof::detail::trace::Index>;

static std::string fixture(const std::string& name) {
  return layerprof::detail::read_bytes("fixtures/" + name, SIZE_MAX);
}

TEST_CASE("XNNPACK's operators are aligned with the file's, though it adds and drops some") {
  CHECK(litert::align(
            {"Convolution (NHWC, F32) IGEMM", "Fully Connected (NC, F32) GEMM", "Mean (ND) Reduce",
             "Static Reshape (NC)", "Convert (NC, F32, QD8)", "Fully Connected (NC, QD8) GEMM"},
            {"PAD", "CONV_2D", "RELU", "CONV_2D", "MEAN", "FULLY_CONNECTED"}) ==
        Places{1, 3, 4, none, none, 5});
}

TEST_CASE("each event's time goes to its operator of the file") {
  const litert::SourceTrace source =
      litert::Tracer::trace_of(litert::read_model(fixture("cnn_fp16.tflite")));
  // Ten operators unpack weights; the fourth of them that of the transposed convolution.
  const std::vector<litert::Event> events{{"DEQUANTIZE", false, 3, 100},
                                          {"Convolution (NHWC)", true, 0, 1},
                                          {"Convolution (NHWC)", true, 1, 2},
                                          {"Convolution (NHWC)", true, 2, 3},
                                          {"Add (ND)", true, 3, 4},
                                          {"Max Pooling (NHWC)", true, 4, 5},
                                          {"SHAPE", false, 15, 6},
                                          {"STRIDED_SLICE", false, 16, 7},
                                          {"PACK", false, 17, 8},
                                          {"TRANSPOSE_CONV", false, 18, 9},
                                          {"Mean (ND)", true, 0, 10},
                                          {"Convert (NC)", true, 1, 0.5},
                                          {"Fully Connected (NC)", true, 2, 11},
                                          {"Softmax (NC)", true, 3, 12}};
  std::vector<double> times(12);
  litert::EventMap(source.trace, source.sites.at({}), events).add_times(events, times);
  CHECK(times == std::vector<double>{1, 2, 3, 4, 5, 6, 7, 8, 109, 10, 11.5, 12});
}

/// The code that comes with LiteRT, generated from its schema.
static std::string python_schema() {
  if (!layerprof::detail::uses_linux) SKIP("this build loads no LiteRT");
  std::filesystem::path package;
  try {
    package = litert::find_package();
  } catch (const layerprof::InputError& error) {
    if (!layerprof::detail::variable("LAYERPROF_NO_SKIPS").empty()) throw;
    SKIP(error.what());
  }
  return layerprof::detail::read_bytes(package / "schema_py_generated.py", SIZE_MAX);
}

static std::map<std::string, std::size_t> schema_enumeration(const std::string& name) {
  const std::string schema = python_schema();
  const std::size_t start = schema.find('\n', schema.find("class " + name + "("));
  std::istringstream lines(schema.substr(start, schema.find("\n\n", start) - start));
  std::map<std::string, std::size_t> members;
  for (std::string member, equals; lines >> member >> equals;) lines >> members[member];
  return members;
}

TEST_CASE("each operator of the installed LiteRT has its number, and a formula or a known gap") {
  // A model with one of these gets an `uncounted-operator` caveat.
  const std::string gaps =
      "BUCKETIZE CONCAT_EMBEDDINGS CUSTOM DELEGATE EMBEDDING_LOOKUP_SPARSE HASHTABLE_LOOKUP "
      "LSH_PROJECTION PLACEHOLDER_FOR_GREATER_OP_CODES REDUCE_WINDOW SKIP_GRAM "
      "STABLEHLO_CUSTOM_CALL STABLEHLO_RNG_BIT_GENERATOR STABLEHLO_SCATTER";
  const auto operators = schema_enumeration("BuiltinOperator");
  CHECK(operators.size() > 200);
  for (const auto& [name, code] : operators) {
    CHECK(litert::operator_name(static_cast<std::int64_t>(code)) == name);
    const bool counted = layerprof::detail::cost::find_builtin("tflite::" + name) != nullptr ||
                         litert::is_composite(name);
    INFO(name);
    CHECK(counted != layerprof::detail::is_one_of(name, gaps));
  }
  for (const auto& entry : layerprof::detail::cost::tflite_builtins) {
    for (const std::string& name : layerprof::detail::split(entry.names, " "))
      CHECK(operators.contains(name));
  }
}

TEST_CASE("each dtype of the installed LiteRT has its name and its size") {
  const auto dtypes = schema_enumeration("TensorType");
  CHECK(dtypes.size() > 20);
  for (const auto& [name, code] : dtypes) {
    const litert::ElementType type = litert::element_type(code);
    CHECK(type.name == layerprof::detail::lowercase(name));
    const std::size_t digits = name.find_first_of("123456789");
    const int unnumbered = name == "BOOL" ? 8 : 0;
    CHECK(type.bits == (digits == std::string::npos ? unnumbered : std::stoi(name.substr(digits))));
  }
}

TEST_CASE("each field has the number that the installed LiteRT's schema gives it") {
  using namespace litert::schema;
  const std::string schema = python_schema();
  // It has "def TensorAddName(builder, name):", and then "builder.Prepend...Slot(3, ...".
  const auto check = [&](const std::string& table, const char* names, auto... fields) {
    std::vector<int> numbers;
    for (const std::string& name : layerprof::detail::split(names, " ")) {
      const std::size_t at = schema.find(fmt::format("def {}Add{}(", table, name));
      numbers.push_back(std::stoi(schema.substr(schema.find("Slot(", at) + 5, 3)));
    }
    INFO(table);
    CHECK(std::vector{static_cast<int>(fields)...} == numbers);
  };
  check("Model",
        "OperatorCodes Subgraphs Buffers SignatureDefs ExternalBufferGroups ExternalBuffers",
        Model::operator_codes, Model::subgraphs, Model::buffers, Model::signature_defs,
        Model::external_buffer_groups, Model::external_buffers);
  check("SubGraph", "Tensors Inputs Outputs Operators Name", SubGraph::tensors, SubGraph::inputs,
        SubGraph::outputs, SubGraph::operators, SubGraph::name);
  check("Operator", "OpcodeIndex Inputs Outputs BuiltinOptions BuiltinOptions2",
        Operator::opcode_index, Operator::inputs, Operator::outputs, Operator::builtin_options,
        Operator::builtin_options_2);
  check("OperatorCode", "DeprecatedBuiltinCode CustomCode BuiltinCode",
        OperatorCode::deprecated_builtin_code, OperatorCode::custom_code,
        OperatorCode::builtin_code);
  check("VarHandleOptions", "Container SharedName", VarHandleOptions::container,
        VarHandleOptions::shared_name);
  check("Tensor",
        "Shape Type Buffer Name Quantization Sparsity ShapeSignature HasRank ExternalBuffer",
        Tensor::shape, Tensor::type, Tensor::buffer, Tensor::name, Tensor::quantization,
        Tensor::sparsity, Tensor::shape_signature, Tensor::has_rank, Tensor::external_buffer);
  check("Buffer", "Data Offset Size", Buffer::data, Buffer::offset, Buffer::size);
  check("ExternalBuffer", "Id Group Offset Length", ExternalBuffer::id, ExternalBuffer::group,
        ExternalBuffer::offset, ExternalBuffer::length);
  check("ExternalBufferGroup", "Name", ExternalBufferGroup::name);
  check("SignatureDef", "Inputs Outputs SignatureKey SubgraphIndex", SignatureDef::inputs,
        SignatureDef::outputs, SignatureDef::signature_key, SignatureDef::subgraph_index);
  check("TensorMap", "Name TensorIndex", TensorMap::name, TensorMap::tensor_index);
  check("QuantizationParameters", "DetailsType Details", QuantizationParameters::details_type,
        QuantizationParameters::details);
  check("BlockwiseQuantization", "Scales ZeroPoints", BlockwiseQuantization::scales,
        BlockwiseQuantization::zero_points);
  check("SparsityParameters", "DimMetadata", SparsityParameters::dim_metadata);
  check("DimensionMetadata", "ArraySegmentsType ArraySegments ArrayIndicesType ArrayIndices",
        DimensionMetadata::segments_type, DimensionMetadata::segments,
        DimensionMetadata::indices_type, DimensionMetadata::indices);
  check("Int32Vector", "Values", SparseIndexVector::values);
  CHECK(schema_enumeration("QuantizationDetails").at("BlockwiseQuantization") ==
        std::size_t{blockwise});
}

/// A model with one tensor. The last of its buffers holds the 4 bytes "data".
static std::string model_with_buffers(std::uint32_t buffers, std::uint32_t buffer_of_tensor) {
  using namespace litert::schema;
  using Offset = flatbuffers::Offset<void>;
  flatbuffers::FlatBufferBuilder builder;
  const auto table_with = [&](litert::Field field, auto child) {
    const auto start = builder.StartTable();
    builder.AddOffset(field.slot, child);
    return Offset(builder.EndTable(start));
  };
  std::vector<Offset> all(buffers - 1, table_with(Buffer::data, Offset()));
  all.push_back(table_with(Buffer::data, builder.CreateString("data")));
  auto start = builder.StartTable();
  builder.AddElement(litert::Field(Tensor::buffer).slot, buffer_of_tensor, 0U);
  const Offset tensor(builder.EndTable(start));
  const Offset subgraph = table_with(SubGraph::tensors, builder.CreateVector(&tensor, 1));
  const auto subgraphs = builder.CreateVector(&subgraph, 1);
  const auto listed = builder.CreateVector(all);
  start = builder.StartTable();
  builder.AddOffset(litert::Field(Model::subgraphs).slot, subgraphs);
  builder.AddOffset(litert::Field(Model::buffers).slot, listed);
  builder.Finish(Offset(builder.EndTable(start)), "TFL3");
  return {reinterpret_cast<const char*>(builder.GetBufferPointer()), builder.GetSize()};
}

TEST_CASE("a file may have more than the million tables that one verifier takes") {
  const litert::FileModel model = litert::read_model(model_with_buffers(1'000'001, 1'000'000));
  CHECK(model.graph().tensors.at(0).data.size == 4);
}

TEST_CASE("the refusal of a damaged file gives the cause") {
  using Catch::Matchers::ContainsSubstring;
  CHECK_THROWS_WITH(litert::read_model(model_with_buffers(2, 7)),
                    ContainsSubstring("damaged: it refers to buffer 7, and has 2."));
  const std::string whole = model_with_buffers(2, 1);
  CHECK_THROWS_WITH(litert::read_model(whole.substr(0, 8)),
                    ContainsSubstring("an offset is invalid or points outside"));
  std::string changed = whole;
  changed[whole.find("data") - 1] = 1;  // The high byte of the data's length.
  CHECK_THROWS_WITH(litert::read_model(changed), ContainsSubstring("runs past the end"));
  changed = whole;
  ++changed[0];  // The offset of the root table.
  CHECK_THROWS_WITH(litert::read_model(changed), ContainsSubstring("a table is misaligned"));
}

/// The events of loop.tflite, whose subgraphs are the two branches, the condition and the body.
static std::vector<litert::c_api::ProfiledEvent> loop_events(int rounds) {
  using Type = litert::c_api::EventType;
  std::vector<litert::c_api::ProfiledEvent> events;
  const auto add = [&](const char* tag, Type kind, std::uint64_t node, std::uint64_t us) {
    events.push_back({tag, kind, 0, us, {}, node, node, 0});
  };
  const auto within = [&](std::uint64_t subgraph, const auto& run) {
    add("Invoke", Type::general, subgraph, 7000);
    run();
    add("Invoke", Type::telemetry, subgraph, 7000);
  };
  within(0, [&] {
    add("WHILE", Type::operator_invoke, 0, 9000);
    for (int round = 0; round <= rounds; ++round) {
      within(3, [&] { add("LESS", Type::operator_invoke, 0, 1000); });
      if (round == rounds) break;
      within(4, [&] {
        add("ADD", Type::operator_invoke, 0, 0);
        add("Static Reshape (NC)", Type::delegate_profiled_operator_invoke, 0, 1000);
        add("Fully Connected (NC, F32) GEMM", Type::delegate_profiled_operator_invoke, 1, 9000);
        add("IF", Type::operator_invoke, 5, 9000);
        const bool extra = round % 3 == 0;
        within(extra ? 2 : 1, [&] {
          add(extra ? "Fully Connected (NC)" : "Negate (NC)",
              Type::delegate_profiled_operator_invoke, 0, 100'000);
        });
      });
    }
  });
  return events;
}

TEST_CASE("the rounds of a loop are counted, and their times added up on its layers") {
  const litert::FileModel model = litert::read_model(fixture("loop.tflite"));
  std::vector<litert::c_api::ProfiledEvent> events = loop_events(5);
  const litert::RunLog log = litert::LogReader::read(model, events);
  const std::vector<layerprof::Shape> inputs{{}, {2, 8}};
  const litert::SourceTrace source = litert::Tracer::trace_of(model, inputs, {&log});
  litert::PassMapper mapper(source);
  mapper.add(log);
  const std::vector<double> times = mapper.finish().passes.at(0);
  std::map<std::string, std::pair<std::int64_t, double>> found;
  for (std::size_t at = 0; at < times.size(); ++at) {
    const auto& op = source.trace.ops[at];
    if (times[at] > 0)
      found[op.name + " in " + source.trace.modules[source.trace.calls[op.call].module].path] = {
          op.repeats, times[at]};
  }
  CHECK(found == decltype(found){{"tflite::LESS in while", {6, 6}},
                                 {"tflite::FULLY_CONNECTED in while.step", {5, 50}},
                                 {"tflite::FULLY_CONNECTED in while.cond.extra", {2, 200}},
                                 {"tflite::NEG in while.cond", {3, 300}}});
  CHECK(source.trace.doubts.empty());

  events.resize(events.size() / 2);
  const litert::RunLog cut = litert::LogReader::read(model, events);
  const auto doubts = litert::Tracer::trace_of(model, inputs, {&cut}).trace.doubts;
  REQUIRE_FALSE(doubts.empty());
  CHECK(doubts.back().caveat.kind == layerprof::CaveatKind::missing_times);
}

TEST_CASE("a loop is steered by its counter and its limit, and not by what it computes") {
  const litert::FileModel model = litert::read_model(fixture("loop.tflite"));
  // Its inputs are an unused counter, the counter, x and the limit.
  CHECK(litert::Steering(model).of_op(0, 0) == std::vector<bool>{false, true, false, true});
}

TEST_CASE("layers are named from what either converter writes") {
  using Names = std::vector<std::string>;
  CHECK(litert::modules_in("net_1.0/relu/Relu6;net_1.0/bn/add;net_1.0/c1/convolution;", true) ==
        Names{"net_1_0", "c1"});
  CHECK(litert::modules_in("my.models.Net/torch.nn.modules.conv.Conv2d_conv1;", true) ==
        Names{"Net", "conv1"});
  CHECK(litert::modules_in("StatefulPartitionedCall:0", true).empty());
}

}  // namespace litert_test

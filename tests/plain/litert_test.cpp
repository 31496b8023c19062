#include <catch2/catch_test_macros.hpp>

#include <filesystem>
#include <map>
#include <sstream>
#include <string>
#include <vector>

#include <layerprof/runtime/litert/event_map.hpp>
#include <layerprof/runtime/litert/library.hpp>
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

/// The members of an enumeration in the Python schema that comes with LiteRT.
static std::map<std::string, std::size_t> schema_enumeration(const std::string& name) {
  std::filesystem::path package;
  try {
    package = litert::find_package();
  } catch (const layerprof::InputError& error) {
    if (!layerprof::detail::variable("LAYERPROF_NO_SKIPS").empty()) throw;
    SKIP(error.what());
  }
  const std::string schema =
      layerprof::detail::read_bytes(package / "schema_py_generated.py", SIZE_MAX);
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

/// The events of loop.tflite, whose subgraphs are the two branches, the condition and the body.
static std::vector<litert::RawEvent> loop_events(int rounds) {
  using Raw = litert::RawEvent;
  std::vector<Raw> events;
  const auto add = [&](const char* tag, std::int32_t kind, std::uint64_t node, std::uint64_t us) {
    events.push_back({tag, kind, 0, us, {}, node, node, 0});
  };
  const auto within = [&](std::uint64_t subgraph, const auto& run) {
    add("Invoke", Raw::of_graph, subgraph, 7000);
    run();
    add("Invoke", Raw::after_graph, subgraph, 7000);
  };
  within(0, [&] {
    add("WHILE", Raw::of_operator, 0, 9000);
    for (int round = 0; round <= rounds; ++round) {
      within(3, [&] { add("LESS", Raw::of_operator, 0, 1000); });
      if (round == rounds) break;
      within(4, [&] {
        add("ADD", Raw::of_operator, 0, 0);
        add("Static Reshape (NC)", Raw::within_delegate, 0, 1000);
        add("Fully Connected (NC, F32) GEMM", Raw::within_delegate, 1, 9000);
        add("IF", Raw::of_operator, 5, 9000);
        const bool extra = round % 3 == 0;
        within(extra ? 2 : 1, [&] {
          add(extra ? "Fully Connected (NC)" : "Negate (NC)", Raw::within_delegate, 0, 100'000);
        });
      });
    }
  });
  return events;
}

TEST_CASE("the rounds of a loop are counted, and their times added up on its layers") {
  const litert::FileModel model = litert::read_model(fixture("loop.tflite"));
  std::vector<litert::RawEvent> events = loop_events(5);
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

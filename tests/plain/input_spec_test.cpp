#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <layerprof/result/metric.hpp>
#include <layerprof/support/input_spec.hpp>
#include <layerprof/support/typed_number.hpp>

namespace layerprof {

TEST_CASE("a shape reads the same however it is typed") {
  const char* text = GENERATE("1x3x224x224", "1X3X224X224", "1,3,224,224", "(1, 3, 224, 224)",
                              "[1,3,224,224]", "1×3×224×224", " 1 x 3 x 224 x 224:FLOAT32\r\n");
  const InputSpec spec = parse_input(text);
  CHECK(spec.shape == Shape{1, 3, 224, 224});
  CHECK(spec.dtype == "float32");
}

TEST_CASE("an input may have a name, a dtype and a range") {
  const InputSpec spec = parse_input("ids=2x4:long:-3..49");
  CHECK(spec.name == "ids");
  CHECK(spec.dtype == "int64");
  CHECK(spec.range->low == -3);
  CHECK(spec.range->high == 49);
  CHECK(parse_input("scalar:float32:0.5..1.5").range->low == 0.5);
}

TEST_CASE("a malformed input gets its cause") {
  const auto [text, cause] = GENERATE(table<const char*, const char*>({
      {"", "a dimension is missing"},
      {"1x3x", "a dimension is missing"},
      {"1xbx3", "'b' is not a dimension"},
      {"1.5x3", "'1.5' is not a dimension"},
      {"-1x3", "at least 1, not -1"},
      {"1x3:flaot32", "Did you mean 'float32'?"},
      {"4:int64:9", "'9' is not a range"},
      {"4:int64:9..1", "is empty"},
      {"4:uint8:0..256", "uint8 cannot hold"},
      {"4:float32:0..nan", "cannot hold"},
      {"=4", "the name before '='"},
      {"1,024x784", "thousands"},
      {"c.npz", "numpy.save"},
      {"100000x100000x100000", "beyond the limit"},
  }));
  CHECK_THROWS_WITH(parse_input(text), Catch::Matchers::ContainsSubstring(cause));
}

TEST_CASE("a size reads the same however it is typed") {
  CHECK(parse_bytes(GENERATE("64MB", "64 MiB", "64m", "0.0625GiB", "65536 kB")) == 1 << 26U);
  CHECK_THROWS_AS(parse_bytes("64 Mbit"), InputError);
  CHECK_THROWS_AS(parse_bytes("-1"), InputError);
  CHECK_THROWS_AS(parse_bytes("64"), InputError);
}

TEST_CASE("metrics are read from a list") {
  CHECK(parse_metrics("Size, speed") == std::vector{Metric::size, Metric::speed});
  CHECK_THROWS_WITH(parse_metrics("size,sped"),
                    Catch::Matchers::ContainsSubstring("Did you mean 'speed'?"));
}

}  // namespace layerprof

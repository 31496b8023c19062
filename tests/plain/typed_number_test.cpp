#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <filesystem>
#include <string>

#include <layerprof/support/input_spec.hpp>
#include <layerprof/support/npy.hpp>
#include <layerprof/support/typed_number.hpp>
#include <layerprof/support/undo.hpp>

#include "scratch_folder.hpp"

namespace typed_number_test {

namespace lp = layerprof;
using Catch::Matchers::ContainsSubstring;
using lp::detail::TypedNumber;

TEST_CASE("a number reads the same in every place, however it is typed") {
  const std::string text =
      GENERATE("1000", "+1000", " 1000\r\n", "01000", "1_000", "1'000", "1 000", "1\u202f000",
               "1e3", "1E+3", "1000.", "1000.0", "1,000.0", ".1e4");
  CHECK(TypedNumber(text, "").real() == 1000);
  CHECK(TypedNumber(text, "").whole() == 1000);
  CHECK(lp::parse_count(text) == 1000);
  CHECK(lp::parse_count(text + "k") == 1'000'000);
  CHECK(lp::parse_bytes(text + "KiB") == 1'024'000);
  CHECK(lp::parse_share(text + "%") == 10);
  CHECK(lp::parse_input("4:int64:0.." + text).range->high == 1000);
}

TEST_CASE("what is no number is refused in every place, with its cause") {
  const auto [text, cause] = GENERATE(table<std::string, const char*>({
      {"2,5", "comma"},
      {"0,500", "comma"},
      {"1.000,5", "comma"},
      {"1,00,000", "comma"},
      {"1,500e3", "comma"},
      {"2 5", "cannot follow"},
      {"1.2.3", "cannot follow"},
      {"0x10", "decimal"},
      {"nan", "NaN"},
      {"-Inf", "infinity"},
      {"1e999", "too large"},
      {"--5", "digit"},
      {"five", "digit"},
  }));
  CHECK_THROWS_WITH(TypedNumber(text, "").real(), ContainsSubstring(cause));
  CHECK_THROWS_WITH(lp::parse_count(text), ContainsSubstring(cause));
  CHECK_THROWS_WITH(lp::parse_bytes(text + "MiB"), ContainsSubstring(cause));
  CHECK_THROWS_WITH(lp::parse_share(text + "%"), ContainsSubstring(cause));
}

TEST_CASE("one comma sets off thousands only in a whole number") {
  CHECK(lp::parse_count("1,500") == 1500);
  CHECK(TypedNumber("1,500,000", "").real() == 1'500'000);
  CHECK_THROWS_WITH(TypedNumber("1,500", "").real(), ContainsSubstring("comma"));
  CHECK_THROWS_WITH(lp::parse_count("1,500k"), ContainsSubstring("comma"));
  CHECK_THROWS_WITH(lp::parse_bytes("1,500GiB"), ContainsSubstring("comma"));
  CHECK_THROWS_WITH(lp::parse_count("12.000"), ContainsSubstring("a point does not set off"));
}

TEST_CASE("a whole number keeps its last digit, and its range") {
  CHECK(lp::parse_count("9007199254740993") == 9'007'199'254'740'993);
  CHECK_THROWS_WITH(lp::parse_count("99999999999999999999"), ContainsSubstring("too large"));
  CHECK_THROWS_WITH(lp::parse_count("2.5"), ContainsSubstring("fraction"));
  CHECK_THROWS_WITH(lp::parse_count("-1k"), ContainsSubstring("negative"));
  CHECK_THROWS_WITH(lp::parse_count("5%"), ContainsSubstring("'%' cannot follow"));
  CHECK_THROWS_WITH(lp::parse_count(" "), ContainsSubstring("empty"));
}

TEST_CASE("a shape does not take thousands for dimensions, nor the reverse") {
  CHECK_THROWS_WITH(lp::parse_shape("8,1,024"), ContainsSubstring("thousands"));
  CHECK_THROWS_WITH(lp::parse_shape("3 224 224"), ContainsSubstring("a space"));
  CHECK(lp::parse_shape("1x1_024") == lp::Shape{1, 1024});
}

TEST_CASE("a dimension may be zero") {
  CHECK(lp::parse_input("past=1x0x8").shape == lp::Shape{1, 0, 8});
  CHECK(lp::parse_input("0x10").shape == lp::Shape{0, 10});
  CHECK_THROWS_WITH(lp::parse_input("0x9e18x9e18"), ContainsSubstring("beyond the limit"));
  const std::string header = "{'descr': '<f4', 'fortran_order': False, 'shape': (1, 0, 8), }";
  const std::string start{'\x93', 'N', 'U', 'M', 'P', 'Y', 1, 0, static_cast<char>(header.size()),
                          0};
  CHECK(lp::detail::parse_npy(start + header).shape == lp::Shape{1, 0, 8});
}

TEST_CASE("an input's name may hold dots, digits, colons and slashes") {
  const std::string name = GENERATE("batch.ids", "past.0.key", "0", "serving/x:0", "a.npy");
  CHECK(lp::parse_input(name + "=1x8:int64").name == name);
}

TEST_CASE("the file that is there tells a name from a path with = in it") {
  namespace fs = std::filesystem;
  const test::ScratchFolder folder;
  lp::detail::Undo undo;
  undo.add([before = fs::current_path()] { fs::current_path(before); });
  fs::current_path(folder / ".");
  fs::create_directory("lr=0.1");
  for (const char* name : {"lr=0.1/x.npy", "n=4.npy", "y.npy", "both=y.npy"})
    folder.write(name, "");
  const auto read = [](const std::string& text) {
    const lp::InputSpec spec = lp::parse_input(text);
    return spec.name + "|" + spec.file;
  };
  CHECK(read("lr=0.1/x.npy") == "|lr=0.1/x.npy");
  CHECK(read("n=4.npy:half") == "|n=4.npy");
  CHECK(read("ids=n=4.npy") == "ids|n=4.npy");
  CHECK(read("serving/x:0=y.npy") == "serving/x:0|y.npy");
  CHECK(read("ids=absent.npy") == "ids|absent.npy");
  CHECK(read("./both=y.npy") == "|./both=y.npy");
  CHECK(read("both=./y.npy") == "both|./y.npy");
  CHECK_THROWS_WITH(read("both=y.npy"), ContainsSubstring("Put ./ before"));
}

}  // namespace typed_number_test

// A short and repeatable run of what tests/fuzz/run.sh does at length.

#include <catch2/catch_test_macros.hpp>

#include <array>
#include <random>
#include <string>

#include "fuzz/parsers.hpp"

namespace fuzz {

/// Most changes to text put one number in the place of another, which leaves it valid JSON.
static std::string mutated(std::string bytes, std::mt19937& random) {
  constexpr std::array numbers{"0", "1", "7", "-1", "99999", "9223372036854775807", "1e308"};
  const std::size_t at = random() % bytes.size();
  const std::size_t digit = bytes.find_first_of("0123456789", at);
  if (bytes.starts_with('{') && digit != std::string::npos && random() % 4 > 0) {
    return bytes.replace(digit, bytes.find_first_not_of("0123456789.e-", digit) - digit,
                         numbers.at(random() % numbers.size()));
  }
  bytes[at] = static_cast<char>(random());
  return random() % 16 == 0 ? bytes.substr(0, at) : bytes;
}

TEST_CASE("damaged input is read or refused, and nothing worse") {
  const auto fixture = [](const std::string& name) { return detail::read_bytes(name, SIZE_MAX); };
  const std::string header = "{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }";
  const std::string npy = std::string("\x93NUMPY\1\0", 8) + static_cast<char>(header.size()) +
                          '\0' + header + std::string(24, '\0');
  for (const auto& seed :
       {std::pair<std::string, std::string>{"input", "ids=(1, 128):int64:0..999"},
        {"npy", npy},
        {"size", "Add(Mul(Integer(2), Symbol('s27')), Integer(-1))"},
        {"latencies", fixture("compatibility/samples/latencies.csv")},
        {"target", fixture("compatibility/samples/target.json")},
        {"target", fixture("compatibility/samples/target_calibrated.json")},
        {"profile", fixture("compatibility/samples/profile.json")},
        {"tflite", fixture("fixtures/cnn_int8.tflite")},
        {"tflite", fixture("fixtures/loop.tflite")},
        {"tflite", fixture("fixtures/composite.tflite")}}) {
    CAPTURE(seed.first);
    const auto parse = parsers.at(seed.first);
    REQUIRE_NOTHROW(parse(seed.second));
    std::mt19937 random(1);
    int refused = 0;
    for (int trial = 0; trial < 150; ++trial)
      refused += accepts([&] { parse(mutated(seed.second, random)); }) ? 0 : 1;
    CHECK(refused > 0);
  }
}

}  // namespace fuzz

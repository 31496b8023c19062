#include <catch2/catch_test_macros.hpp>

#include <vector>

#include <layerprof/measure/thread_times.hpp>

namespace test::thread_times {

namespace measure = layerprof::detail::measure;
using Times = std::vector<double>;

TEST_CASE("other threads' operators are found by their signatures, and strangers' are left over") {
  const layerprof::detail::trace::Trace trace{.ops = {{.end = 1},
                                                      {.end = 2, .thread = 1, .signature = 7},
                                                      {.end = 3, .thread = 2, .signature = 8},
                                                      {.end = 4}}};
  const Times own{0, 4, 9, 10, 11};
  const Times all = measure::join_stamps(trace, own, {{8, {2, 8}}, {5, {0, 9}}, {7, {1, 3}}}, false)
                        .value_or(Times{});
  REQUIRE(all == Times{0, 4, 1, 3, 2, 8, 9, 10, 11});
  CHECK(measure::join_times(trace, {4, 1}, all) == Times{4, 2, 6, 1});
  CHECK(measure::start_times(all) == Times{0, 1, 2, 9});
  CHECK(measure::on_own_thread(trace, {1, 2, 3, 4}) == Times{1, 4});
  // 13 ms of operators, within 0 to 8 and 9 to 10.
  CHECK(measure::overlap_ms(all) == 13 - 9);

  CHECK_FALSE(measure::join_stamps(trace, own, {{8, {2, 8}}}, false));
}

TEST_CASE("of two operators with one signature, the first in the trace is the first to end") {
  const layerprof::detail::trace::Trace trace{
      .ops = {{.end = 1, .thread = 1, .signature = 7}, {.end = 2, .thread = 2, .signature = 7}}};
  CHECK(measure::join_stamps(trace, {10}, {{7, {0, 9}}, {7, {2, 3}}}, false) ==
        Times{2, 3, 0, 9, 10});
}

}  // namespace test::thread_times

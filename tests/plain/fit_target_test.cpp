// Fits to made-up measurements, which follow a law that the test states.

#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <memory>
#include <random>
#include <string>
#include <vector>

#include <layerprof/json.hpp>

#include "plain/made_profile.hpp"

namespace fit_target_test {

using namespace layerprof;
using Catch::Approx;
using Catch::Matchers::ContainsSubstring;

/// A square product and some softmaxes. The board needs 1 ms for 10^8 MACs, and for 10^6 elements
/// of a softmax.
static MeasuredLatency on_the_board(std::int64_t side, int softmaxes) {
  const std::int64_t macs = side * side * side;
  test::MadeProfile made({side, side});
  made.add("fc", "linear", {.macs = macs, .flops = 2 * macs, .bytes = 1}, {}, {side, side});
  for (int at = 0; at < softmaxes; ++at)
    made.add("softmax" + std::to_string(at), "softmax", {.flops = 1, .bytes = 1});
  return {fmt::format("{}+{}", side, softmaxes), std::make_shared<const Profile>(made.done()),
          static_cast<double>(macs) / 1e8 + static_cast<double>(softmaxes * side * side) / 1e6};
}

static std::vector<MeasuredLatency> boards_rows(int count) {
  std::vector<MeasuredLatency> rows;
  rows.reserve(count);
  for (int at = 0; at < count; ++at) rows.push_back(on_the_board(512 + 64 * (at % 7), at % 5 * 3));
  return rows;
}

static const FitOptions generic{.hardware = {.name = "board"}, .like = StackFit{}};

TEST_CASE("a fit finds a device's law, and predicts a model that it has not seen") {
  const TargetFit fit = fit_target(boards_rows(12), generic);
  // One factor on the MACs alone would be off by up to three times.
  for (const HeldOutRow& row : fit.rows)
    CHECK(row.predicted_ms == Approx(row.measured_ms).epsilon(0.25));
  CHECK(fit.targets.at(0).stack->median_error < 0.05);
  const MeasuredLatency other = on_the_board(1280, 20);
  const Target saved = parse_target(format_json(fit.targets.at(0)));
  CHECK(saved.name == "board@generic");
  CHECK(estimate_latency(*other.profile, saved).latency_ms == Approx(other.ms).epsilon(0.1));
}

TEST_CASE("a row's family is held out of its own prediction") {
  std::vector<MeasuredLatency> rows = boards_rows(16);
  for (std::size_t at = 0; at < 12; ++at) {
    rows[at].family = "slow";
    rows[at].ms *= 3;
  }
  const TargetFit fit = fit_target(rows, generic);
  CHECK(fit.rows[0].predicted_ms == Approx(rows[0].ms / 3).epsilon(0.2));
  CHECK(fit.targets[0].stack->range_factor > 2.5);
}

TEST_CASE("five rows scale what is known of like hardware, and leave its proportions") {
  const Target known = catalogue_target("rtx-4090@pytorch");
  std::vector<MeasuredLatency> rows = boards_rows(5);
  for (MeasuredLatency& row : rows) row.ms = 3 * estimate_latency(*row.profile, known).latency_ms;
  const Target slower = fit_target(rows, {.hardware = known}).targets.at(0);
  const Profile unlike = test::MadeProfile({64, 64, 56, 56})
                             .add("pool", "max_pool2d", {.flops = 1, .bytes = 1})
                             .done();
  const Estimate result = estimate_latency(unlike, slower);
  CHECK(result.latency_ms == Approx(3 * estimate_latency(unlike, known).latency_ms).epsilon(0.02));
  CHECK(result.layers[0].outside_calibration);
  CHECK(slower.stack->range_factor > 1.1);
}

TEST_CASE("large batches leave a GPU's overhead as it was, and unmeasured") {
  std::vector<MeasuredLatency> rows(8);
  for (int at = 0; at < 8; ++at) rows[at] = on_the_board(1024 + 128 * at, at);
  const FitOptions options{.hardware = catalogue_target("t4@pytorch")};
  for (MeasuredLatency& row : rows)
    row.ms = estimate_latency(*row.profile, options.hardware).latency_ms + 0.1;
  const auto kernel_of = [](const Target& target) {
    return *std::ranges::find(target.stack->costs, "kernel", &StackCost::name);
  };
  const StackCost fitted = kernel_of(fit_target(rows, options).targets.at(0));
  CHECK(fitted.factor == Approx(kernel_of(options.hardware).factor).epsilon(0.15));
  CHECK_FALSE(fitted.measured);
}

TEST_CASE("a range holds about nine in ten noisy rows, and one wild row does little harm") {
  std::mt19937 random(1);
  std::vector<MeasuredLatency> rows = boards_rows(70);
  for (MeasuredLatency& row : rows) row.ms *= std::exp(0.1 * std::normal_distribution()(random));
  rows.back().ms *= 1000;
  const TargetFit fit = fit_target(rows, generic);
  const auto held = std::ranges::count_if(fit.rows, [](const HeldOutRow& row) {
    return row.low_ms <= row.measured_ms && row.measured_ms <= row.high_ms;
  });
  CHECK(held == Approx(63).margin(4));
  CHECK_THAT(fit.notes.at(0), ContainsSubstring("Check its unit"));
  CHECK(fit.targets[0].stack->range_factor == Approx(std::exp(0.1645)).epsilon(0.06));
}

TEST_CASE("hardware that is left out is predicted from its data sheet") {
  std::vector<MeasuredLatency> rows;
  for (const double speed : {1, 2, 8}) {
    for (MeasuredLatency row : boards_rows(6)) {
      row.ms /= speed;
      row.hardware = layerprof::Target{
          .name = fmt::to_string(speed), .tops = speed, .bandwidth_gbs = 50 * speed};
      rows.push_back(row);
    }
  }
  const TargetFit fit = fit_target(rows, generic);
  REQUIRE(fit.targets.size() == 3);
  CHECK_FALSE(fit.shared.value().on_this_hardware);
  for (const HeldOutRow& row : fit.rows)
    CHECK(row.from_data_sheet_ms.value() == Approx(row.measured_ms).epsilon(0.25));
}

TEST_CASE("kinds of hardware with few rows share their errors for a range") {
  std::vector<MeasuredLatency> rows;
  for (const double noise : {1.0, 1.5}) {
    for (MeasuredLatency row : boards_rows(8)) {
      row.ms *= rows.size() % 2 == 0 ? noise : 1 / noise;
      row.hardware = layerprof::Target{.name = fmt::to_string(noise)};
      rows.push_back(row);
    }
  }
  const TargetFit fit = fit_target(rows, generic);
  CHECK(fit.targets.at(0).stack->range_factor > 1.5);
}

TEST_CASE("a board that is predicted badly keeps a wide range among good ones") {
  std::vector<MeasuredLatency> rows;
  for (int board = 0; board < 4; ++board) {
    for (MeasuredLatency row : boards_rows(board == 0 ? 6 : 25)) {
      if (board == 0) row.ms *= rows.size() % 2 == 0 ? 2 : 0.5;
      row.hardware = layerprof::Target{.name = fmt::to_string(board)};
      rows.push_back(row);
    }
  }
  CHECK(fit_target(rows, generic).targets.at(0).stack->range_factor > 1.8);
}

TEST_CASE("a row that ran channels-last is planned as if its profile had that layout") {
  const auto convolution = [](std::int64_t side, bool packed) {
    const std::int64_t macs = side * side * 64 * 64 * 64 * 9;
    Profile profile = test::MadeProfile({64, 64, side, side})
                          .add("conv", "conv2d", {.macs = macs, .flops = 2 * macs, .bytes = 1}, {},
                               {64, 64, 3, 3})
                          .done();
    if (packed) profile.dataflow.tensors[0].strides = {64 * side * side, 1, 64 * side, 64};
    return std::make_shared<const Profile>(profile);
  };
  const Target known = catalogue_target("rtx-3090@pytorch");
  std::vector<MeasuredLatency> rows;
  for (const std::int64_t side : {56, 64, 80, 96, 112}) {
    const double ms =
        estimate_latency(*convolution(side, true), known, {Precision::fp16}).latency_ms;
    rows.push_back({.name = fmt::to_string(side),
                    .profile = convolution(side, false),
                    .ms = ms,
                    .precision = Precision::fp16,
                    .channels_last = true});
  }
  const Target fitted = fit_target(rows, {.hardware = known}).targets.at(0);
  const auto ms_on = [&](const Target& target, bool packed) {
    return estimate_latency(*convolution(128, packed), target, {Precision::fp16}).latency_ms;
  };
  REQUIRE(ms_on(known, false) > 1.1 * ms_on(known, true));
  CHECK(ms_on(fitted, true) == Approx(ms_on(known, true)).epsilon(0.02));
}

TEST_CASE("a cost's share of a time is that time's slope") {
  namespace estimate = layerprof::detail::estimate;
  const Target gpu = catalogue_target("t4");
  const estimate::Plan plan = estimate::plan_of(on_the_board(512, 3).profile->dataflow, gpu,
                                                SoftwareStack::pytorch, Precision::fp16, true);
  const estimate::Factors factors = estimate::factors_of({});
  const estimate::Timed timed = estimate::time_plan(plan, factors);
  for (std::size_t cost = 0; cost < factors.size(); ++cost) {
    estimate::Factors raised = factors;
    raised.at(cost) *= 1.0001;
    const double slope =
        (estimate::time_plan(plan, raised).total_ms() / timed.total_ms() - 1) / 1e-4;
    CHECK(timed.shares().at(cost) == Approx(slope).margin(1e-4));
  }
}

TEST_CASE("a fit refuses bad rows, and can be cancelled") {
  CHECK_THROWS_WITH(fit_target(boards_rows(4)), ContainsSubstring("at least 5 measurements"));
  std::vector<MeasuredLatency> rows = boards_rows(5);
  CHECK_THROWS_AS(fit_target(rows, {.progress = [](const Progress& /*any*/) { return false; }}),
                  Cancelled);
  rows[0].hardware = catalogue_target("t4@pytorch");
  rows[4].hardware = catalogue_target("t4@torch-compile");
  CHECK_THROWS_WITH(fit_target(rows), ContainsSubstring("different stacks"));
  rows[1].ms = std::nan("");
  CHECK_THROWS_WITH(fit_target(rows), ContainsSubstring("the time of '576+3'"));
  rows[0].profile = nullptr;
  CHECK_THROWS_WITH(fit_target(rows), ContainsSubstring("'512+0' needs a profile"));
}

}  // namespace fit_target_test

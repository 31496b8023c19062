#pragma once

// The list of models and their measured latencies that `calibrate --from` reads.

#include <algorithm>
#include <array>
#include <cstddef>
#include <filesystem>
#include <map>
#include <regex>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <layerprof/api/fit_target.hpp>
#include <layerprof/api/latency_list.hpp>
#include <layerprof/report/latency_list/sheet.hpp>
#include <layerprof/support/read_file.hpp>
#include <layerprof/support/typed_number.hpp>

namespace layerprof {
namespace detail::report {

/// All members throw InputError.
class LatencyReader {
 public:
  LatencyList list;

  explicit LatencyReader(std::string_view text) {
    if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
    if (text.find('\0') != std::string_view::npos)
      throw InputError("it is a workbook or UTF-16 text. Save it as \"CSV UTF-8\".");
    find_header(text);
    read_header();
    std::vector<std::string> times;
    for (std::size_t at = header_ + 1; at < sheet_.size(); ++at)
      times.push_back(cell_of(sheet_[at], "latency").substr(0, longest_word));
    decimal_commas_ = has_decimal_commas(times, separator_);
    for (std::size_t at = header_ + 1; at < sheet_.size(); ++at) {
      if (std::ranges::all_of(sheet_[at], &std::string::empty)) continue;
      add_row(sheet_[at], at + 1);
    }
    if (list.rows.size() >= fewest_measurements) return;
    throw InputError(
        "it has too few measurements: {} under the header in row {}, and a fit needs {} rows.",
        list.rows.size(), header_ + 1, fewest_measurements);
  }

 private:
  static constexpr std::size_t longest_word = 80;

  /// "latency ms" for "Latency (ms)" and for "latency_ms". Windows saves a micro sign as one byte.
  static std::string words_of(const std::string& title) {
    static const std::regex micro("\xc2\xb5|\xce\xbc|\xb5");
    static const std::regex slash("/");
    static const std::regex others("[^a-z0-9]+");
    std::string words = lowercase(title.substr(0, longest_word));
    words = regex_replace(regex_replace(words, micro, "u"), slash, " per ");
    return std::string(trim(regex_replace(words, others, " ")));
  }

  /// In milliseconds, or 0 for any other word.
  static double size_of_unit(const std::string& word) {
    static constexpr auto units = std::to_array<std::pair<double, const char*>>(
        {{1, "ms msec millis millisecond milliseconds"},
         {1e3, "s sec secs second seconds"},
         {1e-3, "us usec micros microsecond microseconds"},
         {1e-6, "ns nsec nanosecond nanoseconds"}});
    for (const auto& [size, words] : units) {
      if (is_one_of(word, words)) return size;
    }
    return 0;
  }

  static double unit_in(const std::string& title) {
    double unit = 0;
    for (const std::string& word : split(words_of(title), " "))
      unit = unit > 0 ? unit : size_of_unit(word);
    return unit;
  }

  /// Of two columns with one meaning, that of the lower rank is read.
  struct Meaning {
    std::string name{};  ///< Empty for a column that is not read.
    int rank = 0;
  };

  static Meaning meaning_of(const std::string& title) {
    static const std::vector<std::pair<Meaning, std::regex>> forms{
        // Rates, times for one sample, spreads and the times of other things.
        {{},
         std::regex(
             R"(.*\b(per (?!iter|inference|pass|batch|run|step|call|ms$)\w+|fps|std|stdev|stddev|)"
             R"(dev|deviation|error|load|loading|compile|init|warmup|first|note|stamp)\b.*)")},
        {{"model"}, std::regex("(model ?)?(file ?(name|path)?|path)")},
        {{"model", 1}, std::regex("(model|network)( ?name)?")},
        {{"latency"}, std::regex(R"(.*\b(latency|inference time)\b.*)")},
        {{}, std::regex(".* per ms")},
        {{"latency", 1}, std::regex(R"(.*\b(time|duration)\b.*)")},
        {{"precision"}, std::regex("precision|dtype")},
        {{"batch"}, std::regex("batch( ?size)?")},
        {{"backward"}, std::regex("backward|training")},
        {{"layout"}, std::regex("layout|memory format")},
        {{"family"}, std::regex("family")},
        {{"target"}, std::regex("target")},
        {{"input"}, std::regex("inputs?( shapes?)?|shapes?")},
        {{"dim"}, std::regex("dims?")}};
    const std::string words = words_of(title);
    for (const auto& [meaning, form] : forms) {
      if (regex_match(words, form)) return meaning;
    }
    return {unit_in(title) > 0 ? "latency" : "", 1};
  }

  static bool is_channels_last(const std::string& layout) {
    static const std::regex last("nhwc|(torch )?channels? ?last");
    static const std::regex first("|nchw|channels? ?first|(torch )?contiguous( format)?");
    const std::string words = words_of(layout);
    if (regex_match(words, first)) return false;
    if (regex_match(words, last)) return true;
    throw InputError("the layout must be nchw or nhwc, not '{}'.", layout);
  }

  void find_header(std::string_view text) {
    for (const char separator : {',', ';', '\t'}) {
      separator_ = separator;
      sheet_ = sheet_rows(text, separator);
      for (header_ = 0; header_ < std::min<std::size_t>(sheet_.size(), 50); ++header_) {
        meanings_.resize(std::min<std::size_t>(sheet_[header_].size(), 200));
        for (std::size_t at = 0; at < meanings_.size(); ++at)
          meanings_[at] = meaning_of(sheet_[header_][at]);
        if (std::ranges::count(meanings_, "model", &Meaning::name) > 0 &&
            std::ranges::count(meanings_, "latency", &Meaning::name) > 0)
          return;
      }
    }
    throw InputError(
        "none of its first 50 rows is a header with the two columns that are needed, such as "
        "\"model\" and \"latency (ms)\". The latency is that of a whole pass, and not a rate.");
  }

  void read_header() {
    const SheetRow& titles = sheet_[header_];
    std::vector<std::string> unread;
    for (std::size_t at = 0; at < meanings_.size(); ++at) {
      const Meaning& own = meanings_[at];
      const bool outranked = std::ranges::any_of(meanings_, [&](const Meaning& other) {
        return other.name == own.name && other.rank < own.rank;
      });
      if (own.name.empty() || outranked) {
        if (!titles[at].empty()) unread.push_back(titles[at]);
      } else if (const auto [earlier, is_new] = columns_.try_emplace(own.name, at); !is_new) {
        throw InputError("row {}: both '{}' and '{}' could be the {}. Keep one of them.",
                         header_ + 1, titles[earlier->second], titles[at], own.name);
      }
    }
    if (!unread.empty()) list.notes.push_back("These columns were not read: " + join(unread) + ".");
  }

  [[nodiscard]] std::string cell_of(const SheetRow& cells, const std::string& meaning) const {
    const auto found = columns_.find(meaning);
    return found == columns_.end() || found->second >= cells.size() ? "" : cells[found->second];
  }

  [[nodiscard]] double ms_of(const std::string& cell) const {
    if (cell.empty() || cell.size() > longest_word) throw InputError("it has no latency.");
    const std::size_t digits = cell.find_last_of("0123456789") + 1;
    const std::string own_unit(digits == 0 ? "" : trim(std::string_view(cell).substr(digits)));
    const std::string number = digits == 0 ? cell : cell.substr(0, digits);
    const double value =
        parse_real(decimal_commas_ ? with_decimal_point(number) : number, "a time");
    const double unit = own_unit.empty() ? unit_in(sheet_[header_][columns_.at("latency")])
                                         : size_of_unit(words_of(own_unit));
    const auto refusal = [&](const char* cause) {
      return InputError("'{}' is not a time: {}.", cell, cause);
    };
    if (unit == 0 && own_unit.empty())
      throw refusal("it has no unit, and nor has its column. Call that \"latency (ms)\", say");
    if (unit == 0) throw refusal("its unit must be s, ms, us or ns");
    if (value <= 0) throw refusal("it must be above 0");
    return value * unit;
  }

  [[nodiscard]] LatencyRow row_of(const SheetRow& cells, std::size_t number) const {
    if (cells == SheetRow{"\""}) throw InputError("a quotation mark is not closed.");
    const std::size_t known = std::min(sheet_[header_].size(), cells.size());
    if (!std::all_of(cells.begin() + static_cast<std::ptrdiff_t>(known), cells.end(),
                     [](const std::string& cell) { return cell.empty(); }))
      throw InputError(
          "it has more cells than the header. A decimal comma needs quotation marks around its "
          "number, or semicolons between the cells.");
    const auto cell = [&](const char* meaning) { return cell_of(cells, meaning); };
    const auto items_in = [&](const char* meaning) {
      // The spaces within "1, 3, 224, 224" and "1 x 784" separate nothing.
      static const std::regex padded(R"( *([,=]) *| +(x) +)");
      std::vector<std::string> items =
          split(regex_replace(cell(meaning).substr(0, 4000), padded, "$1$2"), " ");
      std::erase(items, "");
      return items;
    };
    if (cell("model").empty()) throw InputError("it names no model.");
    LatencyRow row{.number = number,
                   .model = cell("model"),
                   .ms = ms_of(cell("latency")),
                   .family = lowercase(cell("family")),
                   .target = cell("target"),
                   .inputs = items_in("input"),
                   .dims = items_in("dim")};
    if (!cell("precision").empty()) row.precision = parse_precision(cell("precision"));
    if (!cell("batch").empty()) row.batch = parse_integer(cell("batch"), "a batch size");
    if (!cell("backward").empty()) {
      row.backward =
          parse_choice(cell("backward"), "answer", {"no", "yes", "false", "true", "0", "1"}) % 2 ==
          1;
    }
    row.channels_last = is_channels_last(cell("layout"));
    return row;
  }

  void add_row(const SheetRow& cells, std::size_t number) {
    const std::string model = cell_of(cells, "model");
    static const std::regex summary(
        "(grand |sub ?|geo ?)?(totals?|sum|average|avg|mean|median)( ms)?");
    if (regex_match(words_of(model), summary)) {
      list.notes.push_back(
          fmt::format("Row {}, '{}', sums up the others and was not read.", number, model));
      return;
    }
    try {
      list.rows.push_back(row_of(cells, number));
    } catch (const Error& error) {
      throw InputError("row {}: {}", number, error.what());
    }
  }

  std::vector<SheetRow> sheet_;
  std::size_t header_ = 0;
  std::vector<Meaning> meanings_;  ///< Of the header's cells.
  char separator_ = ',';
  bool decimal_commas_ = false;
  std::map<std::string, std::size_t> columns_;
};

}  // namespace detail::report

inline LatencyList load_latency_list(const std::filesystem::path& path) {
  return detail::parse_file(
      path, [](std::string_view text) { return detail::report::LatencyReader(text).list; },
      16U << 20U);
}

}  // namespace layerprof

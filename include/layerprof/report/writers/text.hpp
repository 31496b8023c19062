#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/report/terminal_text.hpp>

namespace layerprof::detail::report {

struct Column {
  std::string title{};
  bool numeric = true;        ///< Aligned to the right, and never shortened.
  std::size_t min_width = 0;  ///< Text may be shortened down to this.
  int spare = 0;              ///< When room is short the highest goes first; 0 always stays.
};

/// A table that fits a width: it shortens text first, then leaves spare columns out.
class TextTable {
 public:
  explicit TextTable(std::vector<Column> columns) : columns_(std::move(columns)) {
    std::vector<std::string> titles;
    titles.reserve(columns_.size());
    for (const Column& column : columns_) titles.push_back(column.title);
    add(std::move(titles));
  }

  /// Takes one cell for each column.
  void add(std::vector<std::string> cells) {
    for (std::string& cell : cells) cell = printable(cell);
    rows_.push_back(std::move(cells));
  }

  /// A paragraph under the latest row.
  void add_remark(const std::string& text) { remarks_[rows_.size() - 1].push_back(text); }

  [[nodiscard]] std::string render(std::size_t width) const {
    const std::vector<std::size_t> widths = fit(width);
    std::string text;
    for (const std::vector<std::string>& row : rows_) {
      std::string line;
      for (std::size_t i = 0; i < widths.size(); ++i) {
        if (widths[i] == 0) continue;
        // A tree's indentation survives the shortening of its names.
        const std::size_t indent =
            std::min({row[i].find_first_not_of(' '), row[i].size(), widths[i] / 2});
        const std::string cell =
            std::string(indent, ' ') + shorten(std::string(trim(row[i])), widths[i] - indent);
        const std::string padding(widths[i] - std::min(widths[i], display_width(cell)), ' ');
        line += gap + (columns_[i].numeric ? padding + cell : cell + padding);
      }
      text += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
      const auto remark = remarks_.find(static_cast<std::size_t>(&row - rows_.data()));
      if (remark == remarks_.end()) continue;
      for (const std::string& paragraph : remark->second) text += wrap(paragraph, width, 4);
    }
    return text;
  }

 private:
  static constexpr const char* gap = "  ";

  /// The width of each column, or 0 for one that is left out.
  [[nodiscard]] std::vector<std::size_t> fit(std::size_t room) const {
    std::vector<std::size_t> widths(columns_.size());
    for (const std::vector<std::string>& row : rows_) {
      for (std::size_t i = 0; i < widths.size(); ++i) {
        widths[i] = std::max(widths[i], display_width(row[i]));
      }
    }
    std::vector<std::size_t> least = widths;
    for (std::size_t i = 0; i < widths.size(); ++i) {
      if (!columns_[i].numeric) least[i] = std::min(widths[i], columns_[i].min_width);
    }
    while (total(least) > room) {
      const std::size_t dropped =
          largest([&](std::size_t i) { return least[i] == 0 ? 0 : columns_[i].spare; });
      if (least[dropped] == 0 || columns_[dropped].spare == 0) {
        least[0] = std::min(least[0], std::size_t{8});
        break;
      }
      least[dropped] = widths[dropped] = 0;
    }
    // The first column holds the names, so the others give way before it does.
    for (std::size_t i = widths.size(); i-- > 0 && total(widths) > room;) {
      widths[i] -= std::min(widths[i] - least[i], total(widths) - room);
    }
    return widths;
  }

  template <class Score>
  [[nodiscard]] std::size_t largest(const Score& score) const {
    std::size_t best = 0;
    for (std::size_t i = 1; i < columns_.size(); ++i) {
      if (score(i) >= score(best)) best = i;
    }
    return best;
  }

  static std::size_t total(const std::vector<std::size_t>& widths) {
    std::size_t sum = 0;
    for (const std::size_t width : widths) sum += width == 0 ? 0 : width + 2;
    return sum;
  }

  std::vector<Column> columns_;
  std::vector<std::vector<std::string>> rows_;
  std::map<std::size_t, std::vector<std::string>> remarks_;
};

}  // namespace layerprof::detail::report

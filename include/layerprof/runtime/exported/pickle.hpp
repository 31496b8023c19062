// The structure of a Python pickle, with nothing in it called. LibTorch's own reader refuses any
// that names a class of Python's, as that of a tensor subclass does.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <layerprof/support/error.hpp>

namespace layerprof::detail::exported {

/// Values refer to each other by their place, since a pickle may have cycles.
class Pickle {
 public:
  enum class Kind : std::uint8_t {
    other,
    integer,
    text,
    global,     ///< `text` is "module.name".
    sequence,   ///< A tuple or a list; or a dict, as keys and values in turn.
    call,       ///< `items` are the function and the tuple of its arguments.
    persistent  ///< `items` has the tuple that names a storage.
  };

  struct Value {
    Kind kind = Kind::other;
    std::int64_t integer = 0;
    std::string text{};
    std::vector<std::size_t> items{};
  };

  /// Reads protocol 2, which torch.save writes. Throws InputError or std::out_of_range.
  explicit Pickle(std::string_view bytes) : rest_(bytes) {
    for (char code = take(1)[0]; code != '.'; code = take(1)[0]) {
      if (follow_instruction(code)) continue;
      values_.push_back(read_value(code));
      stack_.push_back(values_.size() - 1);
    }
  }

  [[nodiscard]] const Value& root() const { return values_.at(stack_.at(0)); }
  [[nodiscard]] const Value& item(const Value& value, std::size_t index) const {
    return values_.at(value.items.at(index));
  }

 private:
  /// The value that an instruction makes.
  Value read_value(char code) {
    switch (code) {
      case 'K':
        return {Kind::integer, number(1)};
      case 'M':
        return {Kind::integer, number(2)};
      case 'J':
        return {Kind::integer, static_cast<std::int32_t>(number(4))};
      case '\x8a':  // Only sizes matter here, which are not negative.
        return {Kind::integer, number(number(1))};
      case 'X':
        return {.kind = Kind::text, .text = std::string(take(number(4)))};
      case 'c': {
        const std::string module = line();
        return {.kind = Kind::global, .text = module + "." + line()};
      }
      case 'G':
        take(8);
        return {};
      case 'N':
      case '\x88':
      case '\x89':
        return {};
      case ')':
      case ']':
      case '}':
        return {.kind = Kind::sequence};
      case '\x85':
      case '\x86':
      case '\x87':
        return {.kind = Kind::sequence, .items = pop(code - '\x84')};
      case 't':
        return {.kind = Kind::sequence, .items = pop_to_mark()};
      case 'R':
      case '\x81':
        return {.kind = Kind::call, .items = pop(2)};
      case 'Q':
        return {.kind = Kind::persistent, .items = pop(1)};
      default:
        throw InputError("its pickle has an unknown instruction.");
    }
  }

  /// Follows an instruction that makes no new value. False for any other.
  bool follow_instruction(char code) {
    if (code == '(') {
      marks_.push_back(stack_.size());
    } else if (code == 'a' || code == 'b' || code == 's') {
      extend(pop(code == 's' ? 2 : 1));
    } else if (code == 'e' || code == 'u') {
      extend(pop_to_mark());
    } else if (code == 'q' || code == 'r') {
      memo_[number(code == 'q' ? 1 : 4)] = stack_.at(stack_.size() - 1);
    } else if (code == 'h' || code == 'j') {
      stack_.push_back(memo_.at(number(code == 'h' ? 1 : 4)));
    } else {
      return code == '\x80' && number(1) == 2;
    }
    return true;
  }

  std::string_view take(std::size_t count) {
    if (count > rest_.size()) throw InputError("its pickle is cut short.");
    return std::exchange(rest_, rest_.substr(count)).substr(0, count);
  }

  std::string line() {
    const std::string_view text = take(rest_.find('\n'));
    take(1);
    return std::string(text);
  }

  std::int64_t number(std::size_t size) {
    const std::string_view bytes = take(size);
    std::uint64_t value = 0;
    for (auto byte = bytes.rbegin(); byte != bytes.rend(); ++byte)
      value = value << 8U | static_cast<unsigned char>(*byte);
    return static_cast<std::int64_t>(value);
  }

  void extend(const std::vector<std::size_t>& items) {
    std::vector<std::size_t>& all = values_[stack_.at(stack_.size() - 1)].items;
    all.insert(all.end(), items.begin(), items.end());
  }

  std::vector<std::size_t> pop(std::size_t count) {
    if (count > stack_.size()) throw InputError("its pickle is damaged.");
    std::vector<std::size_t> items(stack_.end() - static_cast<std::ptrdiff_t>(count), stack_.end());
    stack_.resize(stack_.size() - count);
    return items;
  }

  std::vector<std::size_t> pop_to_mark() {
    const std::size_t mark = marks_.at(marks_.size() - 1);
    marks_.pop_back();
    return pop(stack_.size() - mark);
  }

  std::string_view rest_;
  std::vector<Value> values_;
  std::vector<std::size_t> stack_;
  std::vector<std::size_t> marks_;
  std::map<std::int64_t, std::size_t> memo_;
};

}  // namespace layerprof::detail::exported

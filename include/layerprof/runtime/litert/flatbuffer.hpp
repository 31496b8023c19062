#pragma once

// Reads FlatBuffers tables, with every offset checked. Throws InputError.

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

#include <layerprof/support/error.hpp>

namespace layerprof::detail::litert {

[[noreturn]] inline void fail_damaged() {
  throw InputError("it is truncated or damaged. Copy or convert it again.");
}

/// Fields go by their place in the schema.
class Table {
 public:
  static Table root_of(std::string_view bytes) { return {bytes, Table(bytes, 0).follow(0)}; }

  template <class Number>
  [[nodiscard]] Number number(std::size_t field) const {
    const std::size_t place = place_of(field);
    return place == 0 ? Number{} : load<Number>(place);
  }

  /// The elements of a string or a vector, as bytes.
  [[nodiscard]] std::string_view bytes(std::size_t field, std::size_t element_size = 1) const {
    if (place_of(field) == 0) return {};
    const std::size_t start = follow(place_of(field));
    const std::size_t size = load<std::uint32_t>(start) * element_size;
    if (size > bytes_.size() - start - 4) fail_damaged();
    return bytes_.substr(start + 4, size);
  }

  /// At most 1,000 characters.
  [[nodiscard]] std::string text(std::size_t field) const {
    return std::string(bytes(field).substr(0, 1000));
  }

  template <class Number = std::int32_t>
  [[nodiscard]] std::vector<std::int64_t> integers(std::size_t field, std::size_t most) const {
    const std::string_view all = bytes(field, sizeof(Number));
    if (all.size() / sizeof(Number) > most) fail_damaged();
    std::vector<std::int64_t> values;
    for (std::size_t at = 0; at < all.size(); at += sizeof(Number))
      values.push_back(load<Number>(offset_of(all) + at));
    return values;
  }

  /// One that is absent has no fields.
  [[nodiscard]] Table table(std::size_t field) const {
    return {bytes_, place_of(field) == 0 ? 0 : follow(place_of(field))};
  }

  [[nodiscard]] std::vector<Table> tables(std::size_t field) const {
    const std::string_view all = bytes(field, 4);
    std::vector<Table> items;
    for (std::size_t at = 0; at < all.size(); at += 4)
      items.push_back({bytes_, follow(offset_of(all) + at)});
    return items;
  }

  /// Where in the file a field is, or 0 if it is absent.
  [[nodiscard]] std::size_t place_of(std::size_t field) const {
    if (start_ == 0) return 0;
    const std::size_t fields = start_ - static_cast<std::size_t>(load<std::int32_t>(start_));
    if (4 + 2 * field + 2 > load<std::uint16_t>(fields)) return 0;
    const std::size_t offset = load<std::uint16_t>(fields + 4 + 2 * field);
    return offset == 0 ? 0 : start_ + offset;
  }

  [[nodiscard]] std::size_t start() const { return start_; }

  /// Where in the file something is that `bytes` gave.
  [[nodiscard]] std::size_t offset_of(std::string_view part) const {
    return static_cast<std::size_t>(part.data() - bytes_.data());
  }

 private:
  Table(std::string_view bytes, std::size_t start) : bytes_(bytes), start_(start) {}

  template <class Number>
  [[nodiscard]] Number load(std::size_t at) const {
    if (at > bytes_.size() || bytes_.size() - at < sizeof(Number)) fail_damaged();
    Number value{};
    std::memcpy(&value, bytes_.data() + at, sizeof value);
    return value;
  }

  [[nodiscard]] std::size_t follow(std::size_t at) const { return at + load<std::uint32_t>(at); }

  std::string_view bytes_;
  std::size_t start_;
};

}  // namespace layerprof::detail::litert

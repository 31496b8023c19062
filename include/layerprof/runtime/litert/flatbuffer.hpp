#pragma once

// A table of a .tflite file, read with the FlatBuffers library. Throws InputError.
//
// Generated code would verify the whole file first, and needs the whole schema for that. Here the
// library's verifier checks each table and each field just before it is read.

#include <flatbuffers/flatbuffers.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include <layerprof/support/error.hpp>

namespace layerprof::detail::litert {

inline void check_intact(bool intact, std::string_view cause) {
  if (intact) return;
  throw InputError("it is truncated or damaged: {}. Copy or convert it again.", cause);
}

/// Any field that schema.hpp names, such as `schema::Tensor::shape`.
struct Field {
  template <class Name>
    requires std::is_enum_v<Name>
  Field(Name name)
      : slot(flatbuffers::FieldIndexToOffset(static_cast<flatbuffers::voffset_t>(name))) {}

  flatbuffers::voffset_t slot;
};

/// An absent field reads as 0, as empty, or as a table whose fields are all absent.
class Table {
 public:
  static Table root_of(std::string_view file) { return Table(file).table_at(0); }

  [[nodiscard]] bool has(Field field) const {
    return table_ != nullptr && table_->CheckField(field.slot);
  }

  template <class Number = std::uint32_t>
  [[nodiscard]] Number number(Field field) const {
    if (!has(field)) return 0;
    check_intact(table_->VerifyField<Number>(verifier(), field.slot, sizeof(Number)),
                 "a number is misaligned or outside the file");
    return table_->GetField<Number>(field.slot, 0);
  }

  /// The elements of a vector or a string, where they are in the file.
  [[nodiscard]] std::string_view bytes(Field field, std::size_t element_size = 1) const {
    if (!has(field)) return {};
    const std::uint8_t* start = follow(place_of(field));
    check_intact(verifier().VerifyVectorOrString(start, element_size),
                 "a list or a name is misaligned or runs past the end of the file");
    const auto* vector = reinterpret_cast<const flatbuffers::Vector<char>*>(start);
    return {vector->data(), vector->size() * element_size};
  }

  /// The first 1,000 bytes of a string.
  [[nodiscard]] std::string text(Field field) const {
    return std::string(bytes(field).substr(0, 1000));
  }

  template <class Number = std::int32_t>
  [[nodiscard]] std::vector<std::int64_t> integers(Field field, std::size_t most) const {
    const std::string_view all = bytes(field, sizeof(Number));
    check_intact(all.size() / sizeof(Number) <= most, "a list of sizes or indices is too long");
    std::vector<std::int64_t> values;
    for (std::size_t at = 0; at < all.size(); at += sizeof(Number))
      values.push_back(flatbuffers::ReadScalar<Number>(&all[at]));
    return values;
  }

  [[nodiscard]] Table table(Field field) const {
    return has(field) ? table_at(place_of(field)) : Table(file_);
  }

  [[nodiscard]] std::vector<Table> tables(Field field) const {
    const std::string_view offsets = bytes(field, sizeof(flatbuffers::uoffset_t));
    std::vector<Table> items;
    for (std::size_t at = 0; at < offsets.size(); at += sizeof(flatbuffers::uoffset_t))
      items.push_back(table_at(place_of(&offsets[at])));
    return items;
  }

  /// A place is a number of bytes from the start of the file. An absent field has the place 0.
  [[nodiscard]] std::size_t place() const { return place_of(table_); }
  [[nodiscard]] std::size_t place_of(Field field) const {
    return has(field) ? place() + table_->GetOptionalFieldOffset(field.slot) : 0;
  }
  [[nodiscard]] std::size_t place_of(const void* address) const {
    return static_cast<std::size_t>(static_cast<const char*>(address) - file_.data());
  }

 private:
  explicit Table(std::string_view file, const flatbuffers::Table* table = nullptr)
      : file_(file), table_(table) {}

  /// A new one for each check, since one verifier refuses more than a million tables. Tables lie
  /// in the first 2 GiB of a file, and it takes no more than that.
  [[nodiscard]] flatbuffers::Verifier verifier() const {
    return {reinterpret_cast<const std::uint8_t*>(file_.data()),
            std::min<std::size_t>(file_.size(), FLATBUFFERS_MAX_BUFFER_SIZE - 1)};
  }

  /// What the offset at a place points to.
  [[nodiscard]] const std::uint8_t* follow(std::size_t at) const {
    const std::size_t offset = verifier().VerifyOffset(at);
    check_intact(offset != 0, "an offset is invalid or points outside the file");
    return reinterpret_cast<const std::uint8_t*>(&file_[at + offset]);
  }

  [[nodiscard]] Table table_at(std::size_t at) const {
    const std::uint8_t* start = follow(at);
    check_intact(verifier().VerifyTableStart(start), "a table is misaligned or outside the file");
    return Table(file_, reinterpret_cast<const flatbuffers::Table*>(start));
  }

  std::string_view file_;
  const flatbuffers::Table* table_;
};

}  // namespace layerprof::detail::litert

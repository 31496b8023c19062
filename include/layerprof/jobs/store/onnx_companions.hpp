#pragma once

// The files that an .onnx file names: external weights, and a provider's compiled context. This
// walks protobuf's wire format, so that the store needs no libonnx. The numbers are those of the
// fields in onnx.proto.

#include <cstdint>
#include <set>
#include <string>
#include <string_view>

#include <layerprof/support/error.hpp>

namespace layerprof::detail::jobs {

class OnnxCompanions {
 public:
  /// Relative paths, as the file has them. Throws InputError.
  static std::set<std::string> of(std::string_view model) {
    OnnxCompanions found;
    bool has_graph = false;
    for_each_field(model, [&](std::uint64_t number, std::string_view field) {
      has_graph |= number == 7;
      if (number == 7) found.read_graph(field, 0);
      if (number == 25) found.read_function(field);
    });
    if (!has_graph) fail();
    return found.names_;
  }

 private:
  [[noreturn]] static void fail() {
    throw InputError("it is not an ONNX model, or is truncated or damaged.");
  }

  static std::uint64_t take_number(std::string_view& bytes) {
    std::uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && !bytes.empty(); shift += 7) {
      const auto byte = static_cast<unsigned char>(bytes.front());
      bytes.remove_prefix(1);
      value |= std::uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80) return value;
    }
    fail();
  }

  /// `visit` gets each field's number and bytes.
  template <class Visit>
  static void for_each_field(std::string_view bytes, const Visit& visit) {
    while (!bytes.empty()) {
      const std::uint64_t key = take_number(bytes);
      std::string_view rest = bytes;
      std::uint64_t size = (key & 7U) == 1 ? 8 : 4;
      if ((key & 7U) == 2) size = take_number(bytes);
      if ((key & 7U) == 0) {
        take_number(rest);
        size = bytes.size() - rest.size();
      }
      if (size > bytes.size()) fail();
      visit(key >> 3U, bytes.substr(0, size));
      bytes.remove_prefix(size);
    }
  }

  static std::string_view field_of(std::string_view message, std::uint64_t wanted) {
    std::string_view found;
    for_each_field(message, [&](std::uint64_t number, std::string_view field) {
      if (number == wanted) found = field;
    });
    return found;
  }

  void read_tensor(std::string_view tensor) {
    for_each_field(tensor, [&](std::uint64_t number, std::string_view entry) {
      if (number == 13 && field_of(entry, 1) == "location") names_.emplace(field_of(entry, 2));
    });
  }

  /// Its values and its indices are tensors.
  void read_sparse(std::string_view tensor) {
    read_tensor(field_of(tensor, 1));
    read_tensor(field_of(tensor, 2));
  }

  void read_attribute(std::string_view attribute, int depth) {
    for_each_field(attribute, [&](std::uint64_t number, std::string_view field) {
      if (number == 5 || number == 10) read_tensor(field);
      if (number == 6 || number == 11) read_graph(field, depth + 1);
    });
  }

  void read_function(std::string_view function) {
    for_each_field(function, [&](std::uint64_t number, std::string_view field) {
      if (number == 7) read_node(field, 0);
      if (number == 11) read_attribute(field, 0);
    });
  }

  void read_node(std::string_view node, int depth) {
    std::string_view context;
    bool embedded = true;
    for_each_field(node, [&](std::uint64_t number, std::string_view attribute) {
      if (number != 5) return;
      const std::string_view name = field_of(attribute, 1);
      if (name == "ep_cache_context") context = field_of(attribute, 4);
      if (name == "embed_mode") embedded = field_of(attribute, 3) == "\x01";
      read_attribute(attribute, depth);
    });
    if (!embedded && !context.empty()) names_.emplace(context);
  }

  void read_graph(std::string_view graph, int depth) {
    if (depth > 64) fail();
    for_each_field(graph, [&](std::uint64_t number, std::string_view field) {
      if (number == 1) read_node(field, depth);
      if (number == 5) read_tensor(field);
      if (number == 15) read_sparse(field);
    });
  }

  std::set<std::string> names_;
};

}  // namespace layerprof::detail::jobs

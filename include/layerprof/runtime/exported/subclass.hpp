// The plain tensors within a weight that is a tensor subclass, as torchao's are. An int8 weight
// has the parts "qdata", "scale" and "zero_point".
#pragma once

#include <c10/core/ScalarType.h>

#include <string>
#include <string_view>
#include <vector>

#include <layerprof/observe/tensors.hpp>
#include <layerprof/runtime/exported/pickle.hpp>
#include <layerprof/runtime/exported/values.hpp>

namespace layerprof::detail::exported {

struct Part {
  std::string name{};    ///< Dotted, where subclasses nest.
  std::string record{};  ///< Within the weight's own archive.
  graph::TensorMeta meta{};
};

class SubclassReader {
 public:
  /// Throws InputError or std::out_of_range for a pickle of another form.
  explicit SubclassReader(std::string_view bytes) : pickle_(bytes) { visit(pickle_.root(), ""); }

  std::vector<Part> parts;

 private:
  using Value = Pickle::Value;

  void visit(const Value& value, const std::string& name) {
    if (value.kind != Pickle::Kind::call) return;
    constexpr int most = 256;
    if (++visited_ > most) throw InputError("it has too many parts.");
    const std::string& function = pickle_.item(value, 0).text;
    const Value& arguments = pickle_.item(value, 1);
    if (function.starts_with("torch._utils._rebuild_tensor_v")) {
      add_part(arguments, name, function.ends_with('3'));
    } else if (function.starts_with("torch._utils._rebuild_parameter")) {
      visit(pickle_.item(arguments, 0), name);
    } else if (function == "torch._tensor._rebuild_from_type_v2") {
      const Value& attributes = pickle_.item(arguments, 3);
      for (std::size_t at = 0; at + 1 < attributes.items.size(); at += 2) {
        const std::string& key = pickle_.item(attributes, at).text;
        visit(pickle_.item(attributes, at + 1),
              name.empty() ? key : fmt::format("{}.{}", name, key));
      }
    }
  }

  /// The arguments are the storage, an offset, sizes and strides. Newer dtypes come seventh, and
  /// older ones are in the storage's class.
  void add_part(const Value& arguments, const std::string& name, bool has_dtype) {
    const Value& storage = pickle_.item(pickle_.item(arguments, 0), 0);
    graph::TensorMeta meta{
        .dtype = dtype_of((has_dtype ? pickle_.item(arguments, 6) : pickle_.item(storage, 1)).text),
        .shape = integers(pickle_.item(arguments, 2)),
        .strides = integers(pickle_.item(arguments, 3)),
        .offset = pickle_.item(arguments, 1).integer};
    check_sizes(meta);
    parts.push_back({name, "data/" + pickle_.item(storage, 2).text, std::move(meta)});
  }

  [[nodiscard]] Shape integers(const Value& tuple) const {
    Shape values(tuple.items.size());
    for (std::size_t at = 0; at < values.size(); ++at) values[at] = pickle_.item(tuple, at).integer;
    return values;
  }

  /// From "torch.CharStorage" or "torch.float8_e4m3fn".
  static c10::ScalarType dtype_of(const std::string& global) {
    for (int code = 0; code < static_cast<int>(c10::ScalarType::Undefined); ++code) {
      const auto dtype = static_cast<c10::ScalarType>(code);
      if (global == "torch." + observe::dtype_name(dtype) ||
          global == std::string("torch.") + c10::toString(dtype) + "Storage")
        return dtype;
    }
    throw InputError("it has the unknown dtype '{}'.", global);
  }

  Pickle pickle_;
  int visited_ = 0;
};

}  // namespace layerprof::detail::exported

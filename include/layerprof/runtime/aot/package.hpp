#pragma once

// What an AOTInductor package says of itself: in the C++ source that it carries, and in
// kernel_information.json. Whatever is missing from those is left empty here.

#include <caffe2/serialize/inline_container.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <layerprof/support/limits.hpp>
#include <layerprof/support/lists.hpp>
#include <layerprof/support/shape.hpp>
#include <layerprof/support/text.hpp>

namespace layerprof::detail::aot {

/// One place in the compiled code that calls a generated kernel, or a function of LibTorch.
struct CallSite {
  std::string name{};
  std::vector<std::string> nodes{};    ///< Of the source. They include some that are only near it.
  std::vector<std::string> weights{};  ///< The paths of those that it is passed.
  std::vector<Shape> input_shapes{};   ///< Of a library call, with 0 for an open size.
  bool in_control =
      false;  ///< It lies within a branch or a loop, whose nodes have names of their own.
  bool is_template = false;  ///< A generated kernel for a matrix product. Only a run shows that.
};

struct PackageInput {
  std::string dtype{};
  std::map<std::size_t, std::int64_t> fixed_sizes{};  ///< By axis.
};

struct PackageFacts {
  std::optional<std::size_t> input_count{};  ///< Of the tensors.
  std::vector<PackageInput> inputs{};
  std::map<std::string, Shape> weights{};  ///< By path: the parameters and buffers that it kept.
  bool marks_kernels = false;              ///< It was compiled with kernel profiling.
  std::vector<CallSite> sites{};           ///< In the order of the code.
};

/// The text between the first `start` and the next `end`, or "".
inline std::string_view between(std::string_view text, std::string_view start,
                                std::string_view end) {
  const std::size_t from = text.find(start);
  if (from == std::string_view::npos) return {};
  text.remove_prefix(from + start.size());
  return text.substr(0, text.find(end));
}

class PackageReader {
 public:
  static PackageFacts read(const std::filesystem::path& package) {
    PackageReader reader;
    caffe2::serialize::PyTorchStreamReader archive(package.string());
    for (const std::string& record : archive.getAllRecords()) {
      const bool is_code = record.ends_with(".cpp");
      if (!is_code && !record.ends_with("kernel_information.json")) continue;
      if (archive.getRecordSize(record) > most_text_bytes) continue;
      const auto [data, size] = archive.getRecord(record);
      reader.add({static_cast<const char*>(data.get()), size}, is_code);
    }
    return reader.finish();
  }

  /// A C++ file of the package, or else its kernel_information.json.
  void add(std::string_view text, bool is_code) {
    if (!is_code) kernels_ = text;
    facts_.marks_kernels |= marks_a_kernel(text);
    if (is_code && !facts_.input_count && contains(text, "in_spec_ = ")) read_wrapper(text);
  }

  PackageFacts finish() {
    if (!kernels_.empty()) read_sites(kernels_);
    return std::move(facts_);
  }

 private:
  /// Another setting marks only the whole pass.
  static bool marks_a_kernel(std::string_view code) {
    const std::string mark = "RecordFunctionHandle record_";
    return code.find(mark) != code.find(mark + "inductor_wrapper_call") ||
           code.find(mark) != code.rfind(mark);
  }

  static std::int64_t number(std::string_view text) {
    return parse_number<std::int64_t>(trim(text)).value_or(0);
  }

  void read_wrapper(std::string_view code) {
    // The call spec has a leaf for a constant argument too. This list has only the tensors.
    facts_.input_count = split(code, "  inputs_info_[").size() - 1;
    for (std::size_t at = 0; at < *facts_.input_count; ++at)
      read_input(between(code, "void check_input_" + std::to_string(at) + "(", "\n}"));
    read_constants(code);
    constexpr std::string_view mark = "// [Provenance debug handles] ";
    for (auto at = code.find(mark); at != std::string_view::npos; at = code.find(mark, at + 1)) {
      const std::string key(between(code.substr(at), mark, "\n"));
      const std::string_view call = between(code.substr(at), mark, mark);
      CallSite& site = sites_[key];
      site.in_control = code.substr(0, at).ends_with("     ");  // It is indented further.
      site.weights = weights_in(between(call, " " + key.substr(0, key.rfind(':')) + "(", "\n"));
    }
  }

  void read_input(std::string_view check) {
    PackageInput& input = facts_.inputs.emplace_back();
    input.dtype = between(check, "_expected_dtype = aoti_torch_dtype_", "(");
    const std::vector<std::string> parts = split(check, "unmatched dim value at ");
    for (std::size_t at = 1; at < parts.size(); ++at) {
      input.fixed_sizes[number(parts[at].substr(0, parts[at].find(',')))] =
          number(between(parts[at], "expected: ", ","));
    }
  }

  void read_constants(std::string_view code) {
    for (const std::string& part : split(code, "].name = \"")) {
      const std::string path(between(part, ".original_fqn = \"", "\""));
      const std::string_view type = between(part, "ConstantType::", ")");
      if (!is_one_of(type, "Parameter Buffer") || path.empty()) continue;
      paths_[part.substr(0, part.find('"'))] = path;
      const std::string_view sizes = between(part, ".shape = {", "}");
      facts_.weights[path] = sizes.empty() ? Shape{} : mapped(split(sizes, ","), number);
    }
  }

  [[nodiscard]] std::vector<std::string> weights_in(std::string_view arguments) const {
    std::vector<std::string> paths;
    std::string words(arguments);
    std::ranges::replace_if(
        words, [](unsigned char letter) { return std::isalnum(letter) == 0 && letter != '_'; },
        ' ');
    for (const std::string& word : split(words, " ")) {
      if (const auto found = paths_.find(word); found != paths_.end())
        paths.push_back(found->second);
    }
    return paths;
  }

  /// A key is a name, a colon, and a number that rises through the code.
  void read_sites(const std::string& text) {
    check_nesting(text);
    const nlohmann::json all = nlohmann::json::parse(text);
    std::multimap<std::int64_t, CallSite> in_order;
    for (const auto& [key, entry] : all.items()) {
      const std::size_t colon = key.rfind(':');
      CallSite site = sites_[key];
      site.name = key.substr(0, colon);
      site.nodes = entry.value("pre_grad_nodes", std::vector<std::string>());
      for (const nlohmann::json& sizes : entry.value("input_shapes", nlohmann::json::array())) {
        Shape& shape = site.input_shapes.emplace_back();
        for (const nlohmann::json& size : sizes)
          shape.push_back(size.is_number_integer() ? size.get<std::int64_t>() : 0);
      }
      in_order.emplace(number(key.substr(colon + 1)), std::move(site));
    }
    for (auto& entry : in_order) facts_.sites.push_back(std::move(entry.second));
  }

  PackageFacts facts_;
  std::string kernels_;
  std::map<std::string, std::string> paths_;  ///< Of weights, by their names in C++.
  std::map<std::string, CallSite> sites_;     ///< As far as the code shows them, by their keys.
};

}  // namespace layerprof::detail::aot

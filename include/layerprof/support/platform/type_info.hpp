#pragma once

// What the compiler tells of a class that is known only at run time.

#include <cstdlib>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <typeinfo>
#include <vector>

#include <layerprof/support/platform/features.hpp>

#ifdef LAYERPROF_HAS_DEMANGLER
#include <cxxabi.h>
#endif

namespace layerprof::detail::inline support {

/// MSVC does not mangle a type's name, but gives it as "struct torch::nn::ReLUImpl".
inline std::string without_class_key(std::string_view name) {
  for (const std::string_view key : {"class ", "struct "}) {
    if (name.starts_with(key)) name.remove_prefix(key.size());
  }
  return std::string(name);
}

inline std::string demangle(const char* name) {
#ifdef LAYERPROF_HAS_DEMANGLER
  const std::unique_ptr<char, void (*)(void*)> text(
      abi::__cxa_demangle(name, nullptr, nullptr, nullptr), std::free);
  if (text) return text.get();
#endif
  return without_class_key(name);
}

/// The direct bases of a class. Only libstdc++ shows them.
inline std::vector<const std::type_info*> bases_of([[maybe_unused]] const std::type_info& type) {
  std::vector<const std::type_info*> bases;
#ifdef LAYERPROF_HAS_LIBSTDCXX
  if (const auto* single = dynamic_cast<const abi::__si_class_type_info*>(&type))
    return {single->__base_type};
  if (const auto* multiple = dynamic_cast<const abi::__vmi_class_type_info*>(&type)) {
    for (const auto& base : std::span(+multiple->__base_info, multiple->__base_count))
      bases.push_back(base.__base_type);
  }
#endif
  return bases;
}

}  // namespace layerprof::detail::inline support

#pragma once

// What the ABI of GCC and Clang tells of a class that is known only at run time.

#include <cstdlib>
#include <memory>
#include <span>
#include <string>
#include <typeinfo>
#include <vector>

#if __has_include(<cxxabi.h>)
#include <cxxabi.h>
#endif

namespace layerprof::detail::inline support {

inline std::string demangle(const char* name) {
#if __has_include(<cxxabi.h>)
  const std::unique_ptr<char, void (*)(void*)> text(
      abi::__cxa_demangle(name, nullptr, nullptr, nullptr), std::free);
  if (text) return text.get();
#endif
  return name;
}

/// The direct bases of a class. Only libstdc++ shows them.
inline std::vector<const std::type_info*> bases_of([[maybe_unused]] const std::type_info& type) {
  std::vector<const std::type_info*> bases;
#ifdef __GLIBCXX__
  if (const auto* single = dynamic_cast<const abi::__si_class_type_info*>(&type))
    return {single->__base_type};
  if (const auto* multiple = dynamic_cast<const abi::__vmi_class_type_info*>(&type)) {
    for (const auto& base : std::span(+multiple->__base_info, multiple->__base_count))
      bases.push_back(base.__base_type);
  }
#endif
  return bases;
}

/// `dynamic_cast<T*>(&object)` for the class T that `type` describes. Without libstdc++, T must be
/// the object's own class or its first base.
template <class Base>
void* cast_to([[maybe_unused]] const std::type_info& type, Base& object) {
#ifdef __GLIBCXX__
  using Class = const abi::__class_type_info*;
  auto* cast = &abi::__dynamic_cast;  // GCC 13 crashes on a direct call.
  return cast(&object, dynamic_cast<Class>(&typeid(Base)), dynamic_cast<Class>(&type), /*hint*/ -1);
#else
  return dynamic_cast<void*>(&object);
#endif
}

}  // namespace layerprof::detail::inline support

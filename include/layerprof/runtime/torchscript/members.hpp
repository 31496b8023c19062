// Builds a TorchScript argument that is a dict, a tuple or a list from its members, which are named
// as in "data.pos", "state.0" or "batch.images.left".
#pragma once

#include <ATen/core/jit_type.h>
#include <ATen/record_function.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/api/binding/tensors.hpp>
#include <layerprof/support/error.hpp>
#include <layerprof/support/text.hpp>

namespace layerprof::detail::torchscript {

inline c10::TypePtr without_optional(const c10::TypePtr& type) {
  const auto optional = type->cast<c10::OptionalType>();
  return optional ? optional->getElementType() : type;
}

/// A tensor without dimensions may stand for a number, as an InputSpec has no other way to describe
/// one.
inline void unwrap_number(c10::IValue& value, const c10::TypePtr& declared) {
  if (!value.isTensor() || !value.toTensor().defined() || value.toTensor().dim() != 0) return;
  const c10::TypePtr type = without_optional(declared);
  const at::DisableRecordFunctionGuard unobserved;
  if (type->kind() == c10::TypeKind::IntType) value = value.toTensor().item().toLong();
  if (type->kind() == c10::TypeKind::FloatType) value = value.toTensor().item().toDouble();
  if (type->kind() == c10::TypeKind::BoolType) value = value.toTensor().item().toBool();
}

inline bool has_members(const c10::TypePtr& declared) {
  const c10::TypePtr type = without_optional(declared);
  return type->cast<c10::DictType>() || type->cast<c10::TupleType>() || type->cast<c10::ListType>();
}

/// The members under one key, named by what follows it.
struct MemberGroup {
  std::string key;
  std::vector<Keyword> members;
};

/// Groups the members by key, keeping their order, since a model may iterate over the dict. If the
/// values cannot be nested, a key with dots is taken whole.
inline std::vector<MemberGroup> by_key(const std::vector<Keyword>& members, bool nested) {
  std::vector<MemberGroup> groups;
  for (const auto& [name, value] : members) {
    const std::string key = nested ? name.substr(0, name.find('.')) : name;
    auto group = std::ranges::find(groups, key, &MemberGroup::key);
    if (group == groups.end()) group = groups.insert(group, {key, {}});
    group->members.push_back({name.substr(std::min(key.size() + 1, name.size())), value});
  }
  return groups;
}

inline c10::IValue from_members(const std::string& path, const c10::TypePtr& declared,
                                const std::vector<Keyword>& members);

inline c10::IValue dict_from(const std::string& path, const c10::DictType& type,
                             const std::vector<Keyword>& members) {
  const c10::impl::GenericDict dict(type.getKeyType(), type.getValueType());
  const bool numbered = type.getKeyType()->kind() == c10::TypeKind::IntType;
  for (const auto& [key, inner] : by_key(members, has_members(type.getValueType()))) {
    const auto number = parse_number<std::int64_t>(key);
    if (numbered ? !number : type.getKeyType()->kind() != c10::TypeKind::StringType)
      throw InputError("'{}' is no key of '{}', a {}.", key, path, type.repr_str());
    dict.insert(numbered ? c10::IValue(*number) : c10::IValue(key),
                from_members(fmt::format("{}.{}", path, key), type.getValueType(), inner));
  }
  return dict;
}

/// The items of a tuple or a list. An optional one may be left out.
inline std::vector<c10::IValue> items_from(const std::string& path,
                                           const std::vector<std::string>& keys,
                                           const std::vector<c10::TypePtr>& types,
                                           const std::vector<MemberGroup>& groups) {
  std::vector<c10::IValue> items(keys.size());
  for (const auto& [key, inner] : groups) {
    const auto place = static_cast<std::size_t>(std::ranges::find(keys, key) - keys.begin());
    if (place == keys.size()) throw InputError(unknown_word("member of '" + path + "'", key, keys));
    items[place] = from_members(fmt::format("{}.{}", path, key), types[place], inner);
  }
  for (std::size_t place = 0; place < items.size(); ++place) {
    if (items[place].isNone() && !types[place]->cast<c10::OptionalType>())
      throw InputError("the input '{}.{}' is missing.", path, keys[place]);
  }
  return items;
}

/// Throws InputError.
inline c10::IValue from_members(const std::string& path, const c10::TypePtr& declared,
                                const std::vector<Keyword>& members) {
  if (members.size() == 1 && members[0].name.empty()) {
    c10::IValue whole = members[0].value;
    unwrap_number(whole, declared);
    return whole;
  }
  const c10::TypePtr type = without_optional(declared);
  if (!has_members(type))
    throw InputError("the input '{}' is a {}, and has no members.", path, type->repr_str());
  if (const auto dict = type->cast<c10::DictType>()) return dict_from(path, *dict, members);

  const std::vector<MemberGroup> groups = by_key(members, true);
  const auto tuple = type->cast<c10::TupleType>();
  const std::vector<c10::TypePtr> types =
      tuple ? tuple->elements().vec() : std::vector(groups.size(), type->containedType(0));
  std::vector<std::string> keys(types.size());
  for (std::size_t at = 0; at < keys.size(); ++at)
    keys[at] =
        tuple && tuple->schema() ? tuple->schema()->arguments()[at].name() : std::to_string(at);
  std::vector<c10::IValue> items = items_from(path, keys, types, groups);
  if (tuple) return c10::ivalue::Tuple::createNamed(std::move(items), tuple);
  const c10::impl::GenericList list(type->containedType(0));
  for (const c10::IValue& item : items) list.push_back(item);
  return list;
}

}  // namespace layerprof::detail::torchscript

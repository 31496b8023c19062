#pragma once

// The language skips access checks in an explicit instantiation. So after
// `template struct Expose<7, &Class::secret_>;`, `pointer_to(PrivateMember<7>{})` is that member.

namespace layerprof::detail::inline support {

#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wnon-template-friend"
#endif
template <int Id>
struct PrivateMember {
  friend auto pointer_to(PrivateMember);
};
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic pop
#endif

template <int Id, auto Pointer>
struct Expose {
  friend auto pointer_to(PrivateMember<Id> /*member*/) { return Pointer; }
};

}  // namespace layerprof::detail::inline support

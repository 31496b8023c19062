#pragma once

// The part of LiteRT 2.2's C API that layerprof uses. The wheel has no headers, so it is declared
// here, after those in litert/c/ of LiteRT's source. Types lack the prefix `LiteRt`.

#include <fmt/format.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <tuple>
#include <type_traits>

#include <layerprof/support/error.hpp>
#include <layerprof/support/platform/library.hpp>

namespace layerprof::detail::litert::c_api {

struct BufferRequirements;
struct CompiledModel;
struct Environment;
struct Model;
struct OpaqueOptions;
struct Options;
struct Profiler;
struct Signature;
struct Tensor;
struct TensorBuffer;

using std::size_t;

enum class Status { ok = 0 };
enum class LockMode { read = 0, write = 1 };
enum class AnyType { integer = 2 };
enum class EnvOptionTag { auto_register_accelerators = 24, min_logger_severity = 25 };
enum class EventType {
  general = 1,
  operator_invoke = 2,
  delegate_profiled_operator_invoke = 8,
  telemetry = 32,
};

// These are passed as plain integers, or as text.
inline constexpr int cpu_accelerator = 1;
inline constexpr int silent_severity = 4;
inline constexpr int buffer_error_reporter = 2;

struct EnvOption {
  struct Any {
    AnyType type = AnyType::integer;
    std::int64_t value = 0;
  };
  EnvOptionTag tag;
  Any value;
};

struct Layout {
  unsigned rank : 7 = 0;
  unsigned has_strides : 1 = 0;
  std::array<std::int32_t, 8> sizes{};
  std::array<std::uint32_t, 8> strides{};
};

struct RankedTensorType {
  int element_type = 0;
  Layout layout{};
};

struct ProfiledEvent {
  const char* tag;
  EventType type;
  std::uint64_t start_us;
  std::uint64_t elapsed_us;
  std::array<size_t, 6> memory_usage;
  std::uint64_t node;      ///< LiteRT's event_metadata1.
  std::uint64_t subgraph;  ///< LiteRT's event_metadata2.
  int source;
};

template <class Type>
class Function;

/// A function that is looked up by its name. All but the plain call throw InputError on failure.
template <class Result, class... Parameters>
class Function<Result(Parameters...)> {
 public:
  Function(void* library, const char* name)
      : name_(name),
        address_(reinterpret_cast<Result (*)(Parameters...)>(find_function(library, name))) {
    if (address_ == nullptr) throw InputError("this LiteRT has no function {}.", name);
  }

  Result operator()(Parameters... arguments) const { return address_(arguments...); }

  void call(Parameters... arguments) const {
    const Status status = address_(arguments...);
    if (status != Status::ok) throw InputError(failure(status));
  }

  /// Returns what the function writes through its last parameter, which the caller leaves out.
  template <class... Arguments>
  [[nodiscard]] auto ask(Arguments... arguments) const {
    using Last = std::tuple_element_t<sizeof...(Arguments), std::tuple<Parameters...>>;
    std::remove_pointer_t<Last> value{};
    call(arguments..., &value);
    return value;
  }

  [[nodiscard]] std::string failure(Status status) const {
    return fmt::format("LiteRT failed in {}, with status {}.", name_, fmt::underlying(status));
  }

 private:
  const char* name_;
  Result (*address_)(Parameters...);
};

template <class Object>
using Owned = std::unique_ptr<Object, Function<void(Object*)>>;

/// The two indices are those of a signature, and of its input or output.
using GetRequirements = Function<Status(CompiledModel*, size_t, size_t, BufferRequirements**)>;

struct Functions {
  void* library;  ///< From load_library.

  Function<Status(int, const EnvOption*, Environment**)> create_environment{
      library, "LiteRtCreateEnvironment"};

  Function<Status(Environment*, const void*, size_t, Model**)> create_model{
      library, "LiteRtCreateModelFromBuffer"};
  Function<void(Model*)> destroy_model{library, "LiteRtDestroyModel"};
  Function<Status(Model*, size_t, Signature**)> get_signature{library, "LiteRtGetModelSignature"};
  Function<Status(Signature*, size_t*)> get_num_outputs{library, "LiteRtGetNumSignatureOutputs"};
  Function<Status(Signature*, size_t, Tensor**)> get_input_tensor{
      library, "LiteRtGetSignatureInputTensorByIndex"};
  Function<Status(Signature*, size_t, Tensor**)> get_output_tensor{
      library, "LiteRtGetSignatureOutputTensorByIndex"};
  Function<Status(Tensor*, RankedTensorType*)> get_ranked_type{library,
                                                               "LiteRtGetRankedTensorType"};

  Function<Status(Options**)> create_options{library, "LiteRtCreateOptions"};
  Function<void(Options*)> destroy_options{library, "LiteRtDestroyOptions"};
  Function<Status(Options*, int)> set_accelerators{library, "LiteRtSetOptionsHardwareAccelerators"};
  Function<Status(const char*, void*, void (*)(void*), OpaqueOptions**)> create_opaque_options{
      library, "LiteRtCreateOpaqueOptions"};
  Function<Status(Options*, OpaqueOptions*)> add_opaque_options{library, "LiteRtAddOpaqueOptions"};

  Function<Status(Environment*, Model*, Options*, CompiledModel**)> compile{
      library, "LiteRtCreateCompiledModel"};
  Function<void(CompiledModel*)> destroy_compiled_model{library, "LiteRtDestroyCompiledModel"};
  Function<Status(CompiledModel*, void*, bool (*)(void*))> set_cancellation_function{
      library, "LiteRtSetCompiledModelCancellationFunction"};
  Function<Status(CompiledModel*, size_t, size_t, const int*, size_t)> resize_input{
      library, "LiteRtCompiledModelResizeInputTensor"};
  Function<Status(CompiledModel*, size_t, size_t, Layout*)> get_input_layout{
      library, "LiteRtGetCompiledModelInputTensorLayout"};
  Function<Status(CompiledModel*, size_t, size_t, Layout*, bool)> get_output_layouts{
      library, "LiteRtGetCompiledModelOutputTensorLayouts"};
  GetRequirements get_input_requirements{library, "LiteRtGetCompiledModelInputBufferRequirements"};
  GetRequirements get_output_requirements{library,
                                          "LiteRtGetCompiledModelOutputBufferRequirements"};
  Function<Status(CompiledModel*, size_t, size_t, TensorBuffer**, size_t, TensorBuffer**)> run{
      library, "LiteRtRunCompiledModel"};
  Function<Status(CompiledModel*, char**)> get_error_messages{
      library, "LiteRtCompiledModelGetErrorMessages"};
  Function<Status(CompiledModel*)> clear_errors{library, "LiteRtCompiledModelClearErrors"};

  Function<Status(Environment*, const RankedTensorType*, BufferRequirements*, TensorBuffer**)>
      create_buffer{library, "LiteRtCreateManagedTensorBufferFromRequirements"};
  Function<Status(const RankedTensorType*, void*, size_t, void (*)(void*), TensorBuffer**)>
      wrap_host_memory{library, "LiteRtCreateTensorBufferFromHostMemory"};
  Function<void(TensorBuffer*)> destroy_buffer{library, "LiteRtDestroyTensorBuffer"};
  Function<Status(TensorBuffer*, size_t*)> get_buffer_size{library, "LiteRtGetTensorBufferSize"};
  Function<Status(TensorBuffer*, void**, LockMode)> lock_buffer{library, "LiteRtLockTensorBuffer"};
  Function<Status(TensorBuffer*)> unlock_buffer{library, "LiteRtUnlockTensorBuffer"};

  Function<Status(CompiledModel*, Profiler**)> get_profiler{library,
                                                            "LiteRtCompiledModelGetProfiler"};
  Function<Status(Profiler*)> reset_profiler{library, "LiteRtResetProfiler"};
  Function<Status(Profiler*)> start_profiler{library, "LiteRtStartProfiler"};
  Function<Status(Profiler*, int*)> get_num_events{library, "LiteRtGetNumProfilerEvents"};
  Function<Status(Profiler*, int, ProfiledEvent*)> get_events{library, "LiteRtGetProfilerEvents"};
};

}  // namespace layerprof::detail::litert::c_api

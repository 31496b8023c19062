#pragma once

// A model compiled by LiteRT for inputs of given shapes, on plain memory. Throws InputError.

#include <fmt/format.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <layerprof/runtime/litert/library.hpp>
#include <layerprof/runtime/litert/run_log.hpp>
#include <layerprof/runtime/litert/shapes.hpp>
#include <layerprof/support/limits.hpp>

namespace layerprof::detail::litert {

struct SessionSettings {
  int threads = 1;
  bool profiled = false;
  bool only_shapes = false;  ///< No delegate hides tensors.
};

class Session {
 public:
  /// `bytes` must outlive it. Inputs beyond those that have a shape get no buffer.
  Session(std::string_view bytes, const Graph& graph, const std::vector<Shape>& input_shapes,
          const SessionSettings& settings)
      : signature_(graph.signature),
        open_(!states_shapes(graph, input_shapes) || settings.only_shapes),
        cpu_options_(fmt::format("num_threads = {}\n{}", settings.threads,
                                 settings.only_shapes ? "kernel_mode = \"builtin\"\n" : "")),
        runtime_options_(
            fmt::format("error_reporter_mode = 2\nenable_profiling = {}\n", settings.profiled)),
        model_(api_.own("Model", api_.ask("CreateModelFromBuffer", api_.environment(), bytes.data(),
                                          bytes.size()))),
        options_(api_.own("Options", api_.ask("CreateOptions"))) {
    compile();
    bool (*const is_endless)(void*) = [](void* session) {
      auto* own = static_cast<Session*>(session);
      return ++own->operators_run_ > own->operators_allowed_;
    };
    api_.call("SetCompiledModelCancellationFunction", compiled_.get(), static_cast<void*>(this),
              is_endless);
    for (std::size_t at = 0; at < input_shapes.size(); ++at) {
      if (input_shapes[at] == graph.tensors[graph.inputs[at].tensor].shape) continue;
      if (numel(input_shapes[at]) == 0) {
        throw InputError(
            fmt::format("LiteRT cannot resize an input to {}. Give each dimension 1 or more.",
                        format_shape(input_shapes[at])));
      }
      const std::vector<int> sizes(input_shapes[at].begin(), input_shapes[at].end());
      checked("CompiledModelResizeInputTensor", signature_, at, sizes.data(), sizes.size());
    }
    void* signature = api_.ask("GetModelSignature", model_.get(), signature_);
    output_shapes_.resize(api_.ask<std::size_t>("GetNumSignatureOutputs", signature));
    update_output_shapes(true);
    inputs_ = make_buffers("Input", signature, input_shapes);
    inputs_.resize(graph.inputs.size());
    outputs_ = make_buffers("Output", signature, output_shapes_);
    if (settings.profiled) profiler_ = api_.ask("CompiledModelGetProfiler", compiled_.get());
  }
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  [[nodiscard]] const std::vector<Shape>& output_shapes() const { return output_shapes_; }

  void write_input(std::size_t place, const void* data, std::size_t size) const {
    with_memory(inputs_.at(place), size, 1, [&](void* own) { std::memcpy(own, data, size); });
  }

  void read_output(std::size_t place, void* data, std::size_t size) const {
    with_memory(outputs_.at(place), size, 0, [&](void* own) { std::memcpy(data, own, size); });
  }

  void zero_input(std::size_t place, std::size_t size) const {
    with_memory(inputs_.at(place), size, 1, [&](void* own) { std::memset(own, 0, size); });
  }

  /// Whether a run gets as far as its first operator.
  bool can_start() {
    operators_run_ = operators_allowed_;
    api_.invoke("RunCompiledModel", compiled_.get(), signature_, inputs_.size(), inputs_.data(),
                outputs_.size(), outputs_.data());
    api_.invoke("CompiledModelClearErrors", compiled_.get());
    return std::exchange(operators_run_, 0) > operators_allowed_;
  }

  void run() {
    operators_run_ = 0;
    if (profiler_ != nullptr) {
      api_.call("ResetProfiler", profiler_);
      api_.call("StartProfiler", profiler_);
    }
    checked("RunCompiledModel", signature_, inputs_.size(), inputs_.data(), outputs_.size(),
            outputs_.data());
    if (open_) update_output_shapes(false);
  }

  [[nodiscard]] Shape input_shape(std::size_t place) const {
    Layout layout;
    checked("GetCompiledModelInputTensorLayout", signature_, place, &layout);
    return shape_of(layout);
  }

  /// Of the last run of a session that is profiled.
  [[nodiscard]] RunLog log(const FileModel& model) const {
    std::vector<RawEvent> raw(api_.ask<int>("GetNumProfilerEvents", profiler_));
    if (!raw.empty())
      api_.call("GetProfilerEvents", profiler_, static_cast<int>(raw.size()), raw.data());
    return LogReader::read(model, raw);
  }

 private:
  void compile() {
    constexpr int cpu = 1;
    api_.call("SetOptionsHardwareAccelerators", options_.get(), cpu);
    void (*const keep)(void*) = [](void* /*text*/) {};
    for (const auto& [name, text] : {std::pair{"xnnpack", cpu_options_.data()},
                                     {"runtime_options_string", runtime_options_.data()}})
      api_.call("AddOpaqueOptions", options_.get(),
                api_.ask("CreateOpaqueOptions", name, text, keep));
    void* compiled = nullptr;
    if (api_.invoke("CreateCompiledModel", api_.environment(), model_.get(), options_.get(),
                    &compiled) != 0) {
      throw InputError(
          "LiteRT cannot prepare the model. It has none of TensorFlow's own (Flex) operators, and "
          "no custom ones.");
    }
    compiled_ = api_.own("CompiledModel", compiled);
  }

  /// Calls a function of the compiled model, and gives LiteRT's own words if it fails.
  template <class... Arguments>
  void checked(const char* name, Arguments... arguments) const {
    const int status = api_.invoke(name, compiled_.get(), arguments...);
    if (status == 0) return;
    if (operators_run_ > operators_allowed_) refuse_endless_pass();
    char* text = nullptr;
    api_.invoke("CompiledModelGetErrorMessages", compiled_.get(), &text);
    const std::unique_ptr<char, void (*)(void*)> owner(text, std::free);
    api_.invoke("CompiledModelClearErrors", compiled_.get());
    const std::string cause = join(split(trim(text == nullptr ? "" : text), "\n"), " ");
    throw InputError(
        fmt::format("LiteRT failed in {}, with status {}. {}", name, status, cause.substr(0, 400)));
  }

  static Shape shape_of(const Layout& layout) {
    Shape shape(layout.sizes.begin(), layout.sizes.begin() + std::min(layout.rank & 0x7fU, 8U));
    check_shape(shape);
    return shape;
  }

  void update_output_shapes(bool allocate) {
    if (output_shapes_.empty()) return;
    std::vector<Layout> layouts(output_shapes_.size());
    checked("GetCompiledModelOutputTensorLayouts", signature_, layouts.size(), layouts.data(),
            allocate);
    std::transform(layouts.begin(), layouts.end(), output_shapes_.begin(), shape_of);
  }

  /// XNNPACK writes past the end of an output that grows in a run. So an open model's get address
  /// space for the largest tensor that there can be, which takes memory only where it is written.
  void* reserve_buffer(const TensorType& type) {
    constexpr std::size_t size = std::size_t{1} << 33U;
    void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
      throw InputError("there is too little address space for its outputs.");
    void (*const release)(void*) = [](void* own) { munmap(own, size); };
    return api_.ask("CreateTensorBufferFromHostMemory", &type, memory, size, release);
  }

  std::vector<void*> make_buffers(const std::string& side, void* signature,
                                  const std::vector<Shape>& shapes) {
    std::vector<void*> buffers;
    for (std::size_t at = 0; at < shapes.size(); ++at) {
      auto type = api_.ask<TensorType>(
          "GetRankedTensorType", api_.ask("GetSignature" + side + "TensorByIndex", signature, at));
      type.layout = {static_cast<std::uint32_t>(std::min<std::size_t>(shapes[at].size(), 8))};
      for (std::size_t dim = 0; dim < type.layout.rank; ++dim)
        type.layout.sizes.at(dim) = static_cast<std::int32_t>(shapes[at][dim]);
      buffers.push_back(open_ && side == "Output"
                            ? reserve_buffer(type)
                            : api_.ask("CreateManagedTensorBufferFromRequirements",
                                       api_.environment(), &type,
                                       api_.ask("GetCompiledModel" + side + "BufferRequirements",
                                                compiled_.get(), signature_, at)));
      owned_.push_back(api_.own("TensorBuffer", buffers.back()));
    }
    return buffers;
  }

  template <class Use>
  void with_memory(void* buffer, std::size_t size, int for_writing, const Use& use) const {
    if (size == 0) return;
    if (size > api_.ask<std::size_t>("GetTensorBufferSize", buffer))
      throw InputError("LiteRT and the file disagree on the size of a tensor.");
    void* memory = nullptr;
    api_.call("LockTensorBuffer", buffer, &memory, for_writing);
    use(memory);
    api_.call("UnlockTensorBuffer", buffer);
  }

  const Library& api_ = Library::get();
  std::size_t signature_;
  bool open_;  ///< The sizes of its outputs may show only in a run.
  std::string cpu_options_;
  std::string runtime_options_;
  Library::Handle model_;
  Library::Handle options_;
  std::vector<Library::Handle> owned_;
  Library::Handle compiled_;
  std::vector<Shape> output_shapes_;
  std::vector<void*> inputs_;
  std::vector<void*> outputs_;
  void* profiler_ = nullptr;
  std::size_t operators_run_ = 0;
  std::size_t operators_allowed_ = operators_allowed();
};

}  // namespace layerprof::detail::litert

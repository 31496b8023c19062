#pragma once

// A model compiled by LiteRT for inputs of given shapes, on plain memory. Throws InputError.

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <layerprof/runtime/litert/library.hpp>
#include <layerprof/runtime/litert/model_file.hpp>
#include <layerprof/runtime/litert/run_log.hpp>
#include <layerprof/runtime/litert/shapes.hpp>
#include <layerprof/support/limits.hpp>
#include <layerprof/support/platform/memory.hpp>

namespace layerprof::detail::litert {

struct SessionSettings {
  int threads = 1;
  bool profiled = false;
  bool only_shapes = false;  ///< Runs without XNNPACK, which hides the tensors that it fuses.
};

class Session {
 public:
  /// `bytes` must outlive the session. If the graph has more inputs than `input_shapes`, the rest
  /// get no buffer, and serve only to ask for their shapes.
  Session(std::string_view bytes, const Graph& graph, const std::vector<Shape>& input_shapes,
          const SessionSettings& settings)
      : signature_(graph.signature),
        open_(!states_shapes(graph, input_shapes) || settings.only_shapes),
        cpu_options_(fmt::format("num_threads = {}\n{}", settings.threads,
                                 settings.only_shapes ? "kernel_mode = \"builtin\"\n" : "")),
        runtime_options_(fmt::format("error_reporter_mode = {}\nenable_profiling = {}\n",
                                     c_api::buffer_error_reporter, settings.profiled)),
        model_(api_.create_model.ask(api_.environment, bytes.data(), bytes.size()),
               api_.destroy_model) {
    compile();
    api_.set_cancellation_function.call(compiled_.get(), this, [](void* session) {
      auto* own = static_cast<Session*>(session);
      return ++own->operators_run_ > own->operators_allowed_;
    });
    for (std::size_t at = 0; at < input_shapes.size(); ++at) {
      if (input_shapes[at] == graph.tensors[graph.inputs[at].tensor].shape) continue;
      if (numel(input_shapes[at]) == 0) {
        throw InputError("LiteRT cannot resize an input to {}. Give each dimension 1 or more.",
                         format_shape(input_shapes[at]));
      }
      const std::vector<int> sizes(input_shapes[at].begin(), input_shapes[at].end());
      checked(api_.resize_input, signature_, at, sizes.data(), sizes.size());
    }
    c_api::Signature* signature = api_.get_signature.ask(model_.get(), signature_);
    output_shapes_.resize(api_.get_num_outputs.ask(signature));
    update_output_shapes(true);
    inputs_.resize(graph.inputs.size());
    for (std::size_t at = 0; at < input_shapes.size(); ++at) {
      const auto type = type_of(api_.get_input_tensor.ask(signature, at), input_shapes[at]);
      inputs_[at] = make_buffer(type, api_.get_input_requirements, at);
    }
    for (std::size_t at = 0; at < output_shapes_.size(); ++at) {
      const auto type = type_of(api_.get_output_tensor.ask(signature, at), output_shapes_[at]);
      outputs_.push_back(open_ ? reserve_buffer(type)
                               : make_buffer(type, api_.get_output_requirements, at));
    }
    if (settings.profiled) profiler_ = api_.get_profiler.ask(compiled_.get());
  }
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  [[nodiscard]] const std::vector<Shape>& output_shapes() const { return output_shapes_; }

  void write_input(std::size_t place, const void* data, std::size_t size) const {
    with_memory(inputs_.at(place), size, LockMode::write,
                [&](void* own) { std::memcpy(own, data, size); });
  }

  void read_output(std::size_t place, void* data, std::size_t size) const {
    with_memory(outputs_.at(place), size, LockMode::read,
                [&](void* own) { std::memcpy(data, own, size); });
  }

  void zero_input(std::size_t place, std::size_t size) const {
    with_memory(inputs_.at(place), size, LockMode::write,
                [&](void* own) { std::memset(own, 0, size); });
  }

  /// Whether a run gets as far as its first operator. The operator limit cancels it there.
  bool can_start() {
    operators_run_ = operators_allowed_;
    api_.run(compiled_.get(), signature_, inputs_.size(), inputs_.data(), outputs_.size(),
             outputs_.data());
    api_.clear_errors(compiled_.get());
    return std::exchange(operators_run_, 0) > operators_allowed_;
  }

  void run() {
    operators_run_ = 0;
    if (profiler_ != nullptr) {
      api_.reset_profiler.call(profiler_);
      api_.start_profiler.call(profiler_);
    }
    checked(api_.run, signature_, inputs_.size(), inputs_.data(), outputs_.size(), outputs_.data());
    if (open_) update_output_shapes(false);
  }

  [[nodiscard]] Shape input_shape(std::size_t place) const {
    c_api::Layout layout;
    checked(api_.get_input_layout, signature_, place, &layout);
    return shape_of(layout);
  }

  /// The profiler's record of the last run. It needs `SessionSettings::profiled`.
  [[nodiscard]] RunLog log(const FileModel& model) const {
    const int count = api_.get_num_events.ask(profiler_);
    std::vector<c_api::ProfiledEvent> events(count);
    if (count > 0) api_.get_events.call(profiler_, count, events.data());
    return LogReader::read(model, events);
  }

 private:
  using LockMode = c_api::LockMode;
  using Buffer = c_api::TensorBuffer;

  void compile() {
    api_.set_accelerators.call(options_.get(), c_api::cpu_accelerator);
    const auto keep = [](void* /*text*/) {};
    for (const auto& [name, text] : {std::pair{"xnnpack", cpu_options_.data()},
                                     {"runtime_options_string", runtime_options_.data()}})
      api_.add_opaque_options.call(options_.get(),
                                   api_.create_opaque_options.ask(name, text, keep));
    c_api::CompiledModel* compiled = nullptr;
    if (api_.compile(api_.environment, model_.get(), options_.get(), &compiled) !=
        c_api::Status::ok) {
      throw InputError(
          "LiteRT cannot prepare the model. It has none of TensorFlow's own (Flex) operators, and "
          "no custom ones.");
    }
    compiled_.reset(compiled);
  }

  /// Calls a function of the compiled model, and gives LiteRT's own message if it fails.
  template <class Function, class... Arguments>
  void checked(const Function& function, Arguments... arguments) const {
    const c_api::Status status = function(compiled_.get(), arguments...);
    if (status == c_api::Status::ok) return;
    if (operators_run_ > operators_allowed_) refuse_endless_pass();
    char* text = nullptr;
    api_.get_error_messages(compiled_.get(), &text);
    const std::unique_ptr<char, void (*)(void*)> owner(text, std::free);
    api_.clear_errors(compiled_.get());
    const std::string cause = join(split(trim(text == nullptr ? "" : text), "\n"), " ");
    throw InputError(function.failure(status) + " " + cause.substr(0, 400));
  }

  static Shape shape_of(const c_api::Layout& layout) {
    Shape shape(layout.sizes.begin(),
                layout.sizes.begin() + std::min<std::size_t>(layout.rank, layout.sizes.size()));
    check_shape(shape);
    return shape;
  }

  void update_output_shapes(bool allocate) {
    if (output_shapes_.empty()) return;
    std::vector<c_api::Layout> layouts(output_shapes_.size());
    checked(api_.get_output_layouts, signature_, layouts.size(), layouts.data(), allocate);
    std::transform(layouts.begin(), layouts.end(), output_shapes_.begin(), shape_of);
  }

  /// A buffer for an output that may grow in a run, where XNNPACK would write past the end of an
  /// ordinary one. It is 8 GiB of address space, which takes memory only where it is written.
  Buffer* reserve_buffer(const c_api::RankedTensorType& type) {
    constexpr std::size_t size = std::size_t{1} << 33U;
    void* memory = reserved_.emplace_back(reserved_pages(size)).get();
    if (memory == nullptr) throw InputError("there is too little address space for its outputs.");
    const auto keep = [](void* /*memory*/) {};
    return keep_buffer(api_.wrap_host_memory.ask(&type, memory, size, keep));
  }

  Buffer* make_buffer(const c_api::RankedTensorType& type, const c_api::GetRequirements& get,
                      std::size_t place) {
    c_api::BufferRequirements* requirements = get.ask(compiled_.get(), signature_, place);
    return keep_buffer(api_.create_buffer.ask(api_.environment, &type, requirements));
  }

  Buffer* keep_buffer(Buffer* buffer) {
    return buffers_.emplace_back(buffer, api_.destroy_buffer).get();
  }

  /// A tensor's dtype, with another shape.
  c_api::RankedTensorType type_of(c_api::Tensor* tensor, const Shape& shape) const {
    c_api::RankedTensorType type{api_.get_ranked_type.ask(tensor).element_type};
    const std::size_t rank = std::min(shape.size(), type.layout.sizes.size());
    type.layout.rank = rank & 0x7fU;
    for (std::size_t dim = 0; dim < rank; ++dim)
      type.layout.sizes.at(dim) = static_cast<std::int32_t>(shape[dim]);
    return type;
  }

  template <class Use>
  void with_memory(Buffer* buffer, std::size_t size, LockMode mode, const Use& use) const {
    if (size == 0) return;
    if (size > api_.get_buffer_size.ask(buffer))
      throw InputError("LiteRT and the file disagree on the size of a tensor.");
    void* memory = nullptr;
    api_.lock_buffer.call(buffer, &memory, mode);
    use(memory);
    api_.unlock_buffer.call(buffer);
  }

  const Library& api_ = Library::get();
  std::size_t signature_;
  bool open_;  ///< The sizes of its outputs may show only in a run.
  std::string cpu_options_;
  std::string runtime_options_;
  c_api::Owned<c_api::Model> model_;
  c_api::Owned<c_api::Options> options_{api_.create_options.ask(), api_.destroy_options};
  std::vector<std::shared_ptr<void>> reserved_;  ///< It must outlive the buffers.
  std::vector<c_api::Owned<Buffer>> buffers_;
  c_api::Owned<c_api::CompiledModel> compiled_{nullptr, api_.destroy_compiled_model};
  std::vector<Shape> output_shapes_;
  std::vector<Buffer*> inputs_;
  std::vector<Buffer*> outputs_;
  c_api::Profiler* profiler_ = nullptr;
  std::size_t operators_run_ = 0;
  std::size_t operators_allowed_ = operators_allowed();
};

/// The session of a model's chosen signature. LiteRT refuses an output whose size only its kernel
/// knows, such as a list that a loop appends to, so such outputs are left out.
class Runner {
 public:
  Runner(const ModelFile& file, const std::vector<Shape>& inputs, const SessionSettings& settings)
      : graph_(file.model().graph()) {
    session_.emplace(file.runnable(), graph_, inputs, settings);
    const Graph fewer = without_loose_outputs(graph_);
    if (fewer.outputs.size() == graph_.outputs.size() || session_->can_start()) return;
    graph_ = fewer;
    patched_ = with_only(file.runnable(), graph_);
    session_.emplace(patched_, graph_, inputs, settings);
  }

  [[nodiscard]] Session& session() { return *session_; }

  /// The position of a model's output among the session's, or none if it was left out.
  [[nodiscard]] Index place_of(const Terminal& output) const {
    const auto found = std::ranges::find(graph_.outputs, output.tensor, &Terminal::tensor);
    return found == graph_.outputs.end() ? none : found - graph_.outputs.begin();
  }

 private:
  Graph graph_;
  std::string patched_;
  std::optional<Session> session_;
};

}  // namespace layerprof::detail::litert

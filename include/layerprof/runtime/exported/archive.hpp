#pragma once

// The zip file that torch.export.save writes.

#include <caffe2/serialize/in_memory_adapter.h>
#include <caffe2/serialize/inline_container.h>
#include <torch/csrc/jit/serialization/pickle.h>

#include <exception>
#include <filesystem>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include <layerprof/runtime/exported/graph_reader.hpp>
#include <layerprof/runtime/model_file.hpp>

namespace layerprof::detail::exported {

/// Counting must stay quick, however large the inputs were.
inline constexpr std::size_t max_example_bytes = std::size_t{16} << 20U;

class Archive {
 public:
  explicit Archive(std::filesystem::path path) : path_(std::move(path)), zip_(path_.string()) {}

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  /// Reads no weights but those that are tensor subclasses.
  graph::Graph read_graph() {
    return guarded([&] {
      std::vector<std::string> models;
      for (const std::string& record : zip_.getAllRecords()) {
        if (record.starts_with("models/") && record.ends_with(".json"))
          models.push_back(record.substr(7, record.size() - 12));
      }
      if (models.size() != 1)
        throw InputError("it holds several models ({}). Save each on its own.", join(models));
      model_ = models.front();
      const std::string weights = "data/weights/" + model_ + "_weights_config.json";
      if (!zip_.hasRecord(weights)) throw InputError(runtime::old_export_advice());
      return GraphReader::read(
          read_json("models/" + model_ + ".json"), read_json(weights),
          read_json("data/constants/" + model_ + "_constants_config.json"),
          {[this](const std::string& record) { return zip_.getRecordSize(record) == 0; },
           [this](const std::string& record) { return read_parts(record); }});
    });
  }

  /// One tensor for each of the graph's stored ones, undefined for a subclass, which has its parts.
  /// Tied weights are one tensor.
  Tensors read_weights(const graph::Graph& graph) {
    return guarded([&] {
      std::unordered_map<std::string, c10::Storage> storages;
      std::optional<InnerArchive> subclass;
      Tensors first_of(graph.tree.weights.size());
      Tensors tensors;
      for (const graph::StoredTensor& stored : graph.stored) {
        if (stored.pickled) {
          if (stored.values != none) subclass.emplace(zip_, stored.record);
          tensors.emplace_back();
          continue;
        }
        c10::Storage& storage = storages[stored.record + stored.part_record];
        if (!storage) {
          auto [data, size] = stored.whole == none ? zip_.getRecord(stored.record)
                                                   : subclass->zip.getRecord(stored.part_record);
          storage = c10::Storage(c10::Storage::use_byte_size_t(), size, std::move(data));
        }
        at::Tensor& first = first_of[stored.weight];
        const at::Tensor view = view_of(storage, stored);
        if (!first.defined()) first = view;
        const bool same = first.is_alias_of(view) && first.sizes() == stored.meta.shape &&
                          first.strides() == stored.meta.strides;
        tensors.push_back(same ? first : view);
      }
      return tensors;
    });
  }

  /// The tensors that the model was exported with, or none where they cannot be read.
  Tensors read_example_inputs() {
    const std::string record = "data/sample_inputs/" + model_ + ".pt";
    try {
      if (!zip_.hasRecord(record) || zip_.getRecordSize(record) > max_example_bytes) return {};
      const auto [data, size] = zip_.getRecord(record);
      const char* bytes = static_cast<const char*>(data.get());
      // The exporter marks dynamic sizes in Python attributes, which LibTorch warns of dropping.
      observe::WarningsSilenced quiet;
      return tensors_in(torch::jit::pickle_load(std::vector<char>(bytes, bytes + size)));
    } catch (const std::exception&) {
      return {};  // They hold a class of Python's. Random inputs serve in their place.
    }
  }

 private:
  /// torch.save's own archive, as one record of this one.
  struct InnerArchive {
    InnerArchive(caffe2::serialize::PyTorchStreamReader& outer, const std::string& record)
        : bytes(outer.getRecord(record)),
          zip(std::make_shared<caffe2::serialize::MemoryReadAdapter>(std::get<0>(bytes).get(),
                                                                     std::get<1>(bytes))) {}

    std::tuple<at::DataPtr, std::size_t> bytes;
    caffe2::serialize::PyTorchStreamReader zip;
  };

  std::vector<Part> read_parts(const std::string& record) {
    try {
      const auto [data, size] = InnerArchive(zip_, record).zip.getRecord("data.pkl");
      return SubclassReader(std::string_view(static_cast<const char*>(data.get()), size)).parts;
    } catch (const std::exception&) {
      return {};  // It is counted by its outer shape, with a caveat.
    }
  }

  template <class Read>
  auto guarded(const Read& read) -> decltype(read()) {
    try {
      return read();
    } catch (const InputError& error) {
      runtime::fail_to_load(path_, error.what());
    } catch (const std::bad_alloc&) {
      runtime::fail_to_load(path_, "it does not fit in memory.");
    } catch (const std::exception& error) {
      runtime::fail_to_load(path_, "the file is damaged: " + observe::cause_of(error));
    }
  }

  Json read_json(const std::string& record) {
    if (zip_.getRecordSize(record) > most_text_bytes)
      throw InputError("its '{}' is larger than {}.", record, format_bytes(most_text_bytes));
    const auto [data, size] = zip_.getRecord(record);
    const char* text = static_cast<const char*>(data.get());
    check_nesting({text, size});
    return Json::parse(text, text + size);
  }

  static at::Tensor view_of(const c10::Storage& storage, const graph::StoredTensor& stored) {
    const graph::TensorMeta& meta = stored.meta;
    if (numel(meta.shape) == 0) return at::empty(meta.shape, meta.dtype);
    const std::size_t needed =
        at::detail::computeStorageNbytes(meta.shape, meta.strides, c10::elementSize(meta.dtype),
                                         static_cast<std::size_t>(meta.offset));
    if (needed > storage.nbytes()) throw InputError("its weight '{}' is cut short.", stored.path);
    return at::empty({0}, meta.dtype).set_(storage, meta.offset, meta.shape, meta.strides);
  }

  std::filesystem::path path_;
  caffe2::serialize::PyTorchStreamReader zip_;
  std::string model_;
};

}  // namespace layerprof::detail::exported

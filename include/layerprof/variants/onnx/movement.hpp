#pragma once

// Lowerings of views, copies, indexing and factories. Most need only the shape that came out.

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include <layerprof/variants/onnx/call.hpp>

namespace layerprof::detail::onnx_export {

inline Name expanded(const Call& c, const Name& value) {
  return c.op("Expand", {value, c.b.sizes(c.out().shape)});
}

inline Name permuted(const Call& c) {
  const Observed& x = c.in();
  Shape order = axes_from(0, x.rank());
  if (x.rank() < 2) return c.x();
  if (c.name == "permute") {
    order = mapped(c.integers("dims"), [&](std::int64_t dim) { return x.axis(dim); });
  } else if (c.name == "numpy_T") {
    std::reverse(order.begin(), order.end());
  } else if (c.name == "movedim") {
    if (c.integers(1).size() != 1) throw Unsupported{"of several dimensions"};
    order.erase(order.begin() + x.axis(c.integers(1)[0]));
    order.insert(order.begin() + x.axis(c.integers(2)[0]), x.axis(c.integers(1)[0]));
  } else {
    std::swap(order[x.axis(c.integer(1, -2))], order[x.axis(c.integer(2, -1))]);
  }
  return c.b.transpose(c.x(), order);
}

inline Name sliced(const Call& c) {
  const std::int64_t dim = c.in().axis(c.integer("dim"));
  if (c.name == "slice")
    return c.b.slice(c.x(), dim, c.size("start"), c.size("end", INT64_MAX), c.integer("step", 1));
  Size start = c.size("start");
  if (start.value < 0)
    start = {start.value + c.in().size(dim).value, start.per_batch + c.in().size(dim).per_batch};
  return c.b.slice(
      c.x(), dim, start,
      {start.value + c.size("length").value, start.per_batch + c.size("length").per_batch});
}

inline Names split_up(const Call& c) {
  const std::int64_t dim = c.in().axis(c.integer("dim"));
  const std::vector<graph::Operand>& parts = c.source.results[0].items;
  if (c.name == "unbind") {
    return mapped(axes_from(0, std::ssize(parts)), [&](std::int64_t place) {
      return c.op("Gather", {c.x(), c.b.scalar(place, at::kLong)}, {{"axis", dim}});
    });
  }
  const auto size_of = [&](const auto& part) { return c.values.observed(part.slot).size(dim); };
  return c.b.node_with(parts.size(), "Split", {c.x(), c.b.sizes(mapped(parts, size_of))},
                       {{"axis", dim}});
}

inline Name joined(const Call& c) {
  const std::int64_t dim = c.out().axis(c.integer("dim"));
  Names parts;
  for (const graph::Operand& item : c.operand(0).items) {
    if (c.name == "stack") {
      parts.push_back(c.op("Unsqueeze", {c.as(item, c.out().dtype), c.b.integers({dim})}));
    } else if (c.values.observed(item.slot).rank() == c.out().rank()) {  // Not an empty vector.
      parts.push_back(c.as(item, c.out().dtype));
    }
  }
  return c.op("Concat", parts, {{"axis", dim}});
}

inline Name rolled(const Call& c) {
  const Shape dims = c.integers("dims");
  if (dims.empty()) throw Unsupported{"without dimensions"};
  Name x = c.x();
  for (std::size_t at = 0; at < dims.size(); ++at) {
    const std::int64_t size = c.in().fixed_size(dims[at]);
    const std::int64_t cut = (size - c.integers("shifts")[at] % size) % size;
    if (cut != 0)
      x = c.op("Concat", {c.b.slice(x, dims[at], {cut}, {size}), c.b.slice(x, dims[at], {}, {cut})},
               {{"axis", dims[at]}});
  }
  return x;
}

/// PyTorch lists the last dimension's two ends first, and ONNX all starts before all ends.
inline Name padded(const Call& c) {
  const std::int64_t rank = c.in().rank();
  const Shape given = c.integers(1);
  Shape pads(2 * rank);
  for (std::int64_t at = 0; at < std::ssize(given); ++at)
    pads[at % 2 * rank + rank - 1 - at / 2] = given[at];
  if (pads == Shape(pads.size())) return c.x();
  const std::string mode = c.name + c.text("mode");
  if (contains(mode, "circular")) throw Unsupported{"that is circular"};
  if (contains(mode, "refl") || contains(mode, "repl"))
    return c.op("Pad", {c.x(), c.b.integers(pads)},
                {{"mode", contains(mode, "refl") ? "reflect" : "edge"}});
  return c.op("Pad", {c.x(), c.b.integers(pads), c.number(c.real("value"))});
}

/// Integer indices on adjacent dimensions become one index into those, flattened.
inline Name indexed(const Call& c) {
  const std::vector<graph::Operand>& indices = c.operand(1).items;
  const auto first = std::find_if(indices.begin(), indices.end(),
                                  [](const graph::Operand& index) { return index.slot != none; }) -
                     indices.begin();
  std::vector<Size> shape = c.in().shape;
  Name flat;
  std::int64_t merged = first;
  for (std::int64_t dim = first; dim < std::ssize(indices); ++dim) {
    if (indices[dim].slot == none) continue;
    if (dim != merged++ || c.values.observed(indices[dim].slot).dtype == at::kBool)
      throw Unsupported{"by a mask, or on dimensions that lie apart"};
    const Name size = c.b.reshape(c.b.sizes({shape[dim]}), {});
    const Name index = c.op("Mod", {c.as(indices[dim], at::kLong), size});
    flat = flat.empty() ? index : c.op("Add", {c.op("Mul", {flat, size}), index});
  }
  shape.erase(shape.begin() + first + 1, shape.begin() + merged);
  shape[first] = {-1};
  return c.op("Gather",
              {merged == first + 1 ? c.x() : c.op("Reshape", {c.x(), c.b.sizes(shape)}), flat},
              {{"axis", first}});
}

inline Name filled(const Call& c) {
  for (const char* value : {"fill_value", "value", "s"}) {
    if (c.has(value)) return expanded(c, c.like_out(value));
  }
  return expanded(c, c.number(contains(c.name, "ones") ? 1 : 0));
}

inline Name repeated(const Call& c) {
  std::vector<Size> shape = c.in().shape;
  shape.insert(shape.begin(), c.out().rank() - c.in().rank(), {1});
  return c.op("Tile", {c.b.reshape(c.x(), shape),
                       c.op("Div", {c.b.sizes(c.out().shape), c.b.sizes(shape)})});
}

inline Name interleaved(const Call& c) {
  if (c.is_tensor("repeats")) throw Unsupported{"by a tensor"};
  const std::int64_t dim = c.has("dim") ? c.in().axis(c.integer("dim")) + 1 : c.in().rank();
  std::vector<Size> shape = c.in().shape;
  shape.insert(shape.begin() + dim, c.size("repeats"));
  return c.b.reshape(
      c.op("Expand", {c.op("Unsqueeze", {c.x(), c.b.integers({dim})}), c.b.sizes(shape)}),
      c.out().shape);
}

inline std::vector<Rule> movement_rules() {
  return {
      {"contiguous clone detach alias to _to_copy type_as lift_fresh lift_fresh_copy resolve_conj",
       [](const Call& c) { return c.like_out(0); }},
      {"dropout feature_dropout alpha_dropout feature_alpha_dropout",
       [](const Call& c) {
         if (c.flag("train") && c.real("p") > 0) throw Unsupported{"in training"};
         return c.x();
       }},
      {"view view_as _unsafe_view reshape reshape_as flatten unflatten squeeze unsqueeze ravel",
       [](const Call& c) {
         if (c.in().dtype != c.out().dtype) throw Unsupported{"as another dtype"};
         return c.b.reshape(c.x(), c.out().shape);
       }},
      {"t transpose swapaxes permute movedim numpy_T mT", permuted},
      {"expand expand_as broadcast_to", [](const Call& c) { return expanded(c, c.x()); }},
      {"copy", [](const Call& c) { return expanded(c, c.like_out(1)); }},
      {"slice narrow", sliced},
      {"select",
       [](const Call& c) {
         return c.op("Gather", {c.x(), c.as("index", at::kLong)}, {{"axis", c.integer("dim")}});
       }},
      {"split split_with_sizes chunk unsafe_chunk unsafe_split tensor_split unbind", split_up},
      {"cat concat concatenate stack", joined},
      {"roll", rolled},
      {"flip",
       [](const Call& c) {
         Name x = c.x();
         for (const std::int64_t dim : c.integers("dims"))
           x = c.b.slice(x, dim, {-1}, {INT64_MIN}, -1);
         return x;
       }},
      {"pad constant_pad_nd reflection_pad1d reflection_pad2d replication_pad1d replication_pad2d",
       padded},
      {"repeat tile", repeated},
      {"repeat_interleave", interleaved},
      {"tril triu",
       [](const Call& c) {
         return c.op("Trilu", {c.x(), c.as("diagonal", at::kLong)}, {{"upper", c.name == "triu"}});
       }},
      {"pixel_shuffle",
       [](const Call& c) {
         return c.op("DepthToSpace", {c.x()}, {{"blocksize", c.integer(1)}, {"mode", "CRD"}});
       }},
      {"embedding", [](const Call& c) { return c.op("Gather", {c.x(0), c.x(1)}); }},
      {"index_select",
       [](const Call& c) {
         return c.b.reshape(c.op("Gather", {c.x(), c.x("index")}, {{"axis", c.integer("dim")}}),
                            c.out().shape);
       }},
      {"gather",
       [](const Call& c) {
         return c.op("GatherElements", {c.x(), c.x("index")}, {{"axis", c.integer("dim")}});
       }},
      {"index", indexed},
      {"zeros zeros_like new_zeros zero ones ones_like new_ones full full_like new_full fill empty "
       "empty_like new_empty scalar_tensor",
       filled},
      {"arange",
       [](const Call& c) {
         return c.op("Range",
                     {c.has("start") ? c.like_out("start") : c.number(0), c.like_out("end"),
                      c.has("step") ? c.like_out("step") : c.number(1)});
       }},
  };
}

}  // namespace layerprof::detail::onnx_export

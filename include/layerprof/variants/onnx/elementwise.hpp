#pragma once

// Lowerings of arithmetic, activations and reductions.

#include <cmath>
#include <initializer_list>
#include <numbers>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/variants/onnx/call.hpp>

namespace layerprof::detail::onnx_export {

/// The dtype that two operands are compared in.
inline c10::ScalarType common_dtype(const Call& c) {
  const auto stand_in = [&](int place) {
    if (!c.is_tensor(place))
      return at::native::wrapped_scalar_tensor(c.operand(place).constant.toScalar());
    return at::empty(Shape(c.in(place).rank() > 0 ? 1 : 0, 1), c.in(place).dtype);
  };
  return at::result_type(stand_in(0), stand_in(1));
}

inline Name add_or_subtract(const Call& c) {
  if (c.out().dtype == at::kBool) return c.op("Or", {c.like_out(0), c.like_out(1)});
  const int first = c.name == "rsub" ? 1 : 0;
  Name other = c.like_out(1 - first);
  if (c.real("alpha", 1) != 1) other = c.op("Mul", {other, c.like_out("alpha")});
  return c.op(c.name == "add" ? "Add" : "Sub", {c.like_out(first), other});
}

inline Name divide(const Call& c) {
  const std::string rounding = c.name == "floor_divide" ? "floor" : c.text("rounding_mode");
  if (rounding.empty()) return c.op("Div", {c.like_out(0), c.like_out(1)});
  const Name exact = c.op("Div", {c.as(0, at::kDouble), c.as(1, at::kDouble)});
  const Name whole =
      rounding == "floor" ? c.op("Floor", {exact}) : c.b.cast(exact, at::kDouble, at::kLong);
  return c.b.cast(whole, rounding == "floor" ? at::kDouble : at::kLong, c.out().dtype);
}

inline Name remainder(const Call& c) {
  const Name a = c.like_out(0);
  const Name b = c.like_out(1);
  if (c.name == "fmod" || !at::isFloatingType(c.out().dtype))
    return c.op("Mod", {a, b}, {{"fmod", c.name == "fmod"}});
  return c.op("Sub", {a, c.op("Mul", {c.op("Floor", {c.op("Div", {a, b})}), b})});
}

inline Name clamp(const Call& c) {
  const bool named = c.name == "hardtanh";
  const char* low = named ? "min_val" : "min";
  const char* high = named ? "max_val" : "max";
  Name x = c.like_out(0);
  if (!c.is_tensor(low) && !c.is_tensor(high))
    return c.op("Clip",
                {x, c.has(low) ? c.like_out(low) : "", c.has(high) ? c.like_out(high) : ""});
  if (c.has(low)) x = c.op("Max", {x, c.like_out(low)});
  return c.has(high) ? c.op("Min", {x, c.like_out(high)}) : x;
}

/// In the forms that runtimes know how to fuse.
inline Name gelu(const Call& c) {
  const Name x = c.x();
  if (c.b.opset >= 20) return c.op("Gelu", {x}, {{"approximate", c.text("approximate")}});
  Name inner;
  if (c.text("approximate") == "tanh") {
    const Name cubic =
        c.op("Add", {x, c.op("Mul", {c.op("Pow", {x, c.number(3)}), c.number(0.044715)})});
    inner = c.op("Tanh", {c.op("Mul", {cubic, c.number(std::sqrt(2 / std::numbers::pi))})});
  } else {
    inner = c.op("Erf", {c.op("Div", {x, c.number(std::numbers::sqrt2)})});
  }
  return c.op("Mul", {c.op("Mul", {x, c.op("Add", {inner, c.number(1)})}), c.number(0.5)});
}

inline Name choose(const Call& c, const Name& condition, ArgumentKey yes, ArgumentKey no) {
  // ONNX Runtime selects no booleans.
  const c10::ScalarType dtype = c.out().dtype == at::kBool ? at::kInt : c.out().dtype;
  return c.b.cast(c.op("Where", {condition, c.as(yes, dtype), c.as(no, dtype)}), dtype,
                  c.out().dtype);
}

inline Name reduced(const Call& c, const std::string& type, const Name& input) {
  return c.b.reduce(type, input, c.integers("dim"), c.flag("keepdim"));
}

inline Name place_of_extreme(const Call& c) {
  const Name x = c.has("dim") ? c.x() : c.b.flatten(c.x());
  return c.op(contains(c.name, "max") ? "ArgMax" : "ArgMin", {x},
              {{"axis", c.integer("dim")}, {"keepdims", c.flag("keepdim")}});
}

inline Names extreme(const Call& c) {
  const bool most = contains(c.name, "max");
  if (c.has("other")) return {c.op(most ? "Max" : "Min", {c.like_out(0), c.like_out(1)})};
  Names results{reduced(c, most ? "ReduceMax" : "ReduceMin", c.x())};
  if (c.source.results.size() > 1) results.push_back(place_of_extreme(c));
  return results;
}

inline Name variance(const Call& c) {
  const Shape dims = c.integers("dim").empty() ? axes_from(0, c.in().rank()) : c.integers("dim");
  double count = 1;
  for (const std::int64_t dim : dims) count *= static_cast<double>(c.in().fixed_size(dim));
  const double correction =
      c.has("unbiased") ? static_cast<double>(c.flag("unbiased")) : c.real("correction", 1);
  const Name centred = c.op("Sub", {c.x(), c.b.reduce("ReduceMean", c.x(), dims, true)});
  const Name result =
      c.op("Div", {reduced(c, "ReduceSumSquare", centred), c.number(count - correction)});
  return c.name == "std" ? c.op("Sqrt", {result}) : result;
}

inline Name vector_norm(const Call& c) {
  const double order = c.real(c.has("ord") ? "ord" : "p", 2);
  if (order != 1 && order != 2) throw Unsupported{"of an order other than 1 or 2"};
  return reduced(c, order == 1 ? "ReduceL1" : "ReduceL2", c.like_out(0));
}

inline void add_direct_rules(std::vector<Rule>& rules) {
  using Pairs = std::initializer_list<std::pair<const char*, const char*>>;
  // ONNX has these under the same names, capitalized.
  rules.emplace_back(
      "relu sigmoid tanh hardswish selu neg abs sqrt exp log erf sin cos atan floor ceil round "
      "sign reciprocal",
      [](const Call& c) {
        const std::string type = static_cast<char>(c.name[0] - 'a' + 'A') + c.name.substr(1);
        return c.op(c.name == "hardswish" ? "HardSwish" : type, {c.like_out(0)});
      });
  for (const auto& [name, type] : Pairs{{"pow", "Pow"}, {"maximum", "Max"}, {"minimum", "Min"}}) {
    rules.emplace_back(
        name, [op = type](const Call& c) { return c.op(op, {c.like_out(0), c.like_out(1)}); });
  }
  for (const auto& [name, type] : Pairs{{"eq ne", "Equal"},
                                        {"lt", "Less"},
                                        {"le", "LessOrEqual"},
                                        {"gt", "Greater"},
                                        {"ge", "GreaterOrEqual"}}) {
    rules.emplace_back(name, [op = type](const Call& c) {
      const Name result = c.op(op, {c.as(0, common_dtype(c)), c.as(1, common_dtype(c))});
      return c.b.cast(c.name == "ne" ? c.op("Not", {result}) : result, at::kBool, c.out().dtype);
    });
  }
  for (const auto& [name, type] : Pairs{{"logical_and bitwise_and and", "And"},
                                        {"logical_or bitwise_or or", "Or"},
                                        {"logical_xor bitwise_xor xor", "Xor"},
                                        {"logical_not bitwise_not", "Not"}}) {
    rules.emplace_back(name, [op = type](const Call& c) {
      if (c.out().dtype != at::kBool) throw Unsupported{"on integers"};
      return c.op(op, c.has(1) ? Names{c.like_out(0), c.like_out(1)} : Names{c.like_out(0)});
    });
  }
  for (const auto& [name, type] : Pairs{{"sum", "ReduceSum"},
                                        {"mean", "ReduceMean"},
                                        {"prod", "ReduceProd"},
                                        {"logsumexp", "ReduceLogSumExp"}}) {
    rules.emplace_back(name, [op = type](const Call& c) { return reduced(c, op, c.like_out(0)); });
  }
}

inline std::vector<Rule> elementwise_rules() {
  std::vector<Rule> rules{
      {"add sub rsub", add_or_subtract},
      {"mul",
       [](const Call& c) {
         return c.op(c.out().dtype == at::kBool ? "And" : "Mul", {c.like_out(0), c.like_out(1)});
       }},
      {"div true_divide floor_divide", divide},
      {"remainder fmod", remainder},
      {"addcmul",
       [](const Call& c) {
         return c.op("Add",
                     {c.like_out(0), c.op("Mul", {c.op("Mul", {c.like_out(1), c.like_out(2)}),
                                                  c.like_out("value")})});
       }},
      {"square", [](const Call& c) { return c.op("Mul", {c.like_out(0), c.like_out(0)}); }},
      {"rsqrt", [](const Call& c) { return c.op("Reciprocal", {c.op("Sqrt", {c.like_out(0)})}); }},
      {"log1p",
       [](const Call& c) { return c.op("Log", {c.op("Add", {c.like_out(0), c.number(1)})}); }},
      {"isnan", [](const Call& c) { return c.op("IsNaN", {c.x()}); }},
      {"isinf", [](const Call& c) { return c.op("IsInf", {c.as(0, at::kFloat)}); }},
      {"clamp clamp_min clamp_max clip hardtanh", clamp},
      {"relu6", [](const Call& c) { return c.op("Clip", {c.x(), c.number(0), c.number(6)}); }},
      {"leaky_relu",
       [](const Call& c) {
         return c.op("LeakyRelu", {c.x()}, {{"alpha", c.real("negative_slope")}});
       }},
      {"elu", [](const Call& c) { return c.op("Elu", {c.x()}, {{"alpha", c.real("alpha")}}); }},
      {"hardsigmoid",
       [](const Call& c) { return c.op("HardSigmoid", {c.x()}, {{"alpha", 1.0 / 6}}); }},
      {"silu", [](const Call& c) { return c.op("Mul", {c.x(), c.op("Sigmoid", {c.x()})}); }},
      {"mish",
       [](const Call& c) {
         return c.op("Mul", {c.x(), c.op("Tanh", {c.op("Softplus", {c.x()})})});
       }},
      {"softplus",
       [](const Call& c) {
         return c.op("Div", {c.op("Softplus", {c.op("Mul", {c.x(), c.like_out("beta")})}),
                             c.like_out("beta")});
       }},
      {"prelu", [](const Call& c) { return c.op("PRelu", {c.x(), c.per_channel(1)}); }},
      {"glu",
       [](const Call& c) {
         const Size half = c.out().size(c.integer("dim"));
         return c.op("Mul",
                     {c.b.slice(c.x(), c.integer("dim"), {}, half),
                      c.op("Sigmoid", {c.b.slice(c.x(), c.integer("dim"), half, {INT64_MAX})})});
       }},
      {"gelu", gelu},
      {"where", [](const Call& c) { return choose(c, c.as(0, at::kBool), 1, 2); }},
      {"masked_fill", [](const Call& c) { return choose(c, c.as(1, at::kBool), 2, 0); }},
      {"_safe_softmax",
       [](const Call& c) {
         const Name shares = c.op("Softmax", {c.like_out(0)}, {{"axis", c.integer("dim")}});
         return c.op("Where", {c.op("IsNaN", {shares}), c.number(0), shares});
       }},
      {"softmax _softmax log_softmax _log_softmax",
       [](const Call& c) {
         return c.op(contains(c.name, "log") ? "LogSoftmax" : "Softmax", {c.like_out(0)},
                     {{"axis", c.integer("dim")}});
       }},
      {"max min amax amin", extreme},
      {"argmax argmin", place_of_extreme},
      {"any all",
       [](const Call& c) {
         const Name flags = c.b.cast(c.as(0, at::kBool), at::kBool, at::kInt);
         return c.b.cast(reduced(c, c.name == "any" ? "ReduceMax" : "ReduceMin", flags), at::kInt,
                         c.out().dtype);
       }},
      {"var std", variance},
      {"norm linalg_vector_norm", vector_norm},
      {"cumsum",
       [](const Call& c) { return c.op("CumSum", {c.like_out(0), c.as("dim", at::kLong)}); }},
      {"topk",
       [](const Call& c) {
         return c.b.node_with(2, "TopK", {c.x(), c.b.sizes({c.size("k")})},
                              {{"axis", c.integer("dim")}, {"largest", c.flag("largest")}});
       }},
  };
  add_direct_rules(rules);
  return rules;
}

}  // namespace layerprof::detail::onnx_export

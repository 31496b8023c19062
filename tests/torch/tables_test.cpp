// Our tables of operators and dtypes, held against the installed LibTorch.

#include <ATen/core/dispatch/Dispatcher.h>
#include <catch2/matchers/catch_matchers_container_properties.hpp>
#include <torch/csrc/jit/runtime/operator.h>
#include <torch/version.h>

#include <set>

#include <layerprof/cost/registry.hpp>
#include <layerprof/observe/boxed.hpp>
#include <layerprof/observe/inputs.hpp>

#include "torch/support.hpp"

#if __has_include(<torch/csrc/utils/generated_serialization_types.h>) && TORCH_VERSION_MINOR >= 10
#include <torch/csrc/utils/generated_serialization_types.h>

#include <layerprof/runtime/exported/values.hpp>
#define LAYERPROF_HAS_EXPORT_SCHEMA
#endif

namespace test {

namespace own = layerprof::detail;

static bool is_for_a_pass(const std::string& name) {
  const auto has = [&](const std::string& part) { return name.find(part) != std::string::npos; };
  // Forward-mode derivatives, Python's optimizers, and training on several machines.
  const Names training{"_jvp",         "_dual",      "_foreach_",    "_amp_",
                       "_fused_ada",   "_fused_sgd", "_fw_primal_c", "_test_",
                       "gather_stats", "_foobar",    "get_gradients"};
  // Weights are packed, and asked for their settings, before a pass.
  const Names loading{"prepack",    "_unpack",    "pack_gemm", "make_quantized_cell",
                      "d_dilation", "d_groups",   "d_padding", "d_output_padding",
                      "d_stride",   "d_transpose"};
  return own::is_one_of(name.substr(0, name.find("::")),
                        "aten quantized _quantized onednn sparse") &&
         std::none_of(training.begin(), training.end(), has) &&
         std::none_of(loading.begin(), loading.end(), has);
}

TEST_CASE("each of LibTorch's kernels has a formula, or is a known gap") {
  // A model that calls one gets an `uncounted-operator` caveat.
  const std::string gaps =
      "aten::_compute_linear_combination aten::_cslt_sparse_mm aten::_cslt_sparse_mm_search "
      "aten::_fill_mem_eff_dropout_mask_ aten::_flash_attention_forward_no_dropout_inplace "
      "aten::_new_zeros_with_same_feature_meta aten::_philox_key_fold_in aten::_philox_key_split "
      "aten::_sparse_semi_structured_apply aten::_sparse_semi_structured_apply_dense "
      "aten::_sparse_semi_structured_tile aten::_spsolve aten::_unsafe_masked_index_put_accumulate "
      "aten::_sparse_mm_reduce_impl_backward aten::batch_norm_backward_elemt "
      "aten::batch_norm_backward_reduce aten::lstm_mps_backward aten::matmul_backward "
      "aten::mkldnn_linear_backward_input aten::mkldnn_linear_backward_weights "
      "aten::from_file aten::shallow_copy_data_ sparse::qlinear sparse::qlinear_dynamic "
      "sparse::qlinear_relu sparse::qlinear_relu_dynamic";
  c10::Dispatcher& dispatcher = c10::Dispatcher::singleton();
  std::set<std::string> unlisted;
  std::set<std::string> filled;
  std::size_t seen = 0;
  for (const c10::OperatorName& name : dispatcher.getAllOpNames()) {
    const auto op = dispatcher.findSchema(name);
    if (!op || !is_for_a_pass(name.name) || !own::observe::has_own_kernel(op->schema())) continue;
    ++seen;
    const bool counted = own::cost::find_builtin(name.name) != nullptr;
    if (counted == own::is_one_of(name.name, gaps)) (counted ? filled : unlisted).insert(name.name);
  }
  CAPTURE(unlisted, filled);
  CHECK(seen > 1000);
  CHECK(unlisted.empty());
  CHECK(filled.empty());
}

TEST_CASE("each name in the table of formulas is an operator") {
  if (TORCH_VERSION_MAJOR == 2 && TORCH_VERSION_MINOR < 14) return;  // The table has newer ones.
  std::set<std::string> registered;
  for (const auto& op : torch::jit::getAllOperators()) {
    registered.insert(op->schema().name());
    registered.insert(own::cost::out_of_place_name(op->schema().name()));
  }
  std::string all;
  for (const auto family : own::cost::builtin_families) {
    for (const own::cost::Builtin& entry : family) all.append(entry.names).append(" ");
  }
  Names unknown;
  for (const std::string& listed : own::split(own::trim(all), " ")) {
    const std::size_t colons = listed.find("::");
    // The other namespaces come with other libraries, or with some builds.
    if (colons != std::string_view::npos &&
        !own::is_one_of(listed.substr(0, colons), "quantized _quantized inductor profiler"))
      continue;
    const std::string name = (colons == std::string_view::npos ? "aten::" : "") + listed;
    const bool of_older_releases = own::is_one_of(listed, "cholesky qr");
    if (!registered.contains(name) && !of_older_releases) unknown.push_back(name);
  }
  CHECK_THAT(unknown, Catch::Matchers::IsEmpty());
}

TEST_CASE("dtypes have LibTorch's names and sizes") {
  for (int code = 0; code < static_cast<int>(c10::ScalarType::Undefined); ++code) {
    const auto dtype = static_cast<c10::ScalarType>(code);
    CHECK(own::observe::dtype_name(dtype) == std::string(c10::getDtypeNames(dtype).first));
  }
  for (const own::DtypeFacts& facts : own::input_dtypes) {
    const c10::ScalarType dtype = own::observe::dtype_called(facts.name);
    CHECK(own::observe::dtype_name(dtype) == facts.name);
    CHECK(std::cmp_equal(c10::elementSize(dtype), facts.bytes));
    CHECK(c10::isIntegralType(dtype, true) == facts.integral);
  }
}

#ifdef LAYERPROF_HAS_EXPORT_SCHEMA
TEST_CASE("a .pt2 file's dtypes are those of LibTorch's schema") {
  int seen = 0;
  for (int code = 1; code < 256; ++code) {
    std::string expected;
    try {
      expected = own::lowercase(printEnum(static_cast<torch::_export::ScalarType>(code)));
    } catch (const std::exception&) {
      continue;  // The schema's numbers have gaps.
    }
    std::string found = own::lowercase(c10::toString(own::exported::read_dtype(code)));
    std::erase(found, '_');
    CHECK(found == expected);
    ++seen;
  }
  CHECK(seen >= 16);
}
#endif

}  // namespace test

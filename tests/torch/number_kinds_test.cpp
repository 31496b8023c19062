// Sparse, complex and packed tensors, and solvers, through LibTorch's real operators.

#include <catch2/matchers/catch_matchers_container_properties.hpp>
#include <torch/library.h>

#include <layerprof/observe/boxed.hpp>

#include "torch/support.hpp"

namespace test {

using layerprof::Certainty;

static Profile profile_of_call(const std::function<Tensor()>& function,
                               nn::Module* module = nullptr) {
  nn::Module none;
  return counted(layerprof::with_forward(module == nullptr ? &none : module, function));
}

static layerprof::Totals exact_totals(const std::function<Tensor()>& function,
                                      nn::Module* module = nullptr) {
  const Profile profile = profile_of_call(function, module);
  CHECK_THAT(profile.warnings, Catch::Matchers::IsEmpty());
  return profile.totals;
}

TEST_CASE("a sparse product counts the stored elements, in every layout") {
  const Tensor dense = torch::eye(8).slice(0, 0, 6).contiguous();
  const Tensor right = torch::ones({8, 5});
  const Tensor left = torch::ones({3, 6});
  const Tensor addend = torch::ones({6, 5});
  const Tensor rows = torch::ones({3, 8});
  for (const Tensor& sparse : {dense.to_sparse(), dense.to_sparse_csr(), dense.to_sparse_csc()}) {
    CAPTURE(sparse.layout());
    CHECK(exact_totals([&] { return torch::mm(sparse, right); }).macs == 6 * 5);
    CHECK(exact_totals([&] { return torch::_sparse_mm(sparse, right); }).macs == 6 * 5);
    CHECK(exact_totals([&] { return torch::matmul(left, sparse); }).macs == 6 * 3);
    CHECK(exact_totals([&] { return torch::addmm(addend, sparse, right); }).flops == 2 * 30 + 30);
    CHECK(exact_totals([&] { return torch::linear(rows, sparse); }).macs == 6 * 3);
    CHECK(exact_totals([&] { return torch::relu(sparse); }).flops == 6);
  }
  const Tensor blocks = dense.to_sparse_bsr({2, 2});
  CHECK(exact_totals([&] { return torch::relu(blocks); }).flops == 3 * 2 * 2);
  const Tensor mask = dense.to_sparse_csr();
  const Tensor wide = torch::ones({5, 8});
  CHECK(exact_totals([&] { return torch::sparse_sampled_addmm(mask, addend, wide); }).macs ==
        6 * 5);

  const Tensor square = torch::eye(8).to_sparse();
  const Profile both = profile_of_call([&] { return torch::_sparse_mm(square, square); });
  CHECK(both.totals.macs == 8);
  CHECK(certainty_of(both.caveats, "macs") == Certainty::uncertain);
}

TEST_CASE("a sparse tensor has the bytes of its values and indices") {
  nn::Module module;
  const Tensor weight = module.register_parameter("weight", torch::eye(100).to_sparse());
  const auto model = layerprof::with_forward(module, [&](const Tensor& x) { return weight.mm(x); });
  const Profile profile = LayerProfiler(model, torch::ones({100, 2})).profile({.steps = 2});
  CHECK(profile.totals.params == 100 * 100);
  CHECK(profile.totals.weight_bytes == 100 * (4 + 2 * 8));
  CHECK(profile.totals.bytes == 100 * (4 + 2 * 8) + 2 * 800);
  CHECK(layerprof::parameter_report(model).param_bytes == 100 * (4 + 2 * 8));

  const Tensor edges = torch::arange(100).repeat({2, 1});
  const auto built = exact_totals(
      [&] { return torch::sparse_coo_tensor(edges, torch::ones(100), {1'000'000, 1'000'000}); });
  CHECK(built.peak_activation_bytes == 400);  // It shares the indices that it was given.
  const Tensor dense = torch::eye(100);
  CHECK(exact_totals([&] { return dense.to_sparse(); }).output_bytes == 100 * (4 + 2 * 8));
}

TEST_CASE("complex arithmetic counts its real operations") {
  const auto z = [](c10::IntArrayRef shape) { return torch::ones(shape, torch::kComplexFloat); };
  CHECK(exact_totals([&] { return z({2, 3}).matmul(z({3, 5})); }).macs == 4 * 30);
  CHECK(exact_totals([&] { return torch::tensordot(z({2, 3}), z({3, 5}), {1}, {0}); }).macs == 120);
  CHECK(exact_totals([&] { return torch::einsum("ij,jk", {z({2, 3}), z({3, 5})}); }).macs == 120);
  CHECK(exact_totals([&] { return torch::conv1d(z({1, 2, 6}), z({3, 2, 3})); }).macs == 4 * 18 * 4);
  CHECK(exact_totals([&] { return torch::linear(z({2, 3}), z({5, 3}), z({5})); }).flops ==
        8 * 30 + 2 * 10);
  CHECK(exact_totals([&] { return z({7}) + z({7}); }).flops == 2 * 7);
  CHECK(exact_totals([&] { return z({7}) * z({7}); }).flops == 6 * 7);
  CHECK(exact_totals([&] { return torch::einsum("i,i->i", {z({7}), z({7})}); }).flops == 6 * 7);
  CHECK(exact_totals([&] { return z({7}) * torch::ones(7); }).flops == 2 * 7);
  CHECK(exact_totals([&] { return z({7}) / z({7}); }).flops == 11 * 7);
  CHECK(exact_totals([&] { return torch::fft::fft(z({8})); }).flops == 5 * 8 * 3);
}

TEST_CASE("direct solvers have their textbook counts") {
  const Tensor a = (2 * torch::eye(6)).repeat({2, 1, 1});
  const Tensor b = torch::ones({2, 6, 4});
  const Tensor tall = torch::eye(9, 6);
  const Tensor sides = torch::ones({9, 4});
  const Tensor complex = a.to(torch::kComplexFloat);
  const auto flops = [](const std::function<Tensor()>& call) { return exact_totals(call).flops; };
  CHECK(flops([&] { return at::linalg_det(a); }) == 2 * 144);
  CHECK(flops([&] { return at::linalg_cholesky(a); }) == 2 * 72);
  CHECK(flops([&] { return at::linalg_inv(a); }) == 2 * 432);
  CHECK(flops([&] { return at::linalg_inv(complex); }) == 4 * 2 * 432);
  CHECK(flops([&] { return at::linalg_solve(a, b); }) == 2 * (144 + 2 * 36 * 4));
  CHECK(flops([&] { return at::linalg_solve_triangular(a, b, true); }) == 2 * 36 * 4);
  CHECK(flops([&] { return at::cholesky_solve(b, a); }) == 2 * 2 * 36 * 4);
  CHECK(flops([&] { return at::linalg_matrix_power(a, -2); }) == 2 * (432 + 2 * 216));
  constexpr std::int64_t reflectors = 2 * 9 * 36 - 144;
  CHECK(flops([&] { return std::get<1>(at::linalg_qr(tall, "r")); }) == reflectors);
  CHECK(flops([&] { return std::get<1>(at::linalg_qr(tall)); }) == 2 * reflectors);
  CHECK(flops([&] { return std::get<0>(at::linalg_lstsq(tall, sides)); }) ==
        reflectors + 4 * (4 * 54 - 36));
}

TEST_CASE("iterative solvers say that their counts are typical") {
  const Tensor a = torch::eye(6);
  const Tensor tall = torch::eye(9, 6);
  const auto flops = [](const std::function<Tensor()>& call) {
    const Profile profile = profile_of_call(call);
    CHECK(certainty_of(profile.caveats, "flops") == Certainty::uncertain);
    CHECK(profile.uncounted_ops.empty());
    return profile.totals.flops;
  };
  CHECK(flops([&] { return at::linalg_svdvals(tall); }) == 4 * 324 - 288);
  CHECK(flops([&] { return at::linalg_matrix_norm(tall, 2); }) == 4 * 324 - 288);
  CHECK(flops([&] { return std::get<1>(at::linalg_svd(tall, false)); }) == 14 * 324 + 8 * 216);
  CHECK(flops([&] { return std::get<1>(at::linalg_svd(tall)); }) == 4 * 486 + 8 * 324 + 9 * 216);
  CHECK(flops([&] { return at::pinverse(tall); }) == 16 * 324 + 8 * 216);
  CHECK(flops([&] { return at::linalg_eigvalsh(a); }) == 288);
  CHECK(flops([&] { return std::get<1>(at::linalg_eigh(a)); }) == 9 * 216);
  CHECK(flops([&] { return std::get<1>(at::linalg_eig(a)); }) == 25 * 216);
  CHECK(flops([&] { return at::matrix_exp(a); }) == 2 * 5 * 216);
}

TEST_CASE("packed weights are parameters by their logical elements, and scales are buffers") {
  const Tensor packed = at::_convert_weight_to_int4pack_for_cpu(torch::ones({32, 64}, at::kInt), 2);
  const Tensor x = torch::ones({2, 64});
  nn::Module int4;
  const Tensor experts = int4.register_buffer("experts", torch::stack({packed, packed, packed}));
  const Tensor scales = int4.register_parameter("scales", torch::ones({2, 32, 2}));
  const auto totals = exact_totals(
      [&] { return at::_weight_int4pack_mm_for_cpu(x, experts[1], 32, scales); }, &int4);
  CHECK(totals.macs == 2 * 32 * 64);
  CHECK(totals.params == 3 * 32 * 64);
  CHECK(totals.buffers == 128);
  CHECK(totals.trainable_params == 0);
  CHECK(totals.weight_bytes == 3 * 1024 + 4 * 128);

  nn::Module int8;
  const Tensor weight = int8.register_buffer("weight", torch::ones({32, 64}, at::kChar));
  const Tensor factors = int8.register_parameter("scales", torch::ones(32, at::kDouble));
  CHECK(exact_totals([&] { return at::_weight_int8pack_mm(x, weight, factors.to(at::kFloat)); },
                     &int8)
            .params == 32 * 64);

  const Profile by_hand = profile_of_call([&] { return weight.bitwise_and(15); }, &int8);
  CHECK(certainty_of(by_hand.caveats, "params") == Certainty::uncertain);
}

TEST_CASE("a count that rests on values says so") {
  const Tensor scores = torch::ones({10, 2, 5}).log_softmax(2);
  const Tensor labels = torch::ones({2, 3}, at::kLong);
  CHECK(exact_totals([&] {
          return at::ctc_loss(scores, labels, Shape{10, 8}, Shape{3, 1});
        }).flops == 3 * (10 * 7 + 8 * 3));
  const Tensor steps = torch::tensor({10, 8});
  const Tensor lengths = torch::tensor({3, 1});
  const Profile padded =
      profile_of_call([&] { return at::ctc_loss(scores, labels, steps, lengths); });
  CHECK(certainty_of(padded.caveats, "flops") == Certainty::at_most);

  const Tensor mask = torch::ones({4, 4}, at::kBool);
  const Tensor one = torch::ones({});
  const Tensor index = torch::arange(3);
  const Profile masked =
      profile_of_call([&] { return torch::empty({4, 4}).index_put_({mask}, one); });
  CHECK(certainty_of(masked.caveats, "bytes") == Certainty::at_least);
  CHECK(certainty_of(masked.caveats, "flops") == Certainty::exact);
  CHECK(exact_totals([&] { return torch::empty({4}).index_put_({index}, one, true); }).flops == 3);
}

TEST_CASE("what a custom kernel calls is a lower bound, and what a composite calls is all") {
  torch::Library library(torch::Library::FRAGMENT, "number_kinds", std::nullopt, __FILE__,
                         __LINE__);
  library.def("twice", [](const Tensor& x) { return x + x; });
  const Tensor x = torch::ones(5);
  const Profile custom = profile_of_call([&] {
    return layerprof::detail::observe::call_operator("number_kinds::twice", "", {x}).toTensor();
  });
  CHECK(custom.totals.flops == 5);
  CHECK(custom.uncounted_ops == Names{"number_kinds::twice"});
  CHECK(certainty_of(custom.caveats, "flops") == Certainty::at_least);
  CHECK(exact_totals([&] { return at::gradient(x).front(); }).flops > 0);
}

}  // namespace test

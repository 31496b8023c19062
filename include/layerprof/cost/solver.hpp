#pragma once

// Solvers and factorizations, by the leading terms of their textbook counts (Golub and Van Loan,
// "Matrix Computations"). Like a Fourier transform they are no contraction, and have no MACs.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include <layerprof/cost/builtin.hpp>
#include <layerprof/support/text.hpp>

namespace layerprof::detail::cost {

/// The matrices in the last two dimensions of an argument.
struct Matrices {
  std::int64_t count = 1;
  std::int64_t longer = 0;
  std::int64_t shorter = 0;

  /// For all of them, (a l^2 s + b l s^2 + c s^3) / 3, where l and s are the two sides.
  [[nodiscard]] std::int64_t thirds(std::int64_t a, std::int64_t b, std::int64_t c) const {
    const std::int64_t most =
        checked_sum({checked_product({a, longer, longer, shorter}),
                     checked_product({b, longer, shorter, shorter}),
                     checked_product({std::max<std::int64_t>(c, 0), shorter, shorter, shorter})});
    const std::int64_t less =
        checked_product({std::max<std::int64_t>(-c, 0), shorter, shorter, shorter});
    return checked_product({count, (most - less) / 3});
  }

  [[nodiscard]] std::int64_t lu() const { return thirds(0, 3, -1); }
  [[nodiscard]] std::int64_t inverse() const { return thirds(0, 0, 6); }
  [[nodiscard]] std::int64_t householder() const { return thirds(0, 6, -2); }
  [[nodiscard]] std::int64_t singular_values() const { return thirds(0, 12, -4); }
  [[nodiscard]] std::int64_t thin_svd() const { return thirds(0, 42, 24); }
  [[nodiscard]] std::int64_t symmetric_eigen(bool vectors) const {
    return thirds(0, 0, vectors ? 27 : 4);
  }
};

inline Matrices matrices_of(const OpCall& op, std::int64_t row_dim = -2,
                            std::int64_t column_dim = -1) {
  const std::int64_t rows = op.size(0, row_dim);
  const std::int64_t columns = op.size(0, column_dim);
  return {share(input_numel(op), checked_product({rows, columns})), std::max(rows, columns),
          std::min(rows, columns)};
}

/// Nearly all of the work is multiply-accumulates, which take four times as much on complex data.
inline Cost direct_method(const OpCall& op, std::int64_t flops) {
  return {.elementwise = checked_product({flops, is_complex(op) ? complex_macs : 1})};
}

inline Cost iterative_method(const OpCall& op, std::int64_t flops) {
  Cost cost = direct_method(op, flops);
  cost.assumption = {"that it converges in the usual number of rounds", Certainty::uncertain,
                     false};
  return cost;
}

/// Each element of the solution takes n FLOPs in each triangular system of order n.
inline std::int64_t substitution_flops(const OpCall& op, int matrix, std::int64_t systems) {
  return checked_product({systems, op.size(matrix, -1), output_numel(op)});
}

template <int matrix, std::int64_t systems>
Cost substitution(const OpCall& op) {
  return direct_method(op, substitution_flops(op, matrix, systems));
}

/// For square matrices of order n, so many thirds of n^3.
template <std::int64_t thirds>
Cost cubic_method(const OpCall& op) {
  return direct_method(op, matrices_of(op).thirds(0, 0, thirds));
}

inline Cost linear_solve(const OpCall& op) {
  return direct_method(op, checked_sum({matrices_of(op).lu(), substitution_flops(op, 0, 2)}));
}

/// The first argument is a square matrix in another shape.
inline Cost tensor_solve(const OpCall& op) {
  const std::int64_t order = std::llround(std::sqrt(static_cast<double>(input_numel(op))));
  const Matrices matrix{1, order, order};
  if (name_contains(op, "inv")) return direct_method(op, matrix.inverse());
  return direct_method(op, checked_sum({matrix.lu(), checked_product({2, order, order})}));
}

/// Multiplies out k reflectors into `q`, whose matrices are m x n: 4mnk - 2(m + n)k^2 + 4k^3/3.
inline std::int64_t reflector_product_flops(const Shape& q, std::int64_t k) {
  if (q.size() < 2 || checked_numel(q) == 0) return 0;
  const std::int64_t m = q[q.size() - 2];
  const std::int64_t n = q.back();
  const std::int64_t thirds =
      checked_sum({checked_product({12, m, n, k}), checked_product({4, k, k, k})}) -
      checked_product({6, m + n, k, k});
  return checked_product({checked_numel(q) / (m * n), std::max<std::int64_t>(thirds, 0) / 3});
}

/// Applies k reflectors of length m to each of these vectors: 4mk - 2k^2.
inline std::int64_t reflection_flops(std::int64_t m, std::int64_t k, std::int64_t vectors) {
  return checked_product({2, k, std::max<std::int64_t>(checked_sum({m, m}) - k, 0), vectors});
}

inline Cost reflection(const OpCall& op) {
  const std::int64_t length = op.size(0, -2);
  return direct_method(op,
                       reflection_flops(length, op.size(1, -1), share(output_numel(op), length)));
}

/// Q is empty where only R was asked for.
inline Cost qr_factorization(const OpCall& op) {
  const Matrices a = matrices_of(op);
  return direct_method(
      op, checked_sum({a.householder(), reflector_product_flops(op.output(), a.shorter)}));
}

/// A QR factorization, or in two of LAPACK's drivers the singular values, and then each right side.
inline Cost least_squares(const OpCall& op) {
  const Matrices a = matrices_of(op);
  const std::int64_t sides = share(output_numel(op), op.size(0, -1));
  const std::int64_t solving = checked_sum({reflection_flops(a.longer, a.shorter, sides),
                                            checked_product({a.shorter, a.shorter, sides})});
  if (op.has("driver") && is_one_of(op.text("driver"), "gelsd gelss"))
    return iterative_method(op, checked_sum({a.thirds(0, 12, 24), solving}));
  return direct_method(op, checked_sum({a.householder(), solving}));
}

inline Cost singular_values(const OpCall& op) {
  const Matrices a = matrices_of(op);
  return iterative_method(op,
                          is_set(op, "hermitian") ? a.symmetric_eigen(false) : a.singular_values());
}

inline Cost singular_value_decomposition(const OpCall& op) {
  if (op.has("compute_uv") && !op.flag("compute_uv")) return singular_values(op);
  const Matrices a = matrices_of(op);
  const bool full = is_set(op, "full_matrices") || (op.has("some") && !op.flag("some"));
  return iterative_method(op, full && a.longer > a.shorter ? a.thirds(12, 24, 27) : a.thin_svd());
}

/// A decomposition, and the product of its factors.
inline Cost through_decomposition(const OpCall& op) {
  const Matrices a = matrices_of(op);
  const bool symmetric = is_set(op, "hermitian") || name_contains(op, "sqrth");
  return iterative_method(
      op, checked_sum({symmetric ? a.symmetric_eigen(true) : a.thin_svd(), a.thirds(0, 6, 0)}));
}

inline Cost symmetric_eigenproblem(const OpCall& op) {
  const bool vectors = op.has("compute_v") ? op.flag("compute_v") : !name_contains(op, "vals");
  return iterative_method(op, matrices_of(op).symmetric_eigen(vectors));
}

inline Cost eigenproblem(const OpCall& op) {
  return iterative_method(op, matrices_of(op).thirds(0, 0, name_contains(op, "vals") ? 30 : 75));
}

/// Whether a matrix norm of this order is made of singular values.
inline bool is_spectral(const OpCall& op, const char* order) {
  if (!op.has(order)) return false;
  return op.text(order).empty() ? std::abs(op.real(order)) == 2 : op.text(order) == "nuc";
}

/// The matrices lie along `dim`, or else in the last two dimensions.
inline Cost spectral_norm(const OpCall& op) {
  const Shape dims = op.has("dim") ? op.integers("dim") : Shape{-2, -1};
  if (dims.size() != 2) op.fail("a matrix has two dimensions");
  return iterative_method(op, matrices_of(op, dims[0], dims[1]).singular_values());
}

inline Cost matrix_or_vector_norm(const OpCall& op) {
  const std::size_t dims = op.has("dim") ? op.integers("dim").size() : op.shape(0).size();
  if (dims == 2 && is_spectral(op, "ord")) return spectral_norm(op);
  return flops_per_input(op, is_complex(op) ? 4 : 2);
}

/// The norm of a matrix times that of its inverse, or the ratio of two singular values.
inline Cost condition_number(const OpCall& op) {
  if (!op.has("p") || (op.text("p").empty() && is_spectral(op, "p"))) return singular_values(op);
  const Matrices a = matrices_of(op);
  if (is_spectral(op, "p"))
    return iterative_method(op,
                            checked_sum({a.inverse(), a.singular_values(), a.singular_values()}));
  return direct_method(op, checked_sum({a.inverse(), checked_product({4, input_numel(op)})}));
}

/// By repeated squaring, of the inverse if the power is negative.
inline Cost matrix_power(const OpCall& op) {
  const std::int64_t power = op.integer("n");
  std::int64_t products = 0;
  for (std::int64_t rest = power; rest / 2 != 0; rest /= 2) products += 1 + one_if(rest % 2 != 0);
  Cost cost = direct_method(op, power < 0 ? matrices_of(op).inverse() : 0);
  cost.macs = checked_product(
      {input_numel(op), op.size(0, -1), products, is_complex(op) ? complex_macs : 1});
  return cost;
}

/// LibTorch's longest Taylor polynomial takes five products. A small norm needs fewer, and a large
/// one some squarings more.
inline Cost matrix_exponential(const OpCall& op) {
  return {.macs = checked_product({5, input_numel(op), op.size(0, -1)}),
          .assumption = Assumption{"five matrix products, where the matrix's norm decides"}};
}

constexpr Builtin solver(std::string_view names, Cost (*formula)(const OpCall&)) {
  return {names, formula, OpKind::computes, true};
}

inline constexpr auto solver_builtins = std::to_array<Builtin>({
    solver(
        "linalg_lu linalg_lu_factor linalg_lu_factor_ex _lu_with_info det linalg_det _linalg_det "
        "logdet slogdet linalg_slogdet _linalg_slogdet",
        [](const OpCall& op) { return direct_method(op, matrices_of(op).lu()); }),
    solver("cholesky linalg_cholesky linalg_cholesky_ex linalg_ldl_factor linalg_ldl_factor_ex",
           cubic_method<1>),
    solver("cholesky_inverse", cubic_method<2>),
    solver("inverse linalg_inv linalg_inv_ex", cubic_method<6>),
    solver("linalg_solve_triangular", substitution<0, 1>),
    solver("triangular_solve", substitution<1, 1>),
    solver("linalg_lu_solve linalg_ldl_solve", substitution<0, 2>),
    solver("lu_solve cholesky_solve _cholesky_solve_helper", substitution<1, 2>),
    solver("linalg_solve linalg_solve_ex _linalg_solve_ex", linear_solve),
    solver("linalg_tensorsolve linalg_tensorinv", tensor_solve),
    solver("geqrf",
           [](const OpCall& op) { return direct_method(op, matrices_of(op).householder()); }),
    solver("orgqr linalg_householder_product",
           [](const OpCall& op) {
             return direct_method(op, reflector_product_flops(op.output(), op.size(1, -1)));
           }),
    solver("ormqr", reflection),
    solver("qr linalg_qr", qr_factorization),
    solver("linalg_lstsq", least_squares),
    solver("linalg_svdvals linalg_matrix_rank", singular_values),
    solver("svd linalg_svd _linalg_svd", singular_value_decomposition),
    solver("pinverse linalg_pinv linalg_polar linalg_matrix_sqrth", through_decomposition),
    solver("linalg_eigh linalg_eigvalsh _linalg_eigh", symmetric_eigenproblem),
    solver("linalg_eig linalg_eigvals _linalg_eigvals", eigenproblem),
    solver("nuclear_norm", spectral_norm),
    solver("linalg_norm linalg_matrix_norm", matrix_or_vector_norm),
    solver("linalg_cond", condition_number),
    solver("matrix_power linalg_matrix_power", matrix_power),
    {"matrix_exp linalg_matrix_exp", matrix_exponential},
});

}  // namespace layerprof::detail::cost

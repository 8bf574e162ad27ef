#include <mvreduce/detail/numeric/contraction.hpp>
// What follows is compiled under it.
#include <backends/cpu/blas/stretches.hpp>
#include <backends/cpu/processor.hpp>
#include <mvreduce/detail/numeric/halves.hpp>

namespace mvr::cpu {
namespace {

using namespace detail;
using std::int64_t;
namespace tuned = tuning::cpu;

// Copies in the buffer are this much further apart than their length, so they use different sets of
// the cache.
constexpr int64_t gap_bytes = 64;

template <class Part, class Convert>
MVR_INLINE void each_part(const Side &side, int64_t v, int64_t n, const Convert &convert) {
  Part *parts = reinterpret_cast<Part *>(side.first(0, v));
  const int64_t each = info_of(side.storage).parts, step = side.vectors.inc * each;
  if (step == each) {
    for (int64_t i = 0; i < n * each; ++i) convert(parts[i], i);
  } else {
    for (int64_t i = 0; i < n * each; ++i)
      convert(parts[(i >> (each - 1)) * step + (i & (each - 1))], i);
  }
}

MVR_CONVERTS_HALVES void widen_halves(const Side &side, int64_t v, int64_t n, double *to) {
  each_part<mvr_h>(side, v, n, [to](mvr_h x, int64_t i) { to[i] = math::decoded(x); });
}

bool has_floats(const Side &side) {
  return side.storage == MVR_STORAGE_S || side.storage == MVR_STORAGE_C;
}

template <class Real>
void widen(const Side &side, int64_t v, int64_t n, Real *to) {
  vectorised([&](auto /*width*/) MVR_INLINE_LAMBDA {
    const auto copy = [to](auto x, int64_t i) { to[i] = x; };
    if (has_floats(side)) return each_part<float>(side, v, n, copy);
    if constexpr (std::is_same_v<Real, double>) {
      if (side.storage == in_double(side.storage)) return each_part<double>(side, v, n, copy);
      if (side.storage != MVR_STORAGE_BF) return widen_halves(side, v, n, to);
      each_part<mvr_bf>(side, v, n, [to](mvr_bf x, int64_t i) { to[i] = math::decoded(x); });
    }
  });
}

template <class Real>
void narrow(const Side &side, int64_t v, int64_t n, const Real *from) {
  vectorised([&](auto /*width*/) MVR_INLINE_LAMBDA {
    if (has_floats(side))
      return each_part<float>(side, v, n,
                              [from](float &y, int64_t i) { y = static_cast<float>(from[i]); });
    each_part<double>(side, v, n, [from](double &y, int64_t i) { y = from[i]; });
  });
}

template <class Real>
void scale(Real *y, int64_t n, int parts, math::Z beta) {
  vectorised<avx2>([&, beta](auto /*width*/) MVR_INLINE_LAMBDA {
    auto *complex = reinterpret_cast<math::Complex<Real> *>(y);
    for (int64_t e = 0; parts == 1 && e < n; ++e)
      y[e] = static_cast<Real>(math::multiply(beta.re, y[e]));
    for (int64_t e = 0; parts == 2 && e < n; ++e) complex[e] = math::multiply(beta, complex[e]);
  });
}

// Up to tuned::panel_vectors vectors of one side, as the kernels take them.
template <class Real>
class Panel {
 public:
  // The vectors are used where they lie if that is `allowed`, and they suit.
  Panel(const Side &side, int64_t n, bool allowed, bool floats_allowed, Real *buffer)
      : side_(side),
        n_(n),
        reals_(n * info_of(side.storage).parts),
        length(static_cast<int>(round_up(reals_, granule_bytes / sizeof(Real)))),
        is_direct(allowed && side.vectors.inc == 1 && length == reals_ &&
                  (side.storage == in_double(side.storage) ||
                   ((floats_allowed || sizeof(Real) == sizeof(float)) && has_floats(side)))),
        buffer_(buffer) {}

  // Where vector v is worked on, if it has this slot of the buffer.
  [[nodiscard]] Real *place(int64_t v, int64_t slot) const {
    return is_direct ? reinterpret_cast<Real *>(side_.first(0, v)) : after(slot);
  }
  // The buffer past this many slots.
  [[nodiscard]] Real *after(int64_t slots) const {
    return buffer_ + slots * (length + gap_bytes / sizeof(Real));
  }

  void fill(int64_t v, int64_t slot) const {
    if (is_direct) return;
    widen(side_, v, n_, place(v, slot));
    std::fill(place(v, slot) + reals_, place(v, slot) + length, 0);
  }

  // These vectors have the slots from `slot` on, which have been filled.
  Stretches point_to(int64_t first, int64_t maximum, int64_t slot = 0) {
    const auto count = static_cast<int>(std::min(maximum, side_.count - first));
    for (int v = 0; v < count; ++v) at_[v] = place(first + v, slot + v);
    return {at_, count, is_direct && has_floats(side_)};
  }

  Stretches load(int64_t first, int64_t maximum) {
    const Stretches stretches = point_to(first, maximum);
    for (int v = 0; v < stretches.count; ++v) fill(first + v, v);
    return stretches;
  }

 private:
  const Side &side_;
  int64_t n_, reals_;

 public:
  const int length;
  const bool is_direct;

 private:
  Real *buffer_;
  const void *at_[tuned::panel_vectors];  // to clear it would cost as much as a short stretch does
};

// An x that meets few y is read where it lies, a few vectors at a time, which the processor can
// prefetch. One that meets many is worth a copy.
bool is_streamed(int64_t k) { return k <= tuned::max_streamed_columns; }
int64_t x_vectors(int64_t k) { return is_streamed(k) ? tuned::streams : tuned::panel_vectors; }
int64_t y_vectors(int64_t k, bool in_place) {
  return in_place ? k : std::min(k, tuned::panel_vectors);
}

template <class Real>
Panel<Real> panel_of_x(const BlockKernels &kernels, const Product &call, Real *buffer) {
  return {call.x, call.n, is_streamed(call.k()),
          kernels.takes_floats && call.k() <= tuned::few_columns, buffer};
}

// The most bytes in a stretch of a buffer, however long the vectors are.
int64_t max_bytes(int64_t k, bool in_place) {
  const int64_t fitting = tuned::max_in_place_bytes / y_vectors(k, in_place) / granule_bytes;
  return std::clamp<int64_t>(
      fitting * granule_bytes, granule_bytes,
      k <= tuned::few_columns ? tuned::longest_stretch_bytes : tuned::stretch_bytes);
}

template <class Real>
void add_products_in(const BlockKernels &kernels, const Product &call, bool upper, Real *buffer) {
  Panel<Real> xs = panel_of_x(kernels, call, buffer);
  Panel<Real> ys(call.y, call.n, true, false, xs.after(x_vectors(call.k())));
  const Stretches y = ys.load(0, tuned::panel_vectors);
  const int columns = upper ? tuned::streams : y.count;
  for (int64_t i = 0; i < call.m(); i += x_vectors(call.k())) {
    const Stretches x = xs.load(i, x_vectors(call.k()));
    for (int j = 0; j < y.count; j += columns) {
      const auto rows = upper ? std::clamp<int64_t>(j + columns - i, 0, x.count) : x.count;
      kernels.add_products({x.at, static_cast<int>(rows), x.are_floats},
                           {y.at + j, std::min(columns, y.count - j), false}, xs.length,
                           call.matrix.from(i, j).data, call.matrix.ld);
    }
  }
}

template <class Real>
void update_in(const BlockKernels &kernels, const Update &call, Real *buffer) {
  Panel<Real> xs = panel_of_x(kernels, call, buffer);
  Panel<Real> ys(call.y, call.n, !call.in_place, false, xs.after(x_vectors(call.k())));
  const bool overwrites = call.beta == math::Z{0, 0}, scales = call.beta != math::Z{1, 0};
  const int64_t maximum = y_vectors(call.k(), call.in_place);
  for (int64_t first = 0; first < call.k(); first += maximum) {
    const int64_t held = std::min(maximum, call.k() - first);
    for (int64_t j = 0; j < held; ++j) {
      if (overwrites) {
        std::fill_n(ys.place(first + j, j), ys.length, 0);
        continue;
      }
      ys.fill(first + j, j);
      if (scales) scale(ys.place(first + j, j), call.n, call.parts(), call.beta);
    }
    for (int64_t i = 0; i < call.m(); i += x_vectors(call.k())) {
      const Stretches x = xs.load(i, x_vectors(call.k()));
      for (int64_t j = 0; j < held; j += tuned::panel_vectors) {
        kernels.add_multiples(x, ys.point_to(first + j, tuned::panel_vectors, j), xs.length,
                              static_cast<double *>(call.matrix.from(i, first + j).data),
                              call.matrix.ld);
      }
    }
    for (int64_t j = 0; !ys.is_direct && j < held; ++j)
      narrow(call.y, first + j, call.n, ys.place(first + j, j));
  }
}

int64_t element_bytes(const BlockKernels &kernels, const Product &call) {
  return call.parts() * int64_t{kernels.in_float ? 4 : 8};
}

// Calls body(part, buffer in the kernels' precision). Only whole granules can be used where they
// lie, so a long stretch leaves its last few elements to a part of their own.
template <class Body>
void in_parts(const BlockKernels &kernels, const Product &call, double *buffer, const Body &body) {
  const int64_t granule = granule_bytes / element_bytes(kernels, call);
  const bool is_long = is_streamed(call.k()) && call.n >= tuned::min_uncopied_granules * granule;
  const int64_t step = is_long ? call.n / granule * granule : call.n;
  int64_t first = 0;
  do {
    const Product part = call.stretch(first, step);
    kernels.in_float ? body(part, reinterpret_cast<float *>(buffer)) : body(part, buffer);
  } while ((first += step) < call.n);
}

}  // namespace

int64_t stretch_length(const BlockKernels &kernels, const Product &call, bool in_place,
                       int64_t stretches) {
  const int64_t each = element_bytes(kernels, call);
  const int64_t share = round_up(call.n * each / stretches, granule_bytes);
  return std::min(std::max(share, tuned::long_stretch_bytes), max_bytes(call.k(), in_place)) / each;
}

int64_t buffer_doubles(int64_t k, bool in_place) {
  return (x_vectors(k) + y_vectors(k, in_place)) * (max_bytes(k, in_place) + gap_bytes) / 8;
}

void add_products(const BlockKernels &kernels, const Product &call, bool upper, double *buffer) {
  in_parts(kernels, call, buffer,
           [&](const Product &part, auto *own) { add_products_in(kernels, part, upper, own); });
}

void update_stretch(const BlockKernels &kernels, const Update &call, double *buffer) {
  in_parts(kernels, call, buffer,
           [&](const Product &part, auto *own) { update_in(kernels, call.on(part), own); });
}

}  // namespace mvr::cpu

#include <cuComplex.h>
#include <thrust/complex.h>
#include <mvreduce/mvr_dot.hpp>
#include <mvreduce/mvr_updates.hpp>

#include <cuda/std/complex>

#include "support.hpp"

namespace test {
namespace {

template <class T, class Wide>
void check_type() {
  const mvr::Context cpu = mvr::Context::cpu();
  T x[] = {{1, 2}, {3, 4}};
  const T y[] = {{5, 6}, {7, 8}};
  Wide dot{};
  mvr::dotc(cpu, mvr::Vectors{x, 2}, mvr::Vectors{y, 2}, &dot);
  mvr::scale(cpu, dot, mvr::Vectors{x, 2});
  EXPECT_EQ(mvr::dotc(cpu, mvr::Vectors{x, 2}, mvr::Vectors{y, 2})[0], Z(70 * 70 + 8 * 8, 0));
}

TEST(ComplexTypes, PassWithoutACast) {
  check_type<mvr_c, mvr_z>();
  check_type<C, Z>();
  check_type<cuComplex, cuDoubleComplex>();
  check_type<cuDoubleComplex, Z>();
  check_type<cuda::std::complex<float>, cuda::std::complex<double>>();
  check_type<thrust::complex<double>, thrust::complex<double>>();
  static_assert(!std::is_convertible_v<mvr::Vectors<float3>, mvr::detail::VectorsOf<mvr_c>>);
  static_assert(!std::is_convertible_v<mvr::Vectors<const Z>, mvr::detail::VectorsOf<mvr_z>>);
}

}  // namespace
}  // namespace test

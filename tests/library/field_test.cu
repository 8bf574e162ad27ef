// mvr::Field, on the host and in a kernel, against the formula of the orders and against functors.
#include <mvreduce/field.hpp>
#include <mvreduce/mvr_conversions.hpp>
#include <mvreduce/mvr_dot.hpp>
#include <mvreduce/mvr_norms.hpp>

#include "support.hpp"

namespace test {
namespace {

constexpr int sites = 40, site = 12, n = sites * site;

template <class From, class To>
__host__ __device__ void copy_site(const From *from, To *to, int s) {
  mvr_z values[site];
  mvr::Field<const From, site>(from, sites).load(s, values);
  mvr::Field<To, site>(to, sites).store(s, values);
}

template <class From, class To>
__global__ void copy_sites(const From *from, To *to) {
  copy_site(from, to, static_cast<int>(threadIdx.x));
}

// Gives the scale and the rounding of a site whose largest part is `first` + i in its bits.
__host__ __device__ std::uint64_t rounding_of(std::uint32_t first, std::uint32_t i) {
  const auto largest = mvr::detail::bit_cast<float>(first + i);
  const float parts[] = {largest, largest * 0.37F, largest * -0.83F};
  std::int16_t integers[3];
  const float scale = mvr::detail::round_site(parts, 3, integers);
  return std::uint64_t{mvr::detail::bit_cast<std::uint32_t>(scale)} << 32 |
         std::uint64_t{static_cast<std::uint16_t>(integers[1])} << 16 |
         static_cast<std::uint16_t>(integers[2]);
}

__global__ void round_all(std::uint32_t first, std::uint64_t *roundings) {
  const std::uint32_t i = blockIdx.x * blockDim.x + threadIdx.x;
  roundings[i] = rounding_of(first, i);
}

class Fields : public OnBackend {
 protected:
  template <class To, class From>
  static Array<To> copied(const Array<From> &from) {
    Array<To> to(GetParam(), mvr::Field<To, site>::stride(sites));
    if (GetParam() == Backend::cuda) copy_sites<<<1, sites>>>(from.data(), to.data());
    for (int s = 0; GetParam() == Backend::cpu && s < sites; ++s)
      copy_site(from.data(), to.data(), s);
    return to;
  }

  // `to_variant` is the library's copy from z.
  template <class T, class Copy>
  void check_against_the_library(const Copy &to_variant) {
    const Array<mvr_z> x = array(random_values_as_z());
    const Array<T> ours = copied<T>(x), theirs(GetParam(), mvr::Field<T, site>::stride(sites));
    to_variant(context(), x.batch(), mvr::Vectors{theirs.data(), n});
    EXPECT_EQ(bits(ours.values()), bits(theirs.values()));

    const Array<mvr_z> back(GetParam(), n);
    mvr::copy_to_z(context(), mvr::Vectors{theirs.data(), n}, back.batch());
    EXPECT_EQ(bits(copied<mvr_z>(ours).values()), bits(back.values()));
  }

  std::vector<mvr_z> random_values_as_z() {
    std::vector<mvr_z> values;
    for (const Z value : random_values<Z>(n)) values.push_back({value.real(), value.imag()});
    return values;
  }
};
RUN_ON(Fields, Backend::cpu, Backend::cuda);

TEST_P(Fields, LoadAndStoreAsFunctorsDo) {
  check_against_the_library<mvr_qz>([](const auto &...all) { mvr::copy_to_qz(all...); });
  check_against_the_library<mvr_qc>([](const auto &...all) { mvr::copy_to_qc(all...); });
  check_against_the_library<mvr_qh>([](const auto &...all) { mvr::copy_to_qh(all...); });
  check_against_the_library<mvr_ch>([](const auto &...all) { mvr::copy_to_ch(all...); });
  check_against_the_library<mvr_c>([](const auto &...all) { mvr::copy_to_c(all...); });
}

ON_BACKENDS(FixedPoint, Backend::cuda);

TEST_P(FixedPoint, LargeSetsOfScalesRoundAsOnTheHost) {
  constexpr std::uint32_t fractions = 1 << 23;
  const Array<std::uint64_t> roundings(GetParam(), fractions);
  for (const std::uint32_t exponent : {0, 15, 127, 254}) {
    round_all<<<fractions / 256, 256>>>(exponent << 23, roundings.data());
    const std::vector<std::uint64_t> got = roundings.values();
    int different = 0;
    for (std::uint32_t i = 0; i < fractions; ++i)
      different += got[i] != rounding_of(exponent << 23, i);
    EXPECT_EQ(different, 0) << "with the exponent " << exponent;
  }
}

TEST_P(Fields, FollowTheFormulaOfTheOrders) {
  constexpr int group = 8, together = 3;
  using Grouped = mvr::detail::Element<mvr_z, site, group, together, false, false>;
  const std::vector<mvr_z> x = random_values_as_z();
  const std::vector<Grouped> stored = copied<Grouped>(array(x)).values();
  for (int s = 0; s < sites; ++s) {
    for (int c = 0; c < site; ++c) {
      const int at = s / group * group * site + c / together * group * together +
                     s % group * together + c % together;
      EXPECT_EQ(stored[at].stored.im, x[s * site + c].im);
    }
  }
}

TEST_P(Fields, ABatchLeavesRoomForItsScales) {
  const Array<mvr_qh> fields(GetParam(), std::size_t{2} * 16);
  const mvr::Vectors batch{fields.data(), site, 2};
  EXPECT_EQ(batch.stride, 16);  // 12 elements and a scale, rounded up to 16 bytes
  std::vector<Z> values(site, 32767);
  values.resize(values.size() * 2, 2 * 32767);
  mvr::copy_to_qh(context(), array(values).batch(2), batch);
  EXPECT_EQ(mvr::norm2(context(), batch)[1], 4 * mvr::norm2(context(), batch)[0]);
  EXPECT_NEAR(mvr::nrm2(context(), batch)[0], 32767 * std::sqrt(site), 0.1);
}

TEST_P(Fields, CudasHalfTypesPassWithoutACast) {
  const Array<__half> halves = array(std::vector<__half>{__float2half(3), __float2half(4)});
  EXPECT_EQ(mvr::nrm2(context(), halves.batch())[0], 5);
  const mvr::Vectors pair{reinterpret_cast<const __half2 *>(halves.data()), 1};
  EXPECT_EQ(mvr::dotu(context(), pair, pair)[0], Z(-7, 24));
  const auto brain = array(std::vector<__nv_bfloat16>{__float2bfloat16(5), __float2bfloat16(12)});
  EXPECT_EQ(mvr::nrm2(context(), brain.batch())[0], 13);
}

TEST_P(Fields, AGroupedOrderIsNotSentFromTheHost) {
  const mvr::Context own = new_context();
  own.set_host_vectors(true);
  alignas(16) const mvr_qh zeros[16] = {};
  const auto norm = [&] { EXPECT_EQ(mvr::norm2(own, mvr::Vectors{zeros, site})[0], 0); };
  const char *wanted = GetParam() == Backend::cuda ? "order does not allow" : "not refused";
  EXPECT_NE(refusal(norm).find(wanted), std::string::npos);
}

}  // namespace
}  // namespace test

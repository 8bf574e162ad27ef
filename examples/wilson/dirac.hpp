// The Wilson-Dirac operator at one site, for the CPU and the GPU alike.
#pragma once

#include <cstdint>

#ifdef __CUDACC__
#define ANYWHERE __host__ __device__ __forceinline__
#else
#define ANYWHERE inline
#endif

#if defined(__CUDA_ARCH__)
#define UNROLLED _Pragma("unroll")
#elif defined(__CUDACC__)
#define UNROLLED
#else
#define UNROLLED _Pragma("GCC unroll 4")
#endif

namespace wilson {

// The library takes any type that is laid out like this, std::complex and cuComplex among them.
template <class R>
struct alignas(2 * sizeof(R)) Complex {
  R re, im;

  ANYWHERE Complex operator+(Complex b) const { return {re + b.re, im + b.im}; }
  ANYWHERE Complex operator*(R b) const { return {re * b, im * b}; }
  ANYWHERE Complex operator*(Complex b) const {
    return {re * b.re - im * b.im, re * b.im + im * b.re};
  }
  [[nodiscard]] ANYWHERE Complex conj() const { return {re, -im}; }
  [[nodiscard]] ANYWHERE Complex times_i_to(int power) const {
    const Complex turned = (power & 1) != 0 ? Complex{-im, re} : *this;
    return (power & 2) != 0 ? Complex{-turned.re, -turned.im} : turned;
  }
};

constexpr int spins = 4, colours = 3, components = spins * colours;
constexpr int sources = components;

// x runs fastest and t slowest.
struct Lattice {
  int extent[4];

  [[nodiscard]] ANYWHERE int slice() const { return extent[0] * extent[1] * extent[2]; }
  [[nodiscard]] ANYWHERE int sites() const { return slice() * extent[3]; }

  // The site one step forward (+1) or back (-1) along mu, around the periodic boundary.
  [[nodiscard]] ANYWHERE int neighbour(int site, int mu, int step) const {
    int stride = 1;
    for (int nu = 0; nu < mu; ++nu) stride *= extent[nu];
    const int x = site / stride % extent[mu];
    return site + ((x + step + extent[mu]) % extent[mu] - x) * stride;
  }
};

// M = 1 - kappa D, or its adjoint, on one rank's time slices. A field is
// [source][site][spin][colour].
template <class R>
struct Dirac {
  Lattice lattice;          // of those slices alone
  const Complex<R> *links;  // [site][mu][row][column], from the slice before the first
  // A field's slices before the first and after the last. Null where time wraps around instead.
  const Complex<R> *before, *after;
  R kappa;

  template <bool Adjoint>
  ANYWHERE void at(int source, int site, const Complex<R> *in, Complex<R> *out) const {
    const int slice = lattice.slice();
    const auto spinor = [&](int x) {
      return (std::int64_t{source} * lattice.sites() + x) * components;
    };
    const auto beyond = [&](const Complex<R> *halo) {
      return halo + (std::int64_t{source} * slice + site % slice) * components;
    };
    const auto link = [&](int x, int mu) { return links + (std::int64_t{slice + x} * 4 + mu) * 9; };
    Complex<R> sum[components] = {};
    UNROLLED
    for (int mu = 0; mu < 4; ++mu) {
      const int ahead = lattice.neighbour(site, mu, +1), behind = lattice.neighbour(site, mu, -1);
      const bool is_split = mu == 3 && before != nullptr;
      hop<false>(sum, mu, !Adjoint, link(site, mu),
                 is_split && ahead <= site ? beyond(after) : in + spinor(ahead));
      hop<true>(sum, mu, Adjoint, link(mu == 3 ? site - slice : behind, mu),
                is_split && behind >= site ? beyond(before) : in + spinor(behind));
    }
    for (int i = 0; i < components; ++i)
      out[spinor(site) + i] = in[spinor(site) + i] + sum[i] * -kappa;
  }

 private:
  // sum += (1 -+ gamma_mu) U psi. The projector has rank 2, so two spins give the other two.
  template <bool Dagger>
  ANYWHERE static void hop(Complex<R> *sum, int mu, bool minus, const Complex<R> *u,
                           const Complex<R> *psi) {
    // Row s of gamma_mu, in the DeGrand-Rossi basis, has i^power[mu][s] in the column `partner`.
    constexpr int power[4][2] = {{1, 1}, {2, 0}, {1, 3}, {0, 0}};
    UNROLLED
    for (int s = 0; s < 2; ++s) {
      const int partner = mu < 2 ? 3 - s : 2 + s, phase = power[mu][s] + (minus ? 2 : 0);
      Complex<R> half[colours];
      for (int c = 0; c < colours; ++c) {
        half[c] = psi[s * colours + c] + psi[partner * colours + c].times_i_to(phase);
      }
      for (int row = 0; row < colours; ++row) {
        Complex<R> product{};
        for (int c = 0; c < colours; ++c) {
          product =
              product + (Dagger ? u[c * colours + row].conj() : u[row * colours + c]) * half[c];
        }
        sum[s * colours + row] = sum[s * colours + row] + product;
        sum[partner * colours + row] = sum[partner * colours + row] + product.times_i_to(-phase);
      }
    }
  }
};

}  // namespace wilson

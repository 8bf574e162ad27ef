// A batch in any layout. All between its elements is NaN, which spoils a read that strays.
#pragma once

#include <algorithm>
#include <cstdlib>

#include "support.hpp"

namespace test {

struct Layout {
  int64_t inc, stride;
  int shift;  // floats or doubles past an aligned address
};

inline std::ostream &operator<<(std::ostream &out, const Layout &layout) {
  return out << "inc " << layout.inc << ", stride " << layout.stride << ", shift " << layout.shift;
}

template <class T>
class Batch {
 public:
  using Part = decltype(std::real(T{}));

  // `source` is repeated as often as needed.
  Batch(Backend backend, const std::vector<T> &source, int64_t n, int64_t count, Layout layout)
      : n_(n),
        count_(count),
        layout_(layout),
        origin_(layout.stride < 0 ? (1 - count) * layout.stride : 0),
        host_(filled(source)),
        memory_(backend, host_) {}

  [[nodiscard]] mvr::Vectors<T> vectors() const {
    T *first = n_ == 0 ? nullptr : reinterpret_cast<T *>(memory_.data() + layout_.shift) + origin_;
    return {first, n_, count_, layout_.inc, layout_.stride};
  }

  [[nodiscard]] Exact at(int64_t v, int64_t i) const {
    return {host_[place(v, i)], parts == 2 ? host_[place(v, i) + 1] : 0};
  }

  // Brings at() up to date with what a call wrote.
  void fetch() { host_ = memory_.values(); }

 private:
  static constexpr int64_t parts = std::is_class_v<T> ? 2 : 1;

  [[nodiscard]] int64_t place(int64_t v, int64_t i) const {
    const int64_t step = layout_.inc < 0 ? n_ - 1 - i : i;
    return layout_.shift + parts * (origin_ + v * layout_.stride + step * std::abs(layout_.inc));
  }

  [[nodiscard]] std::vector<Part> filled(const std::vector<T> &source) const {
    if (n_ == 0) return {};
    const int64_t last = (count_ - 1) * std::abs(layout_.stride) + (n_ - 1) * std::abs(layout_.inc);
    std::vector<Part> memory(layout_.shift + parts * (last + 1), static_cast<Part>(nan));
    for (int64_t k = 0; k < n_ * count_; ++k) {
      const T &value = source[k % source.size()];
      memory[place(k / n_, k % n_)] = std::real(value);
      if (parts == 2) memory[place(k / n_, k % n_) + 1] = std::imag(value);
    }
    return memory;
  }

  int64_t n_, count_;
  Layout layout_;
  int64_t origin_;
  std::vector<Part> host_;
  Array<Part> memory_;
};

}  // namespace test

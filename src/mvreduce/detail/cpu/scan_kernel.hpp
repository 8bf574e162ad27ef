// The CPU kernels of a scan, for a generated Operator with Element, identity() and combine().
#pragma once

#include <mvreduce/detail/abi/cpu.hpp>
#include <mvreduce/detail/numeric/math.hpp>

#include <cstdint>
#include <cstring>

namespace mvr::cpu {

template <class Operator>
struct Scanner {
  using Element = typename Operator::Element;
  using Value = decltype(Operator::identity());

  static Carry total(const Stretch &stretch) {
    // Four parts at once hide the operator's latency.
    const std::int64_t part = stretch.length / 4;
    Value a = Operator::identity(), b = a, c = a, d = a;
    for (std::int64_t i = 0; i < part; ++i) {
      a = Operator::combine(a, read(stretch, i));
      b = Operator::combine(b, read(stretch, part + i));
      c = Operator::combine(c, read(stretch, 2 * part + i));
      d = Operator::combine(d, read(stretch, 3 * part + i));
    }
    for (std::int64_t i = 4 * part; i < stretch.length; ++i)
      d = Operator::combine(d, read(stretch, i));
    return carry_of(Operator::combine(Operator::combine(a, b), Operator::combine(c, d)));
  }

  static Carry combine(const Carry &earlier, const Carry &later) {
    return carry_of(Operator::combine(value_of(earlier), value_of(later)));
  }

  static void scan(const Stretch &given, const Carry *before) {
    const Stretch stretch = given;  // which y cannot alias
    Value running = before != nullptr ? value_of(*before) : Operator::identity();
    for (std::int64_t i = 0; i < stretch.length; ++i) {
      const Value next = Operator::combine(running, read(stretch, i));
      *reinterpret_cast<Element *>(stretch.y + i * stretch.y_step) =
          math::to<Element>(stretch.exclusive ? running : next);
      running = next;
    }
  }

  static constexpr ScanKernels kernels{total, combine, scan};

 private:
  MVR_INLINE static Value read(const Stretch &stretch, std::int64_t i) {
    return math::widened(*reinterpret_cast<const Element *>(stretch.x + i * stretch.x_step));
  }

  static Carry carry_of(Value value) {
    Carry carry{};
    std::memcpy(&carry, &value, sizeof value);
    return carry;
  }

  static Value value_of(const Carry &carry) {
    Value value{};
    std::memcpy(&value, &carry, sizeof value);
    return value;
  }
};

}  // namespace mvr::cpu

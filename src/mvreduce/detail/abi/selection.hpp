// Which sites of a call's fields make up each vector of its batch.
#pragma once

#include <mvreduce/elements.h>
#include <mvreduce/portability.hpp>

namespace mvr::detail {

struct Position {
  std::int64_t field, site;
};

// One axis of a batch or of a vector. Kernels divide by its length with a multiplication.
struct Axis {
  std::int64_t length;
  std::uint64_t reciprocal;
  std::int64_t step;  // in the vector's number for an axis of the batch, and otherwise in sites

  MVR_INLINE static Axis of(std::int64_t length, std::int64_t step) {
    return {length, ~std::uint64_t{0} / (length > 0 ? length : 1), step};
  }

  // Gives rest % length, and leaves rest / length in `rest`.
  MVR_INLINE std::int64_t take_digit(std::int64_t &rest) const {
    if ((rest | length) >> 32 == 0) {  // the same in a third of a GPU's instructions
      const auto all = static_cast<std::uint32_t>(rest), each = static_cast<std::uint32_t>(length);
      const auto low = static_cast<std::uint32_t>(
          std::uint64_t{all} * static_cast<std::uint32_t>(reciprocal >> 32) >> 32);
      const std::uint32_t digit = all - low * each;
      rest = digit < each ? low : low + 1;
      return digit < each ? digit : digit - each;
    }
    const auto low = static_cast<std::int64_t>(
        static_cast<__uint128_t>(static_cast<std::uint64_t>(rest)) * reciprocal >> 64);
    const std::int64_t digit = rest - low * length;  // the quotient is `low`, or one more
    rest = digit < length ? low : low + 1;
    return digit < length ? digit : digit - length;
  }
};

// The runs, the view or the segments of one call. Without any, each vector is one whole field.
//
// A vector's number and a site's index are split into a digit for each axis. In a view each
// argument has Strides of its own, so the functions here tell move(axis, digit) of each digit.
struct Selection {
  static constexpr int max_axes = 8;

  std::int64_t sites = 0;                   // in each vector, unless they are segments
  std::int64_t joined = 1;                  // the consecutive fields that a vector has sites of
  std::int64_t slices = 1, slice_step = 0;  // the vectors that those fields make
  std::int64_t first = 0;
  // The batch's axes come first, and then the vector's, each from the fastest. A vector that is
  // one line of sites needs none. What is left of a number or an index selects the field.
  int batch_axes = 0, axes = 0;
  Axis axis[max_axes] = {};
  // With offsets, each line is cut into this many vectors. Or else, if `are_apart`, each segment is
  // a field of its own, and the offsets only give the lengths.
  const std::int64_t *offsets = nullptr;
  std::int64_t segments = 1;
  bool are_apart = false;
  bool has_many_lines = false;  // it is a view, in which each vector has several

  struct Stay {
    MVR_INLINE void operator()(int /*axis*/, std::int64_t /*digit*/) const {}
  };

  template <class Move = Stay>
  MVR_INLINE Position origin(std::int64_t vector, const Move &move = {}) const {
    if (slices == 1) return {vector * joined, first};
    const std::int64_t group = vector < slices ? 0 : vector / slices,
                       slice = vector - group * slices;
    field_of(segments == 1 ? slice : slice / segments, move);
    return {group * joined, first + slice * slice_step};
  }

  // The same for a vector that is neither a slice of runs nor a segment, without a division.
  template <class Move>
  MVR_INLINE std::int64_t field_of(std::int64_t vector, const Move &move) const {
    MVR_ROLLED
    for (int a = 0; a < batch_axes; ++a) move(a, axis[a].take_digit(vector));
    return vector;
  }

  template <class Move = Stay>
  MVR_INLINE Position at(Position origin, std::int64_t i, const Move &move = {}) const {
    if (is_one_line()) return {origin.field, origin.site + i};
    MVR_ROLLED
    for (int a = batch_axes; a < axes; ++a) {
      const std::int64_t digit = axis[a].take_digit(i);
      origin.site += digit * axis[a].step;
      move(a, digit);
    }
    return {origin.field + i, origin.site};
  }

  [[nodiscard]] MVR_INLINE bool is_one_line() const { return axes == batch_axes; }
  // What a functor that gathers takes for the number of a vector's site i, which lies at `site`.
  [[nodiscard]] MVR_INLINE std::int64_t own_site(std::int64_t i, std::int64_t site) const {
    return has_many_lines ? i : site;
  }
  // Which of the offsets a vector starts at.
  [[nodiscard]] MVR_INLINE std::int64_t segment_of(std::int64_t vector) const {
    return are_apart ? vector : vector % segments;
  }
};

// Where one vector argument of a view has its elements, in bytes. The sites along a line are `site`
// apart, so that axis has a stride of 0. A grouped order places them itself.
struct Strides {
  static constexpr int max_site_axes = 8;

  std::int64_t site;
  std::int64_t axes[Selection::max_axes];
  std::int64_t components[max_site_axes];  // along those axes of a site that are longer than 1
  std::int64_t to_vector, to_element;      // along the fastest axis of the batch, and of the vector
};

// What a projection multiplies each site by. A functor that has none has a count of 1.
struct Weights {
  const mvr_z *data = nullptr;
  std::int64_t stride = 0, count = 1;
  std::int64_t sets = 1;  // which the vectors of the batch take in turn
  // In a window of a global batch, a field's `window_count` slices start at `window_first`.
  std::int64_t window_first = 0, window_count = 0;

  // Weight vector j of a vector of the batch.
  [[nodiscard]] MVR_INLINE const mvr_z *of(std::int64_t vector, std::int64_t j) const {
    if (sets == 1) return data + j * stride;
    if (window_count > 0) vector = window_first + vector % window_count;
    return data + (vector % sets * count + j) * stride;
  }
};

}  // namespace mvr::detail

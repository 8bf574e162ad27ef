// Turns what a functor does for each element into the shape of its kernels' tiles.
#pragma once

#include <mvreduce/detail/cuda/access/tile.cuh>

namespace mvr::cuda {

struct KernelTraits {
  int site;
  int packed_bytes;  // a vectorised pack is 16 bytes of a vector whose elements have this size
  int bytes_read, bytes_moved, operations;
  bool only_reduces;  // it writes no vector, and reduces no sites
  int binned_terms;   // the doubles that binned sums record for each element
  bool in_float;      // true if the functor computes in float, and not in double
  int rounded_sites;  // the vectors that it writes in fixed point
  int shares;         // the parts into which its binned sums are divided: see shares.cuh
  int piece;          // the elements of a site that a thread holds in registers at once
  bool holds_sites;   // false if its Site[...] parameters are too large for registers

  [[nodiscard]] MVR_INLINE constexpr int width(Form form) const {
    return site > 1 ? site : form == Form::vectorised ? 16 / packed_bytes : 1;
  }

  [[nodiscard]] MVR_INLINE constexpr int rows(KernelKey key) const {
    namespace t = tuning::kernel;
    if (key.form == Form::segments) {
      namespace v = tuning::views;
      const int fitting = v::segment_tile_bytes / bytes_moved;
      const int least = bytes_moved <= v::max_light_segment_bytes ? v::min_segment_rows : 2;
      return detail::minimum(rows({key.mode, Form::strided}), v::max_segment_rows,
                             fitting > least ? fitting : least);
    }
    const bool is_small = has_thread_per_vector(key.form);
    const int quick_elements =
        key.form == Form::strided ? t::strided_quick_elements : t::quick_tile_elements;
    const int max_elements = key.form == Form::thread_per_line ? t::thread_per_line_elements
                             : is_small                        ? t::thread_per_vector_elements
                             : only_reduces && is_quick(key)   ? quick_elements
                                                               : t::tile_elements;
    if (records(key) && shares > 1) {
      const int run = detail::minimum(t::shared_run, t::bytes_of_shared_run / bytes_read);
      return run > width(key.form) ? run / width(key.form) : 1;
    }
    if (in_float && key.form == Form::strided && site == 1)
      return detail::minimum(t::strided_float_elements, t::bytes_moved / bytes_moved + 1);
    const int elements =
        detail::minimum(max_elements * (packed_bytes < 4 ? 2 : 1),
                        (is_small ? t::thread_per_vector_bytes : t::bytes_in_flight) / bytes_read,
                        t::bytes_moved / bytes_moved, t::unrolled_operations / operations,
                        t::recorded_terms / (records(key) ? binned_terms : 1));
    const int min_elements = has_long_runs(key) ? t::min_float_run : 1;
    const auto min_rows = static_cast<int>(detail::ceil_div(min_elements, width(key.form)));
    return elements < min_rows * width(key.form) ? min_rows : elements / width(key.form);
  }

  // The blocks that a multiprocessor is to hold. 0 leaves the choice to the compiler, which will
  // spill a few registers to fit one more, so the default mode makes the choice itself.
  [[nodiscard]] MVR_INLINE constexpr int resident_blocks(KernelKey key) const {
    namespace t = tuning::kernel;
    if (has_thread_per_vector(key.form)) return 0;
    const int tile_bytes = rows(key) * width(key.form) * bytes_read;
    const bool is_light = only_reduces && operations <= t::light_operations;
    if (records(key) && shares > 1) return 1;
    if (records(key))
      return only_reduces && (is_light ? key.form == Form::vectorised : is_quick(key))
                 ? t::heavy_blocks
                 : 0;
    const int max_light_bytes =
        key.form == Form::segments ? tuning::views::max_light_segment_bytes : t::bytes_in_flight;
    if (is_light) return tile_bytes > max_light_bytes ? t::heavy_blocks : t::light_blocks;
    const bool is_large = tile_bytes > t::max_bytes_of_heavy_tile ||
                          operations > t::heavy_operations ||
                          rounded_sites > (key.form == Form::segments  ? 0
                                           : key.form == Form::strided ? 1
                                                                       : 2);
    return is_large ? 1 : t::heavy_blocks;
  }

 private:
  // Each tile of float sums ends with additions in double, which a longer tile makes rarer.
  [[nodiscard]] MVR_INLINE constexpr bool has_long_runs(KernelKey key) const {
    return in_float && only_reduces && key.form == Form::vectorised &&
           tuning::kernel::min_float_run * bytes_read <= tuning::kernel::bytes_moved;
  }

  [[nodiscard]] MVR_INLINE constexpr bool records(KernelKey key) const {
    return key.mode == Mode::reproducible && binned_terms > 0;
  }

  [[nodiscard]] MVR_INLINE constexpr bool is_quick(KernelKey key) const {
    return operations <= (key.form == Form::vectorised && !records(key)
                              ? tuning::kernel::quick_vectorised_operations
                              : tuning::kernel::quick_operations);
  }
};

// K is a kernel body that has its `traits`.
template <class K, Mode M, Form F>
using TilingOf = Tiling<K::traits.rows({M, F}), K::traits.width(F), K::traits.site, F,
                        K::traits.resident_blocks({M, F})>;

}  // namespace mvr::cuda

// What the CPU kernel of a functor of sites is made of.
#pragma once

#include <mvreduce/detail/cpu/kernel.hpp>
#include <mvreduce/detail/numeric/integers.hpp>

namespace mvr::cpu {

// The sites whose terms are made before any is added.
inline constexpr int chunk_sites = 16;

// Copy one site of a call's vector argument. Fixed-point values are floats outside it.
MVR_API void load_site(const detail::VectorInfo &info, const detail::VectorArgument &x,
                       std::int64_t n, detail::Position position, void *values) noexcept;
MVR_API void store_site(const detail::VectorInfo &info, const detail::VectorArgument &x,
                        std::int64_t n, detail::Position position, const void *values) noexcept;

// Adds `reals` terms of each site to as many sums. With weights, the terms are complex, and each is
// first multiplied by its site's weight.
MVR_API void add_sites(reducers::PlainSum *sums, int reals, const double *terms, int sites,
                       const mvr_z *weights) noexcept;
MVR_API void add_sites(reducers::BinnedSum *sums, int reals, const double *terms, int sites,
                       const mvr_z *weights) noexcept;

// A few sites of one of a task's vectors. In a projection each weight counts as a vector.
class SiteChunk {
 public:
  SiteChunk(const detail::Call &call, const Task &task, int v, std::int64_t first)
      : vector((task.first_vector + v) / call.weights.count),
        sites(static_cast<int>(detail::least<std::int64_t>(task.end - first, chunk_sites))),
        has_new_terms(v == 0 || vector * call.weights.count == task.first_vector + v),
        weights(call.weights.data == nullptr
                    ? nullptr
                    : call.weights.of(vector, (task.first_vector + v) % call.weights.count) +
                          first),
        selection_(call.selection()),
        origin_(selection_.origin(call.first_vector + vector)),
        first_(first) {}

  [[nodiscard]] detail::Position position(int i) const {
    return selection_.at(origin_, first_ + i);
  }

  const std::int64_t vector;
  const int sites;
  const bool has_new_terms;  // or else they are those of the weight before
  const mvr_z *const weights;

 private:
  detail::Selection selection_;
  detail::Position origin_;
  std::int64_t first_;
};

template <class T, int Entries>
void write_entries(const detail::Call &call, int position, std::int64_t vector,
                   const T (&entries)[Entries]) {
  std::memcpy(static_cast<T *>(call.results[position]) + vector * Entries, entries, sizeof entries);
}

// Whether the caller has passed one field for two vectors.
inline bool is_same_field(const detail::Call &call, const detail::VectorInfo *infos, int x, int y,
                          std::int64_t field) {
  return call.vectors[x].from(field, infos[x].element_bytes).pointer(0) ==
         call.vectors[y].from(field, infos[y].element_bytes).pointer(0);
}

}  // namespace mvr::cpu

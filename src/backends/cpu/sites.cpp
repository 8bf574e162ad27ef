#include <mvreduce/detail/numeric/contraction.hpp>
// What follows is compiled under it.
#include <mvreduce/detail/cpu/site_buffer.hpp>
#include <mvreduce/fixed_point.hpp>

#include <cstring>

namespace mvr::cpu {
namespace {

using namespace detail;
using std::int64_t;

// A copy whose usual sizes are known to the compiler, and so need no call.
MVR_INLINE void copy_run(void *to, const void *from, int bytes) {
  if (bytes == 16) {
    std::memcpy(to, from, 16);
  } else if (bytes == 8) {
    std::memcpy(to, from, 8);
  } else {
    std::memcpy(to, from, bytes);
  }
}

// One site of a vector.
class Site {
 public:
  Site(const VectorInfo &info, char *vector, int64_t index, int64_t sites)
      : vector_(vector),
        place_(info.order.place(index, sites, info.element_bytes)),
        bytes_(info.order.site * info.element_bytes),
        run_bytes_(info.order.together * info.element_bytes) {}

  void load(void *to) const {
    const char *run = vector_ + place_.first;
    for (int done = 0; done < bytes_; done += run_bytes_, run += place_.step)
      copy_run(static_cast<char *>(to) + done, run, run_bytes_);
  }

  void store(const void *from) const {
    char *run = vector_ + place_.first;
    for (int done = 0; done < bytes_; done += run_bytes_, run += place_.step)
      copy_run(run, static_cast<const char *>(from) + done, run_bytes_);
  }

  template <class Integer>
  void load_fixed(float *parts) const {
    Integer integers[2 * chunk_elements];
    float scale = 0;
    load(integers);
    std::memcpy(&scale, vector_ + place_.scale, sizeof scale);
    for (int i = 0; i < count_of<Integer>(); ++i)
      parts[i] = static_cast<float>(integers[i]) * scale;
  }

  template <class Integer>
  void store_fixed(const float *parts) const {
    Integer integers[2 * chunk_elements];
    const float scale = round_site(parts, count_of<Integer>(), integers);
    store(integers);
    std::memcpy(vector_ + place_.scale, &scale, sizeof scale);
  }

 private:
  template <class Part>
  [[nodiscard]] int count_of() const {
    return bytes_ / static_cast<int>(sizeof(Part));
  }

  char *vector_;
  Order::Place place_;
  int bytes_, run_bytes_;
};

// Calls body(site, position of its first element in the buffer) for each site of a chunk.
template <class Body>
void each_site(const VectorInfo &info, const VectorArgument &x, int64_t n, const Task &task,
               int64_t first, const Body &body) {
  const int k = info.order.site, length = task.length_at(first);
  const int64_t sites = n / k;
  for (int v = 0; v < task.vectors; ++v) {
    char *vector = first_element(x, task.first_vector + v, n, info.element_bytes);
    int64_t index = first / k;
    for (int i = 0; i < length; i += k)
      body(Site(info, vector, index++, sites), int64_t{v} * task.chunk + i);
  }
}

}  // namespace

void gather_sites(const VectorInfo &info, const VectorArgument &x, int64_t n, const Task &task,
                  int64_t first, void *buffer) noexcept {
  each_site(info, x, n, task, first, [&](const Site &site, int64_t at) {
    if (!info.order.has_scales)
      return site.load(static_cast<char *>(buffer) + at * info.element_bytes);
    float *parts = static_cast<float *>(buffer) + at * info.parts;
    info.element_bytes == info.parts ? site.load_fixed<std::int8_t>(parts)
                                     : site.load_fixed<std::int16_t>(parts);
  });
}

void scatter_sites(const VectorInfo &info, const VectorArgument &x, int64_t n, const Task &task,
                   int64_t first, const void *buffer) noexcept {
  each_site(info, x, n, task, first, [&](const Site &site, int64_t at) {
    if (!info.order.has_scales)
      return site.store(static_cast<const char *>(buffer) + at * info.element_bytes);
    const float *parts = static_cast<const float *>(buffer) + at * info.parts;
    info.element_bytes == info.parts ? site.store_fixed<std::int8_t>(parts)
                                     : site.store_fixed<std::int16_t>(parts);
  });
}

}  // namespace mvr::cpu

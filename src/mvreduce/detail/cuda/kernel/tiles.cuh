// A thread's walk over its share of a vector, a tile of packs at a time.
#pragma once

#include <mvreduce/detail/cuda/arch/memory.cuh>
#include <mvreduce/detail/cuda/kernel/thread_map.cuh>

#include <cstdint>

namespace mvr::cuda {

template <int Rows, int Width, int Site, Form Which, int Blocks = 0>
struct Tiling {
  static constexpr int rows = Rows, width = Width, site = Site, blocks = Blocks;
  static constexpr Form form = Which;
  static constexpr bool wide = Which == Form::wide, solo = Which == Form::solo;
  static constexpr bool has_edges = Width > Site;  // elements outside the whole packs
  // Where a thread may take a cache line in several loads, the first asks L2 for all of it. That
  // gains 15% on sites of 12 and 5% on short vectors, and would cost 1% on the other shapes.
  static constexpr Load load = Site > 1 || Rows >= 8 ? Load::whole_line : Load::plain;
};

template <int Size>
__device__ __forceinline__ char *first_of(const VectorOperand &operand, const Table<Size> &table,
                                          std::int64_t vector) {
  if (operand.first != nullptr) return operand.first + vector * operand.stride;
  if (table.uploaded != nullptr) wait_for_earlier_kernels();  // one of which has written it
  const std::uint64_t *words = table.uploaded != nullptr ? table.uploaded : table.words;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return reinterpret_cast<char *>(words[operand.stride + vector]);
}

// One vector of the batch.
template <class T>
struct Cursor {
  char *first;
  std::int64_t inc;

  Cursor() = default;

  template <int Size>
  __device__ __forceinline__ Cursor(const VectorOperand &operand, const Table<Size> &table,
                                    std::int64_t vector)
      : first(first_of(operand, table, vector)), inc(operand.inc) {}

  template <class Shape>
  [[nodiscard]] __device__ __forceinline__ std::int64_t pack_bytes() const {
    return Shape::width * (Shape::wide && Shape::width > 1 ? std::int64_t{sizeof(T)} : inc);
  }
};

// Up to Shape::rows packs. All their loads are issued before the first is used.
template <class Shape, bool Edge = false>
struct Tile {
  template <class T>
  struct Registers {
    Pack<T, Shape::width, Shape::wide> packs[Shape::rows];

    __device__ __forceinline__ T &operator()(int row, int k) { return packs[row].elements[k]; }
  };

  static constexpr bool is_edge = Edge;  // an element outside the packs, which comes out of turn
  static constexpr int elements = Shape::rows * Shape::width, sites = elements / Shape::site;

  std::int64_t pack;
  unsigned row_step;
  unsigned remaining;  // packs from the first to the end of the thread's reach
  int head;            // the index of the element that the cursors point to

  [[nodiscard]] __device__ __forceinline__ bool has(int row) const {
    return row * row_step < remaining;
  }

  // Calls body(row, k) for the first element k of each site.
  template <class Body>
  __device__ __forceinline__ void each_site(const Body &body) const {
    if constexpr (Shape::site == 1) keep_loads_above();
#pragma unroll
    for (int row = 0; row < Shape::rows; ++row) {
      if (row > 0 && !has(row)) break;
#pragma unroll
      for (int k = 0; k < Shape::width; k += Shape::site) body(row, k);
    }
  }

  __device__ __forceinline__ static int place(int row, int k) { return row * Shape::width + k; }

  [[nodiscard]] __device__ __forceinline__ std::int64_t index(int row, int k) const {
    return (pack + std::int64_t{row} * row_step) * Shape::width + k + head;
  }

  template <class T>
  __device__ __forceinline__ Registers<T> unloaded(const Cursor<T> & /*x*/) const {
    return {};
  }

  template <class T>
  __device__ __forceinline__ Registers<T> load(const Cursor<T> &x) const {
    Registers<T> values;
    each_address(x, [&](int row, const char *at) {
      values.packs[row].template load<Shape::load>(at, x.inc, has(row));
    });
    return values;
  }

  template <class T>
  __device__ __forceinline__ void prefetch(const Cursor<T> &x) const {
    const std::int64_t pack_bytes = x.template pack_bytes<Shape>();
    const char *at = x.first + pack * pack_bytes;
#pragma unroll 1
    for (unsigned done = 0; done < remaining; done += row_step, at += row_step * pack_bytes)
      prefetch_to_l2(at);
  }

  template <class T>
  __device__ __forceinline__ void store(const Cursor<T> &x, const Registers<T> &values) const {
    each_address(x, [&](int row, char *at) {
      if (has(row)) values.packs[row].store(at, x.inc);
    });
  }

  template <class T, class Body>
  __device__ __forceinline__ void each_address(const Cursor<T> &x, const Body &body) const {
    const std::int64_t pack_bytes = x.template pack_bytes<Shape>();
    const std::int64_t step = row_step * pack_bytes;
    char *at = x.first + pack * pack_bytes;
#pragma unroll
    for (int row = 0; row < Shape::rows; ++row, at += step) {
      asm volatile("" : "+l"(at));  // or each row's offset is kept in two registers of its own
      body(row, at);
    }
  }
};

template <class Shape>
class Walk {
 public:
  __device__ __forceinline__ Walk(const Launch &launch, const Place &place, int head = 0)
      : launch_(launch),
        head_(head),
        first_(blockIdx.x * launch.share_step + place.lane * launch.lane_step),
        end_(place.active ? min(first_ + launch.reach, packs()) : 0),
        first_edge_(place.active && blockIdx.x == gridDim.x - 1
                        ? (1U << launch.lanes_log2) - 1 - place.lane
                        : block_threads) {}

  // Moves the cursors on to their first whole packs.
  template <class First, class... Others>
  __device__ __forceinline__ static Walk over(const Launch &launch, const Place &place,
                                              Cursor<First> &x, Cursor<Others> &...others) {
    const auto short_of_boundary =
        static_cast<unsigned>(-reinterpret_cast<std::uintptr_t>(x.first)) % 16;
    const unsigned bytes = Shape::has_edges && launch.has_heads ? short_of_boundary : 0;
    x.first += bytes;
    ((others.first += bytes), ...);
    return {launch, place, static_cast<int>(bytes / sizeof(First))};
  }

  // Starts the first tile on its way from DRAM while the kernel before this one is still ending,
  // and a stub, whose few bytes would not repay a wait of their own.
  template <class... T>
  __device__ __forceinline__ void prefetch(const Cursor<T> &...x) const {
    const auto tile_from = [&](std::int64_t pack) {
      if (pack < end_) (tile_at(pack).prefetch(x), ...);
    };
    if (group_index() < launch_.prefetching_groups) tile_from(first_);
    if (launch_.stub != 0) tile_from(first_ + launch_.stub);
  }

  template <class Body>
  __device__ __forceinline__ void each_tile(const Body &body) const {
#pragma unroll 1
    for (std::int64_t pack = first_; pack < end_; pack += tile_step()) body(tile_at(pack));
    if constexpr (Shape::has_edges) {  // by the last threads, which have the fewest packs
      const int edges = head_ + static_cast<unsigned>(launch_.n - head_) % Shape::width;
#pragma unroll 1
      for (int edge = first_edge_; edge < edges; edge += 1 << launch_.lanes_log2) {
        const std::int64_t skipped = edge < head_ ? 0 : packs() * Shape::width;
        body(Tile<Tiling<1, 1, 1, Form::narrow>, true>{skipped + edge - head_, 0, 1, head_});
      }
    }
  }

 private:
  [[nodiscard]] __device__ __forceinline__ unsigned tile_step() const {
    return Shape::rows * launch_.row_step;
  }

  [[nodiscard]] __device__ __forceinline__ Tile<Shape> tile_at(std::int64_t pack) const {
    auto remaining = static_cast<unsigned>(min(end_ - pack, std::int64_t{tile_step()}));
    asm volatile("" : "+r"(remaining));  // or row 0's loads, known to be wanted, sink to their use
    return {pack, launch_.row_step, remaining, head_};
  }

  [[nodiscard]] __device__ __forceinline__ std::int64_t packs() const {
    return static_cast<std::int64_t>(static_cast<std::uint64_t>(launch_.n - head_) / Shape::width);
  }

  const Launch &launch_;
  int head_;
  std::int64_t first_, end_;
  int first_edge_;
};

}  // namespace mvr::cuda

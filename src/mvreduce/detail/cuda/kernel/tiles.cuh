// A thread's walk over its part of a vector, a tile of packs at a time.
#pragma once

#include <mvreduce/detail/cuda/arch/dependent_launch.cuh>
#include <mvreduce/detail/cuda/arch/scheduling.cuh>
#include <mvreduce/detail/cuda/block/pack.cuh>
#include <mvreduce/detail/cuda/kernel/thread_map.cuh>

namespace mvr::cuda {

// A tile is the Rows packs, of Width elements each, that a thread has in flight at once.
template <int Rows, int Width, int Site, Form Which, int Blocks = 0>
struct Tiling {
  static constexpr int rows = Rows, width = Width, site = Site, resident_blocks = Blocks;
  static constexpr Form form = Which;
  static constexpr bool vectorised = Which == Form::vectorised,
                        thread_per_vector = Which == Form::thread_per_vector;
  static constexpr bool has_edges = Width > Site;  // elements outside the whole packs
  static constexpr Load load =
      Site > 1 || Rows >= tuning::kernel::whole_line_rows ? Load::whole_line : Load::plain;
};

// For an element outside the whole packs.
using EdgeTiling = Tiling<1, 1, 1, Form::strided>;

template <int Size>
__device__ __forceinline__ char *first_of(const VectorOperand &operand, const Table<Size> &table,
                                          std::int64_t vector) {
  if (operand.first != nullptr) return operand.first + vector * operand.stride;
  if (table.uploaded != nullptr) wait_for_earlier_kernels();  // one of them uploads the table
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
    return Shape::width * (Shape::vectorised && Shape::width > 1 ? std::int64_t{sizeof(T)} : inc);
  }
};

template <class Format>
class GroupedCursor;

// Moves the cursors on to the first one's next 16-byte boundary. Gives the elements passed over.
template <class First, class... Others>
__device__ __forceinline__ int peel(Cursor<First> &x, Cursor<Others> &...others) {
  const unsigned bytes = static_cast<unsigned>(-reinterpret_cast<std::uintptr_t>(x.first)) % 16;
  x.first += bytes;
  ((others.first += bytes), ...);
  return static_cast<int>(bytes / sizeof(First));
}

// Up to Shape::rows packs. All their loads are issued before the first is used.
template <class Shape, bool Edge = false>
struct Tile {
  template <class T>
  struct Registers {
    Pack<T, Shape::width, Shape::vectorised> packs[Shape::rows];

    __device__ __forceinline__ T &operator()(int row, int k) { return packs[row].elements[k]; }
  };

  static constexpr bool is_edge = Edge;  // an element outside the packs, which comes out of turn
  static constexpr int elements = Shape::rows * Shape::width, sites = elements / Shape::site;

  std::int64_t pack;
  unsigned row_step;
  unsigned remaining;  // packs from the first to the end of the thread's reach
  int peeled;          // the peeled elements, which lie before the one that the cursors point to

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

  __device__ __forceinline__ static int position(int row, int k) { return row * Shape::width + k; }

  [[nodiscard]] __device__ __forceinline__ std::int64_t index(int row, int k) const {
    return (pack + std::int64_t{row} * row_step) * Shape::width + k + peeled;
  }

  template <class T>
  __device__ __forceinline__ Registers<T> unloaded(const Cursor<T> & /*x*/) const {
    return {};
  }

  template <class T>
  struct Loading {
    Registers<T> &values;
    const Cursor<T> &from;
  };

  template <class T>
  __device__ __forceinline__ static Loading<T> into(Registers<T> &values, const Cursor<T> &from) {
    return {values, from};
  }

  // As load() does for each vector, for a functor that has sites.
  template <class... T>
  __device__ __forceinline__ void load_sites(const Loading<T> &...each) const {
    if constexpr (Shape::rows == 1 &&
                  (Pack<T, Shape::width, Shape::vectorised>::can_load_together && ...)) {
      if (__activemask() == ~0U) {  // not so at the end of a vector
        (each.values.packs[0].template load_together<Shape::load>(
             each.from.first + pack * each.from.template pack_bytes<Shape>()),
         ...);
        keep_loads_above();
        (each.values.packs[0].swap_words(), ...);
        return;
      }
    }
    ((each.values = load(each.from)), ...);
  }

  // `Size` elements of a site that is too long for registers, from element `first` on.
  template <int Size>
  [[nodiscard]] __device__ __forceinline__ Tile<Tiling<1, Size, Size, Shape::form>> piece(
      int row, int first) const {
    return {(pack + std::int64_t{row} * row_step) * (Shape::site / Size) + first / Size, 0, 1, 0};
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

  // A vector of a grouped order knows where its sites lie: see grouped.cuh.
  template <class Format>
  __device__ __forceinline__ void prefetch(const GroupedCursor<Format> &x) const {
    x.prefetch(*this);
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
      make_opaque(at);  // or each row's offset is kept in two registers of its own
      body(row, at);
    }
  }
};

// Takes the place of reducers::in_one_run for such a site, whose terms would not fit either.
template <int Size, bool OutOfTurn = false, class Accumulator, class Body>
__device__ __forceinline__ void term_by_term(Accumulator &accumulator, const Body &body) {
  static_assert(!OutOfTurn, "a functor with sites has no elements outside its packs");
  body(accumulator);
}

// The tiles of one thread.
template <class Shape>
class Walk {
 public:
  __device__ __forceinline__ Walk(const Launch &launch, const ThreadMap &thread, int peeled = 0)
      : launch_(launch),
        peeled_(peeled),
        first_(block_index(launch).block * launch.block_step + thread.rank * launch.thread_step),
        end_(thread.active ? min(first_ + launch.reach, packs()) : 0),
        first_edge_(thread.active && block_index(launch).block == block_index(launch).blocks - 1
                        ? (1U << launch.threads_log2) - 1 - thread.rank
                        : block_threads) {}

  // Also moves the cursors past any peeled elements, to their first whole packs.
  template <class... T>
  __device__ __forceinline__ static Walk over(const Launch &launch, const ThreadMap &thread,
                                              Cursor<T> &...x) {
    if constexpr (Shape::has_edges && sizeof...(T) > 0) {
      return {launch, thread, launch.peels ? peel(x...) : 0};
    } else {
      return {launch, thread};
    }
  }

  // Starts the first tile on its way from DRAM while the kernel before this one is still ending,
  // and also a tail tile, whose few bytes would not repay a wait of their own.
  template <class... Cursors>
  __device__ __forceinline__ void prefetch(const Cursors &...x) const {
    const auto tile_from = [&](std::int64_t pack) {
      if (pack < end_) (tile_at(pack).prefetch(x), ...);
    };
    if (blockIdx.z * gridDim.y + blockIdx.y < launch_.prefetching_rows) tile_from(first_);
    if (launch_.tail_tile != 0) tile_from(first_ + launch_.tail_tile);
  }

  // Starts the site after this tile's on its way, where that pays.
  template <class... T>
  __device__ __forceinline__ void prefetch_site_after(const Tile<Shape> &tile,
                                                      const Cursor<T> &...x) const {
    if constexpr (Shape::rows == 1 && Shape::vectorised &&
                  ((Shape::site * sizeof(T) <= tuning::kernel::most_prefetched_site_bytes) &&
                   ...)) {
      const std::int64_t next = tile.pack + tile_step();
      if (next < end_) (prefetch_to_l2(x.first + next * x.template pack_bytes<Shape>()), ...);
    }
  }

  // Sites in fixed point take so much arithmetic that it pays to fetch the next tile meanwhile.
  template <class... Cursors>
  __device__ __forceinline__ void prefetch_tile_after(const Tile<Shape> &tile,
                                                      const Cursors &...x) const {
    if (tile.pack + tile_step() < end_) (tile_at(tile.pack + tile_step()).prefetch(x), ...);
  }

  template <class Body>
  __device__ __forceinline__ void each_tile(const Body &body) const {
#pragma unroll 1
    for (std::int64_t pack = first_; pack < end_; pack += tile_step()) body(tile_at(pack));
    if constexpr (Shape::has_edges) {  // by the last threads, which have the fewest packs
      const int end = edges();
#pragma unroll 1
      for (int edge = first_edge_; edge < end; edge += 1 << launch_.threads_log2)
        body(edge_at(edge, true));
    }
  }

  // The same a row at a time, for a whole warp, which stays together: a lane that has no more gets
  // empty rows. prefetch(row) gets each row some turns earlier.
  template <class Prefetch, class Body>
  __device__ __forceinline__ void each_row_of_warp(const Prefetch &prefetch,
                                                   const Body &body) const {
    const auto row_at = [&](std::int64_t pack) {
      return Tile<Tiling<1, Shape::width, Shape::site, Shape::form>>{
          pack, launch_.row_step, pack < end_ ? 1U : 0U, peeled_};
    };
#pragma unroll 1
    for (std::int64_t pack = first_; __any_sync(~0U, pack < end_); pack += launch_.row_step) {
      prefetch(row_at(pack + std::int64_t{tuning::kernel::rows_ahead} * launch_.row_step));
      body(row_at(pack));
    }
    if constexpr (Shape::has_edges) {  // which are fewer than the lanes
      const bool has_edge = first_edge_ < edges();
      if (__any_sync(~0U, has_edge)) body(edge_at(first_edge_, has_edge));
    }
  }

 private:
  [[nodiscard]] __device__ __forceinline__ unsigned tile_step() const {
    return Shape::rows * launch_.row_step;
  }

  [[nodiscard]] __device__ __forceinline__ Tile<Shape> tile_at(std::int64_t pack) const {
    auto remaining = static_cast<unsigned>(min(end_ - pack, std::int64_t{tile_step()}));
    make_opaque(remaining);  // or row 0's loads, known to be wanted, sink to their use
    return {pack, launch_.row_step, remaining, peeled_};
  }

  [[nodiscard]] __device__ __forceinline__ int edges() const {
    return peeled_ + static_cast<unsigned>(launch_.n - peeled_) % Shape::width;
  }

  [[nodiscard]] __device__ __forceinline__ Tile<EdgeTiling, true> edge_at(int edge,
                                                                          bool exists) const {
    const std::int64_t skipped = edge < peeled_ ? 0 : packs() * Shape::width;
    return {skipped + edge - peeled_, 0, exists ? 1U : 0U, peeled_};
  }

  [[nodiscard]] __device__ __forceinline__ std::int64_t packs() const {
    return static_cast<std::int64_t>(static_cast<std::uint64_t>(launch_.n - peeled_) /
                                     Shape::width);
  }

  const Launch &launch_;
  int peeled_;
  std::int64_t first_, end_;
  int first_edge_;
};

}  // namespace mvr::cuda

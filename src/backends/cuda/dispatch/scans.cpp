#include <backends/cuda/dispatch/scans.hpp>
#include <mvreduce/detail/numeric/integers.hpp>

#include <algorithm>

namespace mvr::cuda {
namespace {

using namespace detail;
using std::int64_t;
namespace tuned = tuning::scan;

constexpr int64_t most_tiles = int64_t{1} << (floor_log2(warp_threads) * scan_levels);
constexpr int64_t most_blocks = 1 << 30;

// A thread takes a whole row if a tile would be mostly empty, or if neighbouring rows are what lies
// side by side, and there are enough of them to keep the card busy or they are short.
bool goes_by_threads(const ScanCall &call) {
  return call.n <= tuned::short_row ||
         (is_interleaved(call.x) &&
          (call.count >= tuned::many_interleaved_rows || call.n <= tuned::short_interleaved_row));
}

}  // namespace

void scan(Workspace &workspace, const Scan &scan, const ScanCall &call) {
  const int64_t size = scan.element_bytes, items = scan_thread_bytes / size;
  const bool by_threads = goes_by_threads(call);
  const LoadedKernel &kernel = workspace.device.load(by_threads ? scan.cuda_kernels->by_threads
                                                                : scan.cuda_kernels->by_tiles);
  // One step of a warp's loads must stay within a row.
  const int least_threads_log2 = floor_log2(warp_threads * scan.alignment / scan_thread_bytes);
  const int threads_log2 = by_threads ? 0
                                      : std::clamp(ceil_log2(ceil_div(call.n, items)),
                                                   least_threads_log2, floor_log2(block_threads));
  const int64_t tile = by_threads ? call.n : items << threads_log2;
  const int64_t rows_in_block = block_threads >> threads_log2;

  // A launch takes as many rows as the scratch memory holds, or a piece of a very long one.
  const int64_t tiles = std::min(ceil_div(call.n, tile), most_tiles), piece = tiles * tile;
  const int64_t entries = tiles + tiles / (warp_threads - 1);
  const int64_t rows = tiles == 1       ? most_blocks
                       : piece < call.n ? 1
                                        : ScanScratch::capacity / entries;
  ScanScratch *scratch = &workspace.scratch()->scan;
  for (int64_t row = 0; row < call.count; row += rows) {
    for (int64_t first = 0, turn = 0; first < call.n; first += piece, turn ^= 1) {
      const auto operand = [&](const VectorArgument &x) -> VectorOperand {
        return {first_element(x, row, call.n, size) + first * x.inc * size, x.inc * size,
                x.stride * size};
      };
      const int64_t n = std::min(piece, call.n - first);
      ScanLaunch launch{operand(call.x),
                        operand(call.y),
                        n,
                        std::min(rows, call.count - row),
                        scratch,
                        first > 0 ? scratch->carries[turn ^ 1] : nullptr,
                        first + n < call.n ? scratch->carries[turn] : nullptr,
                        static_cast<unsigned>(ceil_div(n, tile)),
                        static_cast<unsigned>(entries),
                        static_cast<unsigned>(threads_log2),
                        (call.flags & MVR_SCAN_EXCLUSIVE) != 0};
      void *parameters[] = {&launch};
      workspace.launch(kernel, dim3(ceil_div(launch.count, rows_in_block) * launch.tiles),
                       block_threads, parameters);
    }
  }
}

}  // namespace mvr::cuda

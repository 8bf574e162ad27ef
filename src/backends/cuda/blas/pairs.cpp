// The block form of a functor. Its generated kernel takes a tile of pairs for one vector of a
// batch.
#include <backends/cuda/blas/blocks.hpp>
#include <backends/cuda/blas/packing.hpp>
#include <backends/cuda/dispatch/batches.hpp>
#include <runtime/blocks/pairs.hpp>

namespace mvr::cuda {

using namespace detail;
using std::int64_t;

void all_pairs(Workspace &workspace, const Functor &functor, const BlockCall &call) {
  const Kernel &kernel = *find(*functor.cuda_kernels, {Mode::plain, Form::all_pairs});
  const bool to_host = goes_to_host(workspace, functor.results[0].name, call.matrix);
  const int words = functor.results[0].words, size = functor.vectors[0].element_bytes;
  const int64_t side = side_of_panel(to_host, words);
  for (int64_t j = 0; j < call.k; j += side) {
    for (int64_t i = 0; i < call.m; i += side) {
      const BlockCall part = panel(call, functor, i, j, side, side);
      workspace.table.clear();
      PairsLaunch launch{workspace.table.operand(part.x, call.n, part.m, size),
                         workspace.table.operand(part.y, call.n, part.k, size),
                         {static_cast<std::uint64_t *>(part.matrix), false},
                         to_host ? part.m : call.ld,
                         static_cast<int>(part.m),
                         static_cast<int>(part.k)};
      if (to_host) {
        workspace.results.expect(part.m * part.k * words);
        launch.matrix =
            workspace.results.route(part.matrix, part.m * words, part.k, call.ld * words);
      }
      const int64_t tiles = ceil_div(part.m, pair_tile_side) * ceil_div(part.k, pair_tile_side);
      PlannedKernel planned(workspace, {functor, call.n, tiles, Arrangement::pairs}, kernel);
      void *parameters[] = {&planned.plan.launch, &launch,
                            &workspace.table.send(kernel.table_words)};
      planned.launch(parameters);
      if (to_host) workspace.results.collect(workspace.queue);
    }
  }
}

}  // namespace mvr::cuda

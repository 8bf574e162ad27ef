// Every number that was chosen by measurement. Nothing is timed at run time: the launch policy and
// the kernels read this table, so a call always runs in the same way.
//
// The times are from an H100. One that has no unit is a multiple of the floor, which
// docs/performance.md defines. "nrm2_d at 8,209 x 1,031" is 1,031 vectors of 8,209 elements.
#pragma once

#include <mvreduce/portability.hpp>

namespace mvr::detail::tuning {

using Size = std::int64_t;

// The tiles of a generated CUDA kernel, which are fixed when it is compiled.
namespace kernel {

// A thread loads up to this many bytes before it uses any, and loads and stores up to twice that.
inline constexpr int bytes_in_flight = 128, bytes_moved = 256;
// The most elements in a tile. A functor that only reduces, in a few operations, gets twice as
// many: stats_s at 12,582,912 x 1 takes 21.8 us with 32, and 22.3 with 16.
inline constexpr int tile_elements = 16, quick_tile_elements = 32;
// Its strided kernel would spill with a longer tile than this.
inline constexpr int strided_quick_elements = 24;
inline constexpr int quick_operations = 3, quick_vectorised_operations = 8;
// A tile of float sums has at least this many elements, so that a complex sum needs one instruction
// in double for every four of them.
inline constexpr int min_float_run = 16;
// Float arithmetic is meant for contiguous vectors. Its strided tiles are short, and quick to
// compile.
inline constexpr int strided_float_elements = 8;
// Long arithmetic hides the latency of loads by itself, so it is unrolled only this far.
inline constexpr int unrolled_operations = 400;
// The terms that binned sums may hold in registers until the tile ends.
inline constexpr int recorded_terms = 32;
// A warp that divides many binned sums among its lanes prefetches this many rows ahead.
inline constexpr int rows_ahead = 2;
// A thread that takes many binned sums in shares has runs of this length, if the bytes allow.
inline constexpr int shared_run = 4, bytes_of_shared_run = 384;
// The thread-per-vector kernel lives on its occupancy, so its tiles are small.
inline constexpr int thread_per_vector_bytes = 32, thread_per_vector_elements = 4;
// A view gives it longer vectors. With 4, sum_s over the middle axis of 262,144 x 16 x 16 takes 124
// us instead of 102.
inline constexpr int thread_per_line_elements = 8;
// The resident blocks of a light reduction. The compiler would squeeze in four, and dotc_z at
// 49,152 x 12 would take 10.2 us instead of 8.8.
inline constexpr int light_operations = 6, light_blocks = 3;
// Binned sums, and a few more operations, would spill at three blocks: binned dotc_z at 786,432 x 1
// would take 17.4 us instead of 14.2, and stats_s at 786,432 x 12 18.5 instead of 17.4.
inline constexpr int heavy_blocks = 2;
// Beyond these, a thread needs more than the 128 registers that two blocks leave it.
inline constexpr int max_bytes_of_heavy_tile = 160, heavy_operations = 100;
// With sites, or this many rows, a thread takes a cache line in several loads, so the first asks L2
// for all of it. That gains 15% on sites of 12 and 5% on short vectors, and costs 1% elsewhere.
inline constexpr int whole_line_rows = 8;
// A site that is a multiple of 64 bytes is loaded by this many lanes. heavy_quark_residual_z at
// 3,981,312 x 12 takes 503 us with four, 521 with two and 534 with one.
inline constexpr int lanes_of_site = 4;
// Other sites of up to this size are prefetched a tile ahead, if nothing is written. Without that,
// heavy_quark_residual_c takes 267 us there instead of 263. Longer sites lose by it.
inline constexpr int max_prefetched_site_bytes = 96;
// Loops over more words of an accumulator than this stay rolled. It spills in any case, and
// unrolled they would take minutes to compile.
inline constexpr int max_unrolled_words = 64;
// The partial results that a merging thread loads at once. Twice as many cost dotc_z at 49,152 x 1
// another 0.3 us.
inline constexpr int slot_bytes_in_flight = 64;
// Up to this size, one thread merges the accumulators of a block's warps faster than a warp does.
inline constexpr int serial_merge_bytes = 32;

}  // namespace kernel

// How a batch is laid over the grid.
namespace launch {

// A vector of this many tiles goes to one block, since a second tile costs less than retiring.
inline constexpr Size max_tiles_in_one_block = 2;
// So does a longer one among many others. Without this rule, nrm2_d at 8,209 x 1,031 takes 1.23
// instead of 1.01.
inline constexpr Size max_tiles_among_many = 5, many_groups = 100;
// So does any vector, if the vectors alone make dozens of waves.
inline constexpr Size max_split_groups = 1 << 14;
// A vector of three to this many warp tiles goes to one warp, which needs no barrier, once such
// warps fill half of the card. Otherwise nrm2_d at 2,053 x 12,007 takes 1.19 instead of 1.00.
inline constexpr Size max_warp_tiles = 5;
// With a larger accumulator than this, so does a vector of two warp tiles. Otherwise binned dotc_z
// at 256 x 131,072 takes 1.34 instead of 1.01.
inline constexpr Size small_accumulator_bytes = 32;
// From that size on, a thread among many short vectors gets a tile for each so many bytes of its
// accumulator. Otherwise binned stats_s at 144 x 40,009 takes 19 instead of 5.5 on an H200.
inline constexpr Size merged_bytes_for_each_tile = 5;
// Only with a larger accumulator than this may a vector have as few as two threads. With two,
// binned dotc_z there takes 1.62 instead of 1.25.
inline constexpr Size large_accumulator_bytes = 80;
// A vector that gives a warp this many tiles for each lane is left as it is. Otherwise binned
// dotc_norms_s at 1,008 x 5,003 takes 4.1 instead of 3.2.
inline constexpr Size tiles_that_repay_a_warp = 3;
// Blocks that only read should live long. With 8 tiles each, dotc_z at 12,582,912 x 1 takes 1.04
// instead of 1.01 on an H200.
inline constexpr Size tiles_per_reading_block = 32, max_waves = 16;
// Blocks that start early take whichever multiprocessors are free, so a wave with gaps is lopsided.
// With waves that are 65% full, dotc_s at 262,144 x 256 takes 1.11 instead of 1.02.
inline constexpr Size min_percent_of_wave = 90;
// Blocks of a few tiles lose more by retiring than by gaps. Without this rule, nrm2_s at 70,001 x
// 140 takes 1.12 instead of 1.01.
inline constexpr Size few_tiles = 8, min_percent_of_short_wave = 75;
// Once there are this many waves, blocks that write take one short run of the vector each.
// Otherwise cg_update_z at 786,432 x 12 takes 1.03 instead of 0.99.
inline constexpr Size min_waves_of_runs = 4;
// A run is one tile. A block that also retires takes two, or four if a tile is one row. Runs
// of four need four times the waves, or their last wave is too empty.
inline constexpr Size retiring_run_tiles = 2, retiring_run_rows = 4;
// Interleaved vectors are read a cache line across. With 64 bytes, dotc_z at 262,144 x 256 takes
// 1.27 instead of 1.03.
inline constexpr Size bytes_across = 128;
// Beside rows, they are read at least this many across. Writes count for more than reads, so rows
// are written no more across than that, and interleaved vectors more. Otherwise copy_s at 786,432 x
// 12 takes 1.91 instead of 1.01 to rows, and 1.23 instead of 1.07 from them.
inline constexpr Size mixed_vectors = 4, written_mixed_vectors = 16;
// One block takes all of a few interleaved vectors: otherwise dotc_z at 786,432 x 12 takes 1.38
// instead of 1.04. A few dozen vectors of floats also go 16 across, which shortens the last block's
// merge: otherwise nrm2_s at 165,888 x 48 takes 1.16 instead of 1.02.
inline constexpr Size few_vectors = 16, few_floats = 64;
// A small call whose merge would be longer than this gets fewer blocks. Otherwise interleaved
// nrm2_z at 49,152 x 12 takes 8.0 us instead of 6.9.
inline constexpr Size max_merged_bytes = 32 << 10;
// A merge of more rounds of loads than this gets a second level. Otherwise interleaved dotc_z at
// 49,152 x 12 takes 15.8 us instead of 9.6.
inline constexpr Size max_rounds_of_merge = 3;
// A small call is spread over this many blocks. Otherwise nrm2_s at 49,152 x 1 takes 3.4 us instead
// of 3.1.
inline constexpr Size min_blocks = 48;
// A block of up to this many tiles takes its ticket early. Otherwise dotc_z at 49,152 x 3 takes 5.0
// us instead of 4.1. Longer or interleaved blocks lose by it.
inline constexpr Size max_early_ticket_tiles = 4;
// A mostly empty last tile costs a block as much as a full one, so one that is at most a quarter
// full is prefetched. Otherwise dotc_d at 2,111 x 5,003 takes 1.08 instead of 0.99.
inline constexpr Size max_tiles_before_tail = 2, min_tails_in_tile = 4;
// A vector of one to one and a half tiles gets half a block, if there are this many waves of them.
// Otherwise dotc_d at 3,001 x 887 takes 18.4 us instead of 17.0. One that is only slightly over a
// tile needs more waves.
inline constexpr Size min_waves_of_halves = 1, min_waves_of_slight_halves = 4;
// Fewer threads than this would prefetch parts of cache lines, and nrm2_d at 12 x 1,048,576 would
// take 1.10 instead of 1.01.
inline constexpr Size min_prefetching_threads = 8;
// Many vectors of a few bytes get a thread each. Otherwise nrm2_s at 4 x 1,048,576 takes 1.38
// instead of 0.84.
inline constexpr Size thread_per_vector_bytes = 40, thread_per_vector_count = 1 << 16;
// Misaligned vectors of this length are peeled, and keep their vectorised loads. Otherwise nrm2_s
// at 25 x 1,048,576 takes 1.40 instead of 1.03.
inline constexpr Size min_peeled_elements = 16;

}  // namespace launch

// The kernel that makes all the passes of a functor.
namespace fused {

// The packs that a thread has in flight, over all the vectors of a pass.
inline constexpr int packs_in_flight = 12, max_rows = 4;
// The kernels for real doubles would spill with that many.
inline constexpr int real_packs_in_flight = 9;
// Vectors of up to this size share their blocks, and a thread has about this many packs of each.
// With two packs, cg_step_d at 200 x 50,000 takes 225 us instead of 194.
inline constexpr Size max_short_bytes = 16 << 10, short_packs = 4;
inline constexpr int short_blocks = 2;  // on a multiprocessor
// Whole sites have no such kernel. A shorter vector of them than this would leave most of a block
// idle, so its passes are launched apart.
inline constexpr Size min_bytes = 4 << 10;
// Of a longer vector than this little stays on the chip, and short-lived blocks use DRAM better.
inline constexpr Size max_bytes = 192 << 20;
// A stripe has at least this many rows.
inline constexpr Size min_rows = 2;
// A block that has polled this often for a stripe takes it that the stripe's block has not started.
// That must be longer than a block takes over its whole vector, since in a batch the last blocks of
// one vector hold up the first of the next. With 32 polls, cg_step_c at 1,990,656 x 12 takes 856
// us.
inline constexpr Size min_patience = 128, patience_per_row = 16;

}  // namespace fused

// The kernels of functors of sites.
namespace sites {

// The blocks on a multiprocessor. A projection, binned sums and gathering in double need the
// registers of the third.
inline constexpr int resident_blocks = 3, heavy_blocks = 2;
// Gathering in float gets a fourth, unless it sums arrays, or rounds several sites to fixed point.
// With three, a 16-bit Wilson operator on 24^3 x 48 x 12 takes 615 us instead of 516.
inline constexpr int light_gathering_blocks = 4;
// The vectors that a block takes side by side, if they gather through the same table. In a call of
// fewer waves than this it takes one: otherwise CG on 8^4 x 12 takes 49 us instead of 39.
inline constexpr Size vectors_in_block = 4, min_waves_side_by_side = 16;
// In a batch of at least so many vectors, the first prefetches what they all share. A Wilson
// operator on 24^3 x 48 x 12 then takes 12% less time, but on two vectors it would take 3% more.
inline constexpr Size min_sharing_vectors = 4;
// One strip of all the vectors' gathered fields has these bytes, and at least so many sites.
// Without strips, CG in double on 24^3 x 48 x 12 takes 8% longer. A field that is not many strips
// long has slices that fit in L2 as they are.
inline constexpr Size strip_bytes = 2560 << 10, min_strip_sites = 1024, min_strips = 128;
// Where teams share the loops, a block has up to this many sites in a third of the shared memory.
// With four sites, the nucleon and the pion take a third longer.
inline constexpr int max_team_sites = 8, team_bytes = 74 << 10, max_team_blocks = 5;
// The real sums of a projection that a thread of such a block holds, and the most weights.
inline constexpr int plain_team_sums = 16, binned_team_sums = 4, max_team_weights = 64;
// In a functor that gathers, a site of more bytes than this is not loaded before it is needed.
inline constexpr int max_early_bytes = 64;
// The tiles of 8 x 8 complex sums that a warp of a projection holds, and the most across.
inline constexpr int matrix_tiles = 10, max_weight_tiles = 5;
// The partial results that one block merges, if they are arrays and if they are not.
inline constexpr Size fan_in = 12, scalar_fan_in = 512;
// A call gets the fewest waves of blocks that are this full.
inline constexpr Size min_percent_of_wave = 88, max_waves = 8;
// The stages of four sites that a block of the meson field has in shared memory.
inline constexpr int pair_stages = 3;
// It adds its sums to the matrix when it ends, so it should have at least this many sites.
inline constexpr Size min_pair_sites = 64;

}  // namespace sites

// Views and segments.
namespace views {

// Vectors of at least these bytes use whole cache lines, whichever are read beside them.
inline constexpr Size min_whole_line_bytes = 512;
// The neighbouring bytes that the threads of a vector read at least, in each row of a tile.
inline constexpr Size min_row_bytes = 64;
// Among vectors enough for these waves, a thread has so many tiles, and a vector at least so many
// threads. With one tile, dotc_c of 5,184 x 24 x 1,536 against one of the 24 takes 918 us, not 531.
inline constexpr Size min_waves = 4, thread_tiles = 8, min_threads = 8;
// This many interleaved vectors of up to this length get a thread each.
inline constexpr Size thread_per_line_count = 1 << 18, thread_per_line_length = 128;
// Starting and ending a segment counts as much work as this many packs.
inline constexpr Size segment_cost = 16;
// A block of segments has at least this much work, and a launch at most this many waves.
inline constexpr Size min_block_work = 4096, max_waves = 4;
// A segment gets threads enough that each has about this many tiles, and no more than so many.
inline constexpr Size usual_tiles = 1, max_tiles = 8;
// Such a tile has about these bytes, within these numbers of packs. With more than the last number
// of bytes, a light reduction would spill.
inline constexpr int segment_tile_bytes = 64, min_segment_rows = 4, max_segment_rows = 8;
inline constexpr int max_light_segment_bytes = 48;
// A block prefetches this many of its own tiles ahead.
inline constexpr int tiles_ahead = 2;
// The segments that a block can put aside for more threads.
inline constexpr int max_put_aside = 512;
// The consecutive elements that a thread takes in a scan of segments.
inline constexpr int scan_items = 4;
// On the CPU, all the threads share a segment that has over this part of a call's work.
inline constexpr Size shared_segment_fraction = 64;
// The CPU copies vectors that are shorter than this, so that one kernel call takes many of them.
inline constexpr Size min_uncopied_elements = 64;

}  // namespace views

// block_dotc and block_axpy on the GPU.
namespace blocks {

// The packs of each vector that a lane of block_dotc has in flight, by the vectors in its tile.
// Each is the better of two choices, by 2 to 12% at 786,432 rows.
inline constexpr int depth_of_8 = 8, depth_of_16_by_8 = 4, depth_of_more = 2, depth_of_upper = 4;
inline constexpr int depth_of_upper_24 = 3;  // with 4, two resident blocks would spill
// The partial tiles that a merging thread loads at once.
inline constexpr int slots_in_flight = 6;
// A block of up to this many steps takes its ticket early. A longer one has little to gain.
inline constexpr Size max_early_ticket_steps = 256;
// A level of merging costs 1 us, which is what one block takes to collect this many entries.
inline constexpr Size max_merged_entries = 3072, max_levels = 3;
// A call of up to this many steps for each multiprocessor gets one block on each. With a full wave,
// block_dotc_z of 16 x 1 at 49,152 rows takes 9.2 us instead of 8.5.
inline constexpr Size max_steps_of_small_call = 3;
// block_axpy on up to this many y uses no matrix instructions. Its blocks are small, so that short
// vectors still reach every multiprocessor.
inline constexpr int few_columns = 4, few_threads = 128;
// Over more chunks than this a block's warps drift apart, and DRAM is 5% faster if a barrier makes
// them load together.
inline constexpr int max_chunks_without_barrier = 4;
// A direct kernel has tiles of up to this side: see blas/kernels/launches.hpp. It takes an update
// whose rows of X have up to these bytes, or that has few vectors y. cuBLAS wins from fewer y on.
inline constexpr int max_direct_side = 32, max_direct_row_bytes = 1024;
inline constexpr int max_narrow_columns = 16, max_columns_before_gemm = 8;
// Inner products of longer vectors than this are bound by DRAM, and their launches do not count.
// The direct kernel then keeps up only with a small tile, a nearly full one, or very few vectors y,
// which it reads again for each tile.
inline constexpr Size max_short_bytes = 2 << 20;
inline constexpr Size small_side = 16, min_full_side = 25, max_reread_columns = 4;
// On long vectors the staged kernel is ahead of cuBLAS up to this side and this many sums.
inline constexpr Size max_side_before_gemm = 80, max_sums_before_gemm = 4096;
// The terms that a thread gives a binned sum at once, and the most such runs it takes from a stage.
inline constexpr int binned_run = 8, binned_runs_in_stage = 8;
// The threads in a block of a staged or ordered update, and the elements that each of them copies.
inline constexpr int update_threads = 128, copied_elements = 8;
// The vectors of X whose sums a thread of the Gram-Schmidt step holds.
inline constexpr int gram_schmidt_vectors = 8;

}  // namespace blocks

// The model by which the staged block kernels choose their tiles. The times are cycles of one
// multiprocessor, and those of a square of sums and of loading an operand are for real numbers.
namespace tiles {

// They are fitted to the times of 22 shapes in all their likely tilings.
inline constexpr double square_cycles = 1.7, fragment_cycles = 1;
// A stage's barrier, and starting its copies.
inline constexpr double stage_cycles = 900;
inline constexpr double l2_bytes_per_cycle = 27, dram_bytes_per_cycle = 21;
// Of the shorter of arithmetic and copying, this much is not hidden behind the longer.
inline constexpr double exposed_share = 0.5;
// A block takes as long as this many stages to start and to write its sums.
inline constexpr Size stages_of_overhead = 2, max_waves = 4;
// The most elements in a stage of inner products.
inline constexpr int max_elements_log2 = 9;
// With shorter rows in a stage, the Gram-Schmidt step is quicker as two passes.
inline constexpr int min_row_bytes = 64;
// The threads on each multiprocessor that merge partial sums.
inline constexpr Size merging_threads = 1024;

}  // namespace tiles

// Scans on the GPU.
namespace scan {

// Enough tiles on each multiprocessor that some are loading while others look back.
inline constexpr int resident_blocks = 5;
// One thread takes a whole row if the row is this short. If the rows are interleaved, it also does
// where they are fairly short, or many enough to keep the card busy.
inline constexpr Size short_row = 8, short_interleaved_row = 64, many_interleaved_rows = 1 << 17;

}  // namespace scan

// What is remembered of the lists of vectors that calls have been given.
namespace lists {

// The latest lists, and their greatest length, which bounds the memory that they take.
inline constexpr int remembered = 32, max_remembered_words = 1 << 17;
// Fewer pointers than this are quicker to check for overlaps than to look up.
inline constexpr Size min_pointers_for_lookup = 32;

}  // namespace lists

// Between the host and the GPU.
namespace transfer {

// Up to this many words of results go through mapped memory, and more are copied.
inline constexpr Size max_mapped_words = 512;
// A launch has space for the lists and coefficients of this many vectors. More would slow every
// launch, by 0.3 us for 600 bytes.
inline constexpr int vectors_in_launch = 12;
// An upload costs the host 6 us, however little it carries. So a table of up to this size stays on
// the device, for a solver that passes the same lists in each iteration.
inline constexpr Size max_kept_words = 2048;
// Uploads pass through blocks of pinned memory of at least this size. The host waits for the stream
// only if it is so far ahead that the blocks would take more than the maximum.
inline constexpr Size min_pinned_words = 1 << 13, max_pinned_bytes = 64 << 20;
// A context that leaves a busy stream must wait for the device, unless its last call has recorded
// an event. An event keeps the next kernel from starting early, so only so many calls after a move
// do.
inline constexpr int recorded_calls = 1024;
// Memory that destroyed streams have left is freed once there is this much. Freeing waits for the
// device.
inline constexpr Size max_set_aside_bytes = 8 << 20;
// Shorter runs of results than this come to the host in one copy, and are put in their places
// there.
inline constexpr Size min_copied_run_bytes = 32 << 10;
// A chunk of host vectors is long enough that the 20 us between copies do not count, and short
// enough to stay in the host's cache.
inline constexpr Size chunk_bytes = 16 << 20;
// Shorter rows of pinned memory than this are gathered by the host, and not by the copy engine.
inline constexpr Size min_direct_row_bytes = 1024;

}  // namespace transfer

namespace cpu {

// The elements in hand at once, over all the vectors of a task. They and their terms stay in L1.
inline constexpr int chunk_elements = 512;
// The registers in which a sum is kept, and the terms that each of their lanes takes before it is
// added to the reducer. More terms would lose accuracy.
inline constexpr int chains = 4, float_terms = 32, double_terms = 128;
// A functor of sites takes as many sites at once as fit in these bytes for each of its vectors.
inline constexpr int split_bytes = 8 << 10, max_split_sites = 128;
// The same for all the elements that it gathers.
inline constexpr int gathered_bytes = 64 << 10;
// A call is cut into about this many tasks, which balances any likely number of threads. A task
// takes some 50 ns to start and to end, so it should have at least these bytes.
inline constexpr Size enough_tasks = 512, min_task_bytes = 128 << 10;
// A task takes this many interleaved vectors, which is a cache line of floats.
inline constexpr Size interleaved_vectors = 16;
// Less work than this does not repay waking the threads.
inline constexpr Size min_threaded_bytes = 256 << 10;
// The same in a forked child, which starts its threads anew for each call.
inline constexpr Size min_forked_bytes = 16 << 20;
// A functor of several passes takes as many vectors through all of them as stay in cache. Given
// enough such batches, each thread takes its own, of a size for its L2. Otherwise all the threads
// share one, of a size for L3.
inline constexpr Size thread_cache_bytes = 512 << 10, min_cached_batches = 8;
inline constexpr Size shared_cache_bytes = 8 << 20;
// The block form of a functor: a chunk of 16 + 16 vectors is 256 KB, and stays in L2.
inline constexpr Size tile_side = 16, max_tile_tasks = 128;
// The block products take stretches of this many bytes from panels of this many vectors. A
// panel stays in L2, and the vectors of a register tile in L1.
inline constexpr Size stretch_bytes = 4 << 10, panel_vectors = 64;
// Against a few y, floats are widened in registers. The stretches are then longer, within these
// bounds, as far as the vectors still make enough of them for the threads.
inline constexpr Size few_columns = 2, long_stretch_bytes = 8 << 10,
                      longest_stretch_bytes = 32 << 10, enough_stretches = 16;
// An update has enough stretches once each thread gets this many.
inline constexpr Size stretches_per_worker = 2;
// Against up to this many y, this many x at a time are read where they lie. With AVX-512 they are
// prefetched this far ahead.
inline constexpr int max_streamed_columns = 16, streams = 12, prefetched_bytes = 1024;
// A shorter stretch than this is copied whole if it does not end with a whole granule.
inline constexpr Size min_uncopied_granules = 4;
// An update in place holds a stretch of all its y, and inner products hold each task's sums.
inline constexpr Size max_in_place_bytes = 1 << 20, max_partial_words = 1 << 19;
// A scan cuts a long row into stretches of at least this length.
inline constexpr Size max_scan_tasks = 128, min_scan_stretch = 1 << 15;

}  // namespace cpu

// The generator reads these from here, so each is a plain whole number. A size of code is in
// instructions, as codegen/code_size.py estimates them.
namespace generator {

// Longer arithmetic for an element, a site or a finaliser is a function that kernels call.
inline constexpr int max_inlined = 1000;
// The same for a combiner and in an all-pairs kernel, which have dozens of copies of it, and in a
// functor of sites, whose kernels have one.
inline constexpr int max_inlined_often = 250, max_inlined_once = 2000;
// A functor that gathers must be inlined, or its loads stay behind pointers in local memory.
inline constexpr int max_inlined_gathering = 12000;
// Within such a function, a longer operation than this is a call too.
inline constexpr int max_inlined_operation = 10;
// With clang, the CPU's code has a copy for each lane of a body up to this long.
inline constexpr int max_short_body = 100;
// With more reductions, their merges are calls. A variance counts as several.
inline constexpr int max_inlined_reductions = 16, reductions_in_variance = 4;
// The code for one element, beside its arithmetic: for each vector, and for each reduction.
inline constexpr int load_size = 8, reduction_size = 20;
// A site of site_sum with more code or more bytes than this is taken in pieces of up to so many.
inline constexpr int max_unrolled_site = 4000, max_unrolled_bytes = 768, max_piece_bytes = 256;
// The bytes of a functor's Site[...] parameters that a thread keeps in registers.
inline constexpr int max_held_bytes = 576;
// The threads that share the loops of a site, where a block has eight sites.
inline constexpr int helpers_of_site = 12;
// A binned sum takes ten registers, so more of them than this are divided into shares.
inline constexpr int max_held_binned_sums = 12, binned_sums_in_share = 8, max_shares = 8;
// A meson field would stage sites of more elements than this in too much shared memory.
inline constexpr int max_paired_site = 16;
// Beyond these a fused kernel would spill registers, or hold too little of each vector to gain.
inline constexpr int max_fused_vectors = 8, max_fused_reductions = 8, max_fused_passes = 8,
                     max_fused_operations = 100;
// The blocks of a fused kernel on a multiprocessor, which divide its shared memory and registers.
// If a pass holds sites of more bytes than this, one block gets them all.
inline constexpr int fused_resident_blocks = 2, max_fused_bytes = 256;

}  // namespace generator

}  // namespace mvr::detail::tuning

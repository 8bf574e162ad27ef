// The tiles of the staged block kernels, on made-up cards. It needs no GPU.
#include <gtest/gtest.h>
#include <backends/cuda/blas/tiling.hpp>

#include <random>
#include <vector>

namespace {

using namespace mvr::cuda;
using std::int64_t;

template <class Check>
void each_shape(const Check &check) {
  std::mt19937_64 random(17);  // NOLINT(bugprone-random-generator-seed): failures must repeat
  const auto up_to = [&](int most_log2) {
    return static_cast<int64_t>(random() % (1U << random() % (most_log2 + 1))) + 1;
  };
  constexpr int elements[][3] = {{16, 16, 2}, {8, 8, 2}, {4, 16, 2},
                                 {8, 8, 1},   {4, 4, 1}, {2, 8, 1}};
  for (int round = 0; round < 600; ++round) {
    const auto [x_bytes, y_bytes, parts] = elements[round % 6];
    const int64_t m = up_to(9);
    const bool upper = round % 5 == 0;
    const ProductShape shape{up_to(24), m,    upper ? m : up_to(9), up_to(4), x_bytes, y_bytes,
                             parts,     upper};
    SCOPED_TRACE(round);
    check(shape, round % 4 == 0 ? Room{20, 48 << 10, 1 << 20} : Room{132, 227 << 10, 36 << 20});
  }
}

void expect_to_fit(const ProductTiling &tiling, const Room &room) {
  EXPECT_GT(tiling.threads, 0);
  EXPECT_LE(int64_t{stage_count} * tiling.stage.bytes(), tiling.shared_bytes);
  EXPECT_GE(tiling.most_tiles, 1);
  EXPECT_LE(tiling.most_tiles * tiling.grid.splits * tiling.tile_bytes, room.partial_bytes);
}

TEST(Tiling, EachSumIsInOneTileAndEachTileFits) {
  each_shape([](const ProductShape &shape, const Room &room) {
    for (const auto tile : {tile_plain_products, tile_binned_products}) {
      const ProductTiling tiling = tile(shape, room);
      ASSERT_NO_FATAL_FAILURE(expect_to_fit(tiling, room));
      const TileGrid &grid = tiling.grid;
      std::vector<int> covers(shape.m * shape.k);
      for (int index = 0; index < grid.tiles; ++index) {
        const TileGrid::Tile at = grid.at(index);
        for (int64_t j = at.first_j; j < std::min<int64_t>(at.first_j + grid.columns, shape.k);
             ++j) {
          for (int64_t i = at.first_i; i < std::min<int64_t>(at.first_i + grid.rows, shape.m); ++i)
            ++covers[i + j * shape.m];
        }
      }
      int64_t wrong = 0;
      for (int64_t at = 0; at < shape.m * shape.k; ++at)
        wrong += covers[at] != 1 && (!shape.upper || at % shape.m <= at / shape.m) ? 1 : 0;
      EXPECT_EQ(wrong, 0);
    }
  });
}

TEST(Tiling, AnUpdateInPlaceSpansItsRows) {
  each_shape([](const ProductShape &shape, const Room &room) {
    const UpdateTiling tiling = tile_update(shape, room.shared_bytes, true);
    EXPECT_LE(int64_t{stage_count} * tiling.stage.bytes(), room.shared_bytes);
    EXPECT_TRUE(shape.k > most_staged_columns || tiling.warps.columns() >= shape.k);
  });
}

}  // namespace

// The order in which ranks exchange messages, so that each ends with all of them merged.
//
// The ranks are cut into a few runs of nearly equal length, each of those again, and so on. In a
// round, every rank of a run already has the run's merged message. It gets that of each sibling run
// from one of the ranks there, and merges them in order. So the merge need not commute, every rank
// makes the same merges and gets the same bits, and the rounds grow with the logarithm of the
// ranks.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace mvr::detail {

struct Round {
  std::vector<int> sources;  // a rank of each run, in the order of the merge
  int own;                   // the run that this rank is in, and is the source for
  std::vector<int> targets;  // the ranks that need this one's message
};

// A round merges at most `radix` runs. `backward` counts the ranks from the last.
inline std::vector<Round> rounds_of(int rank, int ranks, int radix, bool backward = false) {
  const auto named = [&](int position) { return backward ? ranks - 1 - position : position; };
  const int position = named(rank);
  std::vector<Round> rounds;
  for (int begin = 0, size = ranks; size > 1;) {
    std::int64_t longest = 1;  // of the runs that take one round fewer
    while (longest * radix < size) longest *= radix;
    const auto runs = static_cast<int>((size + longest - 1) / longest);
    const auto start = [&](int run) {
      return begin + static_cast<int>(std::int64_t{size} * run / runs);
    };
    Round round{{}, 0, {}};
    while (start(round.own + 1) <= position) ++round.own;
    const int offset = position - start(round.own);
    const int own_size = start(round.own + 1) - start(round.own);
    for (int run = 0; run < runs; ++run) {
      round.sources.push_back(named(start(run) + offset % (start(run + 1) - start(run))));
      for (int at = start(run) + offset; run != round.own && at < start(run + 1); at += own_size)
        round.targets.push_back(named(at));
    }
    begin = start(round.own);
    size = own_size;
    rounds.push_back(std::move(round));
  }
  std::reverse(rounds.begin(), rounds.end());
  return rounds;
}

}  // namespace mvr::detail

// For tests that run under mpirun. Each rank has an uneven share of the vectors, and the second of
// three or four has none. With --nccl the contexts are joined by NCCL, and MPI only starts the
// ranks.
#pragma once

#include <mvreduce/mpi.hpp>
#include <mvreduce/mvreduce.hpp>

#include "../support.hpp"
#include "mvr_extra_functors.hpp"

namespace test {

extern bool uses_nccl;

class Ranks : public OnBackend {
 protected:
  static constexpr int64_t n = 9000;

  void SetUp() override;
  void leave() const;
  void state_first_index(int64_t index) const;

  template <class T>
  [[nodiscard]] mvr::Vectors<T> share(T *whole, int64_t count) const {
    return {length > 0 ? whole + first : nullptr, length, count, 1, n};
  }

  [[nodiscard]] bool is_last() const { return rank == ranks - 1; }

  void expect_a_sound_sum() {
    const auto x = array<double>({1});
    double result = 7;
    mvr::sum(context(), x.batch(), &result);
    EXPECT_EQ(result, ranks);
  }

  int rank = 0, ranks = 0;
  int64_t first = 0, length = 0;
  mvr::Context alone = mvr::Context::cpu();
};

// Why `call` fails, without the name of the function.
template <class Call>
std::string failure(const Call &call, mvr_status status = MVR_RUNTIME_ERROR) {
  try {
    call();
  } catch (const mvr::Error &error) {
    EXPECT_EQ(error.status(), status);
    const std::string message = error.what();
    return message.substr(message.find(": ") + 2);
  }
  return "no failure";
}

}  // namespace test

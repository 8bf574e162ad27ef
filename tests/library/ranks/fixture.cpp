#include "fixture.hpp"

#include <omp.h>

#ifdef TESTS_HAVE_NCCL
#include "nccl_support.hpp"
#endif

namespace test {

bool uses_nccl = false;

#ifdef TESTS_HAVE_NCCL
ncclComm_t new_nccl_world() {
  int rank = 0, ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  pose_as_a_host(rank);
  ncclUniqueId id{};
  if (rank == 0) check_nccl(ncclGetUniqueId(&id));
  MPI_Bcast(&id, sizeof id, MPI_BYTE, 0, MPI_COMM_WORLD);
  ncclComm_t world = nullptr;
  check_nccl(ncclCommInitRank(&world, ranks, id, rank));
  return world;
}

namespace {
ncclComm_t shared_world = nullptr;
}

ncclComm_t nccl_world() { return shared_world ? shared_world : shared_world = new_nccl_world(); }
#endif

void Ranks::SetUp() {
  OnBackend::SetUp();
  if (IsSkipped()) return;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const std::vector<int64_t> cuts[] = {{0, n}, {0, 33, n}, {0, 7002, 7002, n}, {0, 3, 3, 4098, n}};
  first = cuts[ranks - 1][rank];
  length = cuts[ranks - 1][rank + 1] - first;
  alone.set_reproducible(true);
#ifdef TESTS_HAVE_NCCL
  if (uses_nccl) {
    mvr::nccl::set_communicator(context(), nccl_world());
    return mvr::nccl::set_timeout(context(), 60);
  }
#endif
  mvr::mpi::set_communicator(context(), MPI_COMM_WORLD);
}

void Ranks::leave() const {
#ifdef TESTS_HAVE_NCCL
  if (uses_nccl) return mvr::nccl::set_communicator(context(), nullptr);
#endif
  mvr::mpi::set_communicator(context(), MPI_COMM_NULL);
}

void Ranks::state_first_index(int64_t index) const {
#ifdef TESTS_HAVE_NCCL
  if (uses_nccl) return mvr::nccl::set_first_index(context(), index);
#endif
  mvr::mpi::set_first_index(context(), index);
}

RUN_ON(Ranks, Backend::cpu, Backend::cuda);

}  // namespace test

int main(int argc, char **argv) {
  const std::string option = argc > 1 ? argv[1] : "";
  test::uses_nccl = option == "--nccl";
  int provided = 0;
  MPI_Init_thread(&argc, &argv,
                  option == "--thread-multiple" ? MPI_THREAD_MULTIPLE : MPI_THREAD_FUNNELED,
                  &provided);
  omp_set_num_threads(1);
  testing::InitGoogleTest(&argc, argv);
  const int status = RUN_ALL_TESTS();
#ifdef TESTS_HAVE_NCCL
  if (test::shared_world != nullptr) ncclCommDestroy(test::shared_world);
#endif
  MPI_Finalize();
  return status;
}

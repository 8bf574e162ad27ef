// Two NCCL ranks, of which the second is killed after one reduction. mpirun would stop the first
// too, so they are a parent and its child. The first prints the error that it gets.
#include <sys/wait.h>
#include <unistd.h>
#include <mvreduce/mvreduce.hpp>

#include <csignal>
#include <cstdio>

#include "nccl_support.hpp"

int main() try {
  int ends[2];
  if (pipe(ends) != 0) return 1;
  const int rank = fork() == 0 ? 1 : 0;
  test::pose_as_a_host(rank);
  ncclUniqueId id{};
  if (rank == 0) test::check_nccl(ncclGetUniqueId(&id));
  close(ends[rank]);
  if ((rank == 0 ? write(ends[1], &id, sizeof id) : read(ends[0], &id, sizeof id)) != sizeof id)
    return 1;

  ncclComm_t communicator = nullptr;
  {
    const mvr::Context context = mvr::Context::cuda();
    test::check_nccl(ncclCommInitRank(&communicator, 2, id, rank));
    mvr::nccl::set_communicator(context, communicator);
    context.set_host_vectors(true);
    const double one = 1;
    std::printf("%g\n", mvr::sum(context, mvr::Vectors{&one, 1})[0]);
    if (rank == 1) {
      sleep(1);  // so that the other rank has its result
      std::raise(SIGKILL);
    }
    wait(nullptr);
    mvr::nccl::set_timeout(context, 2);
    try {
      std::printf("%g\n", mvr::sum(context, mvr::Vectors{&one, 1})[0]);
    } catch (const mvr::Error &error) {
      std::printf("status %d: %s\n", error.status(), error.what());
    }
  }
  test::check_nccl(ncclCommAbort(communicator));
  return 0;
} catch (const std::exception &error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}

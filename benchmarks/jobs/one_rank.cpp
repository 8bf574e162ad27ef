#include "one_rank.hpp"

#include <mvreduce/mpi.hpp>
#include <mvreduce/mvr_dot.hpp>
#include <mvreduce/nccl.hpp>

#include <cstdlib>
#include <stdexcept>

namespace bench {
namespace {

using std::int64_t;

void start_mpi() {
  int has_started = 0;
  MPI_Initialized(&has_started);
  if (has_started != 0) return;
  MPI_Init(nullptr, nullptr);
  std::atexit([] { MPI_Finalize(); });
}

std::shared_ptr<ncclComm> lone_communicator() {
  ncclUniqueId id{};
  ncclComm_t communicator = nullptr;
  ncclResult_t result = ncclGetUniqueId(&id);
  if (result == ncclSuccess) result = ncclCommInitRank(&communicator, 1, id, 0);
  if (result != ncclSuccess)
    throw std::runtime_error(std::string("NCCL: ") + ncclGetErrorString(result));
  return {communicator, ncclCommDestroy};
}

class Dots {
 public:
  Dots(Pool &pool, Shape shape)
      : pool_(pool), shape_(shape), each_(padded(16 * shape.n * shape.count)) {
    if (2 * each_ > pool.bytes || 16 * shape.count > pool.result_bytes)
      throw std::runtime_error("--one-rank needs a larger --pool for this shape");
    pool.machine.randomise(pool.vectors.get(), pool.bytes, sizeof(double));
    pool.holds_parts_of = sizeof(double);
    wanted_ = first_results();
  }

  // After a check against the same call without a communicator.
  double direct_us() {
    if (first_results() != wanted_) throw std::runtime_error("a communicator changed dotc_z");
    return median_us(pool_.machine, [&] { call(); });
  }

  double replayed_us() {
    constexpr int calls = 100;
    const auto replay = pool_.machine.record([&] {
      for (int i = 0; i < calls; ++i) call();
    });
    return median_us(pool_.machine, replay) / calls;
  }

 private:
  void call() {
    const auto vectors = [&](int64_t array) {
      auto *first = reinterpret_cast<mvr_z *>(pool_.vectors.get() + (2 * turn_ + array) * each_);
      return mvr::Vectors{first, shape_.n, shape_.count};
    };
    mvr::dotc(pool_.machine.context(), vectors(0), vectors(1),
              reinterpret_cast<mvr_z *>(pool_.results.get()));
    turn_ = (turn_ + 1) % (pool_.bytes / each_ / 2);
  }

  std::vector<double> first_results() {
    std::vector<double> parts(2 * shape_.count);
    pool_.machine.fill(pool_.results.get(), 2 * shape_.count, 0);
    turn_ = 0;
    call();
    pool_.machine.copy(parts.data(), pool_.results.get(), 16 * shape_.count);
    return parts;
  }

  Pool &pool_;
  Shape shape_;
  int64_t each_, turn_ = 0;
  std::vector<double> wanted_;
};

}  // namespace

std::vector<Line> time_one_rank(Pool &pool, Shape shape) {
  const mvr::Context &context = pool.machine.context();
  const std::shared_ptr<ncclComm> nccl = lone_communicator();
  start_mpi();
  const auto bytes = static_cast<double>(32 * shape.n * shape.count);
  std::vector<Line> lines;
  for (const bool is_reproducible : {false, true}) {
    context.set_reproducible(is_reproducible);
    Dots dots(pool, shape);
    const std::string layout = is_reproducible ? "nccl-repro" : "nccl";
    Line direct{"dotc", "z", shape, layout, bytes, pool.limits.floor_us(bytes, false), 0, {}};
    Line replayed = direct;
    replayed.layout += "-graph";
    direct.peers["alone"] = {dots.direct_us(), "no communicator"};
    replayed.peers["alone"] = {dots.replayed_us(), "no communicator"};
    mvr::mpi::set_communicator(context, MPI_COMM_SELF);
    direct.peers["MPI"] = {dots.direct_us(), "by way of the host"};
    mvr::nccl::set_communicator(context, nccl.get());
    direct.us = dots.direct_us();
    replayed.us = dots.replayed_us();
    mvr::nccl::set_communicator(context, nullptr);
    lines.insert(lines.end(), {direct, replayed});
  }
  context.set_reproducible(false);
  return lines;
}

}  // namespace bench

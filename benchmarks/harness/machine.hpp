// What the benchmark needs of a back end: memory, a clock, its limits and the peers that run on it.
#pragma once

#include <mvreduce/context.hpp>

#include <complex>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "reference.hpp"
#include "row.hpp"

struct cublasContext;

namespace bench {

// Small, so that repeated updates stay finite.
inline constexpr double coefficient_value = 0.25;

struct Contender {
  std::string library, method;
  std::function<void(const Operands &)> call;
  bool single_results = false;  // it accumulates, and writes its results, in float
};

// Y += X matrix, or else matrix = X^H Y. All are column-major, with no gaps.
struct BlockOperands {
  bool updates;
  int n, m, k;
  void *x, *y, *matrix;
};

struct BlockContender {
  std::string library, method;
  std::function<void(const BlockOperands &)> call;
};

// Gives body(T{}), for the element type of s, d, c or z.
template <class Body>
auto for_variant(char variant, const Body &body) {
  if (variant == 's') return body(float{});
  if (variant == 'd') return body(double{});
  return variant == 'c' ? body(std::complex<float>{}) : body(std::complex<double>{});
}

struct Limits {
  double launch_us, read_bytes_per_us, copy_bytes_per_us;

  [[nodiscard]] double floor_us(double bytes, bool writes) const {
    return launch_us + bytes / (writes ? copy_bytes_per_us : read_bytes_per_us);
  }
};

class Machine {
 public:
  Machine() = default;
  Machine(const Machine &) = delete;
  Machine &operator=(const Machine &) = delete;
  virtual ~Machine() = default;

  [[nodiscard]] virtual std::string name() const = 0;
  [[nodiscard]] virtual bool is_gpu() const = 0;
  [[nodiscard]] virtual const mvr::Context &context() const = 0;

  virtual std::shared_ptr<char> allocate(std::int64_t bytes) = 0;
  virtual std::shared_ptr<char> allocate_on_host(std::int64_t bytes) = 0;
  // Random doubles, floats or 16-bit floats in (-1, 1).
  virtual void randomise(void *memory, std::int64_t bytes, int part_bytes) = 0;
  virtual void fill(void *memory, std::int64_t doubles, double value) = 0;
  // Either side may be the host's.
  virtual void copy(void *to, const void *from, std::int64_t bytes) = 0;

  // Stands in for a solver's operator: multiplies p by a positive diagonal that it reads from
  // `links`, which is three times as long. `bytes` is the padded size of p, and parts of 2
  // bytes are fixed point.
  virtual void apply_stand_in(const void *p, const void *links, void *ap, std::int64_t bytes,
                              int part_bytes) = 0;
  // Something that does what `work` does each time it is called. On the GPU it replays a graph.
  virtual std::function<void()> record(const std::function<void()> &work) { return work; }

  // Lets the last contender leave the machine.
  virtual void settle() {}
  // The microseconds that `work` keeps the machine busy.
  virtual double time(const std::function<void()> &work) = 0;
  // Measured by loops that are not the library's, on `bytes` of memory.
  virtual Limits limits(char *memory, std::int64_t bytes) = 0;

  // The cuBLAS handle on the machine's stream, if it has one.
  virtual cublasContext *cublas() { return nullptr; }
  virtual std::vector<Contender> peers(const Row &row, const Operands &sample, bool to_host) = 0;
  virtual std::vector<BlockContender> block_peers(char variant, const BlockOperands &sample) = 0;
  // How many of the results differ from the plain reference's.
  virtual std::int64_t count_wrong(const std::vector<Reference> &references) = 0;
};

// The median of five runs of `call` back to back, in microseconds a call.
double median_us(Machine &machine, const std::function<void()> &call);

std::unique_ptr<Machine> make_cpu_machine();
// With `prefers_l1`, the whole device is set to cudaFuncCachePreferL1, as QUDA sets it.
std::unique_ptr<Machine> make_cuda_machine(bool prefers_l1);

}  // namespace bench

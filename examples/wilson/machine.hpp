// All that differs between the CPU and the GPU: memory, the Dirac kernel, and graphs.
#pragma once

#include <mvreduce/mvreduce.hpp>

#include <cstddef>
#include <functional>
#include <memory>
#include <variant>
#include <vector>

#include "dirac.hpp"

namespace wilson {

using AnyDirac = std::variant<Dirac<double>, Dirac<mvr_wc>, Dirac<mvr_wh>, Dirac<mvr_wq>>;

class Machine {
 public:
  explicit Machine(mvr::Context context) : context(std::move(context)) {}
  virtual ~Machine() = default;

  // Filled from `values`, or with zeros if that is null.
  virtual std::shared_ptr<void> allocate(std::size_t bytes, const void *values) = 0;
  // Between the machine and the host, either way. It has ended when this returns.
  virtual void copy(void *to, const void *from, std::size_t bytes) = 0;
  // `in` and `out` are fields in the operator's precision.
  virtual void apply(const AnyDirac &m, bool adjoint, const void *in, void *out) = 0;
  // Something that does what `work` does, as often as it is called, and as cheaply as can be.
  virtual std::function<void()> record(const std::function<void()> &work) = 0;

  template <class T>
  std::shared_ptr<T> array(std::size_t count, const T *values = nullptr) {
    return std::static_pointer_cast<T>(allocate(count * sizeof(T), values));
  }

  mvr::Context context;
};

std::unique_ptr<Machine> make_cpu_machine();
// On the calling thread's own default stream. The ranks of a node take its cards in turn.
std::unique_ptr<Machine> make_cuda_machine(int rank_on_node = 0);

}  // namespace wilson

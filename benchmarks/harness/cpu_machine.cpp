#include <omp.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <new>
#include <thread>

#include "machine.hpp"
#include "peers/peers.hpp"

namespace bench {
namespace {

using std::int64_t;

constexpr int64_t line_words = 8;

template <class T>
void randomise_as(void *memory, int64_t count) {
#pragma omp parallel for
  for (int64_t i = 0; i < count; ++i) static_cast<T *>(memory)[i] = static_cast<T>(random_at(i));
}

template <class T>
void stand_in_as(const void *p, const void *links, void *ap, int64_t bytes) {
  const int64_t count = bytes / int64_t{sizeof(T)};
  const auto *u = static_cast<const T *>(links);
#pragma omp parallel for simd
  for (int64_t i = 0; i < count; ++i) {
    static_cast<T *>(ap)[i] =
        stand_in(static_cast<const T *>(p)[i], u[i], u[count + i], u[2 * count + i]);
  }
}

class CpuMachine final : public Machine {
 public:
  [[nodiscard]] std::string name() const override {
    std::string text = "CPU, " + std::to_string(omp_get_max_threads()) + " threads";
#ifdef BENCH_HAS_OPENBLAS
    text += std::string(", OpenBLAS's kernels for ") + openblas_kernels();
#endif
    return text;
  }
  [[nodiscard]] bool is_gpu() const override { return false; }
  [[nodiscard]] const mvr::Context &context() const override { return context_; }

  std::shared_ptr<char> allocate(int64_t bytes) override {
    static constexpr std::align_val_t page{4096};
    return {static_cast<char *>(operator new(bytes, page)),
            [](char *memory) { operator delete(memory, page); }};
  }
  std::shared_ptr<char> allocate_on_host(int64_t bytes) override { return allocate(bytes); }

  void randomise(void *memory, int64_t bytes, int part_bytes) override {
    const auto loop = part_bytes == 2   ? randomise_as<SixteenBits>
                      : part_bytes == 4 ? randomise_as<float>
                                        : randomise_as<double>;
    loop(memory, bytes / part_bytes);
  }

  void fill(void *memory, int64_t doubles, double value) override {
#pragma omp parallel for
    for (int64_t i = 0; i < doubles; ++i) static_cast<double *>(memory)[i] = value;
  }

  void copy(void *to, const void *from, int64_t bytes) override { std::memcpy(to, from, bytes); }

  void apply_stand_in(const void *p, const void *links, void *ap, int64_t bytes,
                      int part_bytes) override {
    const auto loop = part_bytes == 2   ? stand_in_as<unsigned>
                      : part_bytes == 4 ? stand_in_as<float>
                                        : stand_in_as<double>;
    loop(p, links, ap, bytes);
  }

  // The idle threads of OpenMP and of OpenBLAS spin for a while, on cores that the other needs.
  void settle() override { std::this_thread::sleep_for(std::chrono::milliseconds(150)); }

  double time(const std::function<void()> &work) override {
    const auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
        .count();
  }

  Limits limits(char *memory, int64_t bytes) override {
    const int64_t words = std::min<int64_t>(bytes, int64_t{1} << 31) / 16 * 2;
    auto *data = reinterpret_cast<std::uint64_t *>(memory);
    const double fork_us = median_us(*this, [] {
#pragma omp parallel
      asm volatile("");
    });
    const double read_us = median_us(*this, [&] {
#pragma omp parallel for
      for (int64_t i = 0; i < words / 2; i += line_words) {
        __builtin_prefetch(data + i + 32 * line_words);
        __builtin_prefetch(data + words / 2 + i + 32 * line_words);
        asm volatile("" : : "r"(data[i] ^ data[words / 2 + i]));  // one word brings its whole line
      }
    });
    const double copy_us = median_us(*this, [&] {
#pragma omp parallel for simd
      for (int64_t i = 0; i < words / 2; ++i) data[i] = data[words / 2 + i];
    });
    const double moved = 8 * static_cast<double>(words);
    return {fork_us, moved / read_us, moved / copy_us};
  }

  std::vector<Contender> peers([[maybe_unused]] const Row &row,
                               [[maybe_unused]] const Operands &sample, bool /*to_host*/) override {
#ifdef BENCH_HAS_OPENBLAS
    return openblas_peers(row, sample);
#else
    return {};
#endif
  }

  std::vector<BlockContender> block_peers([[maybe_unused]] char variant,
                                          [[maybe_unused]] const BlockOperands &sample) override {
#ifdef BENCH_HAS_OPENBLAS
    return openblas_block_peers(variant, sample);
#else
    return {};
#endif
  }

  int64_t count_wrong(const std::vector<Reference> &references) override {
    const int64_t count = references[0].count;
    int64_t wrong = 0;
#pragma omp parallel for reduction(+ : wrong)
    for (int64_t i = 0; i < count * static_cast<int64_t>(references.size()); ++i) {
      const Reference &reference = references[i / count];
      wrong += !reference.agrees(i % count, reference.sum(i % count, 0, 1));
    }
    return wrong;
  }

 private:
  mvr::Context context_ = mvr::Context::cpu();
};

}  // namespace

std::unique_ptr<Machine> make_cpu_machine() { return std::make_unique<CpuMachine>(); }

}  // namespace bench

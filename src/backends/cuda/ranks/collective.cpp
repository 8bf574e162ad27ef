#include <backends/cuda/dispatch/operands.hpp>
#include <backends/cuda/ranks/collective.hpp>
#include <backends/cuda/ranks/launches.hpp>
#include <runtime/host_accumulators.hpp>
#include <runtime/ranks/rounds.hpp>

#include <algorithm>
#include <utility>

namespace mvr::cuda {
namespace {

using namespace detail;
using std::int64_t;
using std::uint64_t;

// A round with seven partners takes the place of three with one, and moves 7 messages for their 3.
// By the model in docs/nccl.md, that pays up to about this size.
constexpr int64_t most_words_for_many_partners = 8 << 10;

constexpr int64_t most_sealing_blocks = 1024;

// 32 bits, so that a double holds the sum over any number of ranks.
double signed_as(Signature signature, uint64_t missed) {
  signature.is_withdrawn = false;
  return static_cast<std::uint32_t>((signature.hash() >> 32) + missed);
}

void launch_seal(Workspace &workspace, cudaStream_t stream, SealLaunch launch, int64_t words) {
  void *parameters[] = {&launch};
  Workspace::launch_on(stream, workspace.device.load(seal_kernel(), 0, message_threads),
                       std::min(ceil_div(words, message_threads), most_sealing_blocks),
                       message_threads, parameters);
}

}  // namespace

Collective::Collective(Network &network, const Ranks::Admission &admission, const Functor *functor)
    : network_(network),
      functor_(functor),
      length_(static_cast<double>(admission.n)),
      signature_(signed_as(admission.signature, network.missed)) {
  if (functor != nullptr) {
    info_ = admission.accumulator(*functor);
    accumulators_ = admission.accumulators();
    last_.layout = {words_of(info_, accumulators_), admission.window};
  }
  const Window &window = last_.layout.window;
  message_ = network.take(last_.layout.words());
  if (!window.is_whole()) {
    const bool is_sound = window.count > 0 && window.count < window.total;
    own_ = network.take(is_sound ? window.own_share(last_.layout.tail) : 1);
  }
  last_.messages[0] = message_;
  last_.message_count = 1;
  last_.sums = functor != nullptr && functor->results_are_sums ? functor->results[0].words : 1;
  last_.signatures = signature_ * network.communicator->size();
  last_.failure = network.monitor.failure();
  last_.ended = network.monitor.ended();
}

void Collective::seal(bool has_failed) {
  has_failed_ = has_failed;
  const MessageLayout &layout = last_.layout;
  const uint64_t *own = has_failed ? nullptr : own_;
  launch_seal(network_.workspace, network_.workspace.queue.stream(),
              {message_, own, layout, info_.bytes / 8, has_failed ? 0 : length_,
               has_failed ? 1.0 : 0.0, signature_, network_.monitor.begun()},
              layout.words() - (own != nullptr ? 0 : layout.tail));
}

void Collective::reduce(cudaStream_t stream) {
  if (!info_.adds_doubles) return exchange(stream, false, nullptr);
  network_.monitor.watch([&] {
    network_.communicator->add(reinterpret_cast<double *>(message_), last_.layout.words(), stream);
  });
}

const uint64_t *Collective::scan(bool backward) {
  const uint64_t *before = nullptr;
  exchange(network_.workspace.queue.stream(), backward, &before);
  return before;
}

// The messages of the last round are left for the kernel that finalises.
void Collective::exchange(cudaStream_t stream, bool backward, const uint64_t **before) {
  StreamCommunicator &communicator = *network_.communicator;
  const int64_t words = last_.layout.words();
  const int radix = words <= most_words_for_many_partners ? most_messages : 2;
  uint64_t *own = message_, *spare = nullptr, *received[most_messages] = {}, *earlier[2] = {};
  const auto room = [&](uint64_t *&buffer) {
    return buffer ? buffer : buffer = network_.take(words);
  };

  network_.monitor.watch([&] {
    for (const Round &round :
         rounds_of(communicator.rank(), communicator.size(), radix, backward)) {
      if (last_.message_count > 1) {
        merge(stream, last_, room(spare));
        std::swap(own, spare);
      }
      std::vector<StreamCommunicator::Receipt> receipts;
      last_.message_count = static_cast<int>(round.sources.size());
      for (int m = 0; m < last_.message_count; ++m) {
        if (m != round.own) receipts.push_back({round.sources[m], room(received[receipts.size()])});
        last_.messages[m] = m == round.own ? own : receipts.back().words;
      }
      communicator.exchange(own, words, round.targets, receipts, stream);
      if (before == nullptr || round.own == 0) continue;

      MessagesLaunch of_earlier = last_;
      of_earlier.messages[round.own] = *before;
      of_earlier.message_count = round.own + (*before != nullptr ? 1 : 0);
      merge(stream, of_earlier, room(earlier[0]));
      *before = earlier[0];
      std::swap(earlier[0], earlier[1]);
    }
  });
}

void Collective::merge(cudaStream_t stream, MessagesLaunch messages, uint64_t *to) const {
  messages.merged = to;
  messages.count = has_failed_ ? 0 : accumulators_;
  launch(stream, messages, nullptr);
}

void Collective::report_end(cudaStream_t stream) {
  SealLaunch launch{};
  launch.counter = std::exchange(last_.ended, {});
  launch_seal(network_.workspace, stream, launch, 1);
}

void Collective::finish_without_results() {
  if (!has_failed_) return launch(network_.workspace.queue.stream(), last_, nullptr);
  if (last_.ended.on_device != nullptr) report_end(network_.workspace.queue.stream());
}

// The kernels write matrices with gaps only on the device.
void Collective::finish(Backend &backend, const Delivery &delivery) {
  Workspace &workspace = network_.workspace;
  if (delivery.placement.is_dense() || workspace.holds("", delivery.results[0]))
    return finalise(delivery);
  const int words = functor_->results[0].words;
  void *const dense = network_.take(accumulators_ * words);
  finalise({nullptr, &dense});
  workspace.queue.synchronize();
  place_results(backend, delivery.results[0], delivery.placement, dense, accumulators_, words);
}

void Collective::finalise(const Delivery &delivery) {
  Functor finaliser = *functor_;
  finaliser.vectors = {};
  if (!finaliser.finalises_with_coefficients) finaliser.coefficients = {};
  const Call call{0, accumulators_, nullptr, delivery.coefficients, delivery.results};
  CallOperands operands(network_.workspace, finaliser, call);
  const Kernel *generated = generated_kernel();
  const int64_t most = std::min<int64_t>(operands.most_vectors(), INT32_MAX / last_.sums);
  last_.placement = delivery.placement;
  for (; last_.first < accumulators_; last_.first += most, last_.ended = {}) {
    last_.count = std::min(most, accumulators_ - last_.first);
    launch(network_.workspace.queue.stream(), last_,
           operands.pack(generated != nullptr ? *generated : Kernel{}, nullptr, last_.first,
                         last_.count));
    operands.collect();
  }
}

const Kernel *Collective::generated_kernel() const {
  if (functor_ == nullptr || functor_->results_are_sums) return nullptr;
  return find(*functor_->cuda_kernels, {info_.mode, Form::messages});
}

// `operands` are what CallOperands has packed, or null for a launch that finalises nothing. A
// launch without accumulators takes the library's kernel, so a rank that lacks the functor's can
// join.
void Collective::launch(cudaStream_t stream, MessagesLaunch &messages, void **operands) const {
  static const Table<most_table_words> unused{};
  static_assert(sizeof unused >= max_operands * sizeof(CoefficientOperand));
  void *parameters[] = {&messages, const_cast<Table<most_table_words> *>(&unused), nullptr,
                        nullptr};
  for (int i = 3; i > 0; --i) parameters[i] = operands != nullptr ? operands[i + 1] : parameters[1];

  const Kernel *generated = messages.count > 0 ? generated_kernel() : nullptr;
  const KernelCode code = generated != nullptr ? generated->code : sums_kernel(info_.mode);
  const int64_t threads =
      messages.count * (generated != nullptr ? generated->width : messages.sums);
  Workspace::launch_on(stream, network_.workspace.device.load(code, 0, message_threads),
                       std::max<int64_t>(ceil_div(threads, message_threads), 1), message_threads,
                       parameters);
}

}  // namespace mvr::cuda

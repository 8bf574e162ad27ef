// Makes from Python's description what templates/descriptor.j2 would have a compiler make.
#include <mvreduce/detail/abi/descriptor.hpp>
#include <python/gpu.hpp>
#include <python/gpu/kernels.hpp>

#include <cstring>

namespace mvr::python {
namespace {

using namespace detail;

template <class T>
T get(nb::handle from, const char *key) {
  return nb::cast<T>(from[key]);
}

const char *lasting(nb::handle text) { return strdup(nb::str(text).c_str()); }

// make(item, position) for each item of a list.
template <class T, class Make>
Span<T> lasting_span(nb::handle items, const Make &make) {
  const auto size = static_cast<int>(nb::len(items));
  T *made = new T[size];
  for (int i = 0; i < size; ++i) made[i] = make(items[i], i);
  return {made, size};
}

Mode mode_of(nb::handle of) {
  return get<bool>(of, "is_reproducible") ? Mode::reproducible : Mode::plain;
}

cuda::Kernel kernel_of(nb::handle own, int /*position*/ = 0) {
  const std::pair<const char *, Form> forms[] = {{"strided", Form::strided},
                                                 {"vectorised", Form::vectorised},
                                                 {"thread_per_vector", Form::thread_per_vector},
                                                 {"all_pairs", Form::all_pairs},
                                                 {"fused", Form::fused},
                                                 {"sites", Form::sites},
                                                 {"messages", Form::messages}};
  const nb::str name(own["form"]);
  const auto *form = std::find_if(std::begin(forms), std::end(forms), [&](const auto &each) {
    return std::strcmp(each.first, name.c_str()) == 0;
  });
  if (form == std::end(forms)) throw nb::value_error("a kernel has an unknown form");
  const auto number = [&](int i) { return nb::cast<int>(own["numbers"][i]); };
  return {{mode_of(own), form->second},
          compiled_later(own["code"]),
          number(0),
          number(1),
          number(2),
          number(3),
          number(4),
          number(5)};
}

VectorInfo vector_of(nb::handle own, int /*position*/) {
  const Order order{get<int>(own, "site"), get<int>(own, "group"), get<int>(own, "together"),
                    get<bool>(own, "has_scales")};
  const int bytes = get<int>(own, "element_bytes"), parts = get<int>(own, "parts");
  return {lasting(own["name"]),
          bytes,
          order.is_grouped() ? order.alignment(bytes) : bytes / parts,
          get<bool>(own, "written"),
          get<int>(own, "format"),
          order,
          parts,
          get<int>(own, "per_n")};
}

NumberInfo number_of(nb::handle own, int /*position*/) {
  return {lasting(own["name"]), get<int>(own, "words")};
}

const Functor *functor_of(nb::handle own, const Functor *on_cpu);

// NOLINTNEXTLINE(misc-no-recursion): a pass has no passes
Span<Pass> passes_of(nb::handle list, const Span<Pass> *on_cpu) {
  return lasting_span<Pass>(list, [&](nb::handle own, int i) -> Pass {
    const auto positions = [&](const char *role) {
      return lasting_span<int>(own[role],
                               [](nb::handle at, int /*position*/) { return nb::cast<int>(at); });
    };
    return {functor_of(own["functor"], on_cpu ? (*on_cpu)[i].functor : nullptr),
            positions("vectors"), positions("coefficients"), positions("results")};
  });
}

// NOLINTNEXTLINE(misc-no-recursion)
const Functor *functor_of(nb::handle own, const Functor *on_cpu) {
  auto *functor = new Functor{};
  functor->version = MVR_VERSION;
  functor->vectors = lasting_span<VectorInfo>(own["vectors"], vector_of);
  functor->coefficients = lasting_span<NumberInfo>(own["coefficients"], number_of);
  functor->results = lasting_span<NumberInfo>(own["results"], number_of);
  functor->site = get<int>(own, "site");
  functor->accumulators = lasting_span<AccumulatorInfo>(own["accumulators"], [&](nb::handle info,
                                                                                 int i) {
    if (on_cpu != nullptr) return on_cpu->accumulators[i];
    return AccumulatorInfo{
        mode_of(info), get<int>(info, "bytes"), get<bool>(info, "adds_doubles"), nullptr, nullptr,
        nullptr};
  });
  functor->cuda_kernels =
      new Span<cuda::Kernel>(lasting_span<cuda::Kernel>(own["kernels"], kernel_of));
  functor->is_live = on_cpu != nullptr ? on_cpu->is_live : nullptr;
  if (nb::len(nb::handle(own["distinct"])) > 0) {
    functor->passes =
        new Passes{passes_of(own["distinct"], on_cpu ? &on_cpu->passes->distinct : nullptr),
                   passes_of(own["repeated"], on_cpu ? &on_cpu->passes->repeated : nullptr),
                   get<bool>(own, "reduce_alike"), get<int>(own, "carried")};
  }
  const std::pair<const char *, bool Functor::*> flags[] = {
      {"is_ordered", &Functor::is_ordered},
      {"is_inner_product", &Functor::is_inner_product},
      {"uses_index", &Functor::uses_index},
      {"finalises_with_coefficients", &Functor::finalises_with_coefficients},
      {"is_conditional", &Functor::is_conditional},
      {"reduces", &Functor::reduces},
      {"has_block_kernels", &Functor::has_block_kernels},
      {"converts_halves", &Functor::converts_halves},
      {"takes_sites", &Functor::takes_sites},
      {"projects", &Functor::projects},
      {"results_are_sums", &Functor::results_are_sums}};
  if (nb::len(nb::handle(own["flags"])) != std::size(flags))
    throw nb::value_error("a functor has an unknown flag");
  for (const auto &[name, member] : flags) functor->*member = get<bool>(own["flags"], name);
  return functor;
}

}  // namespace

// NOLINTBEGIN(performance-no-int-to-ptr): ctypes has addresses as integers
std::uintptr_t functor_on_gpu(const nb::dict &description, std::uintptr_t on_cpu) {
  return reinterpret_cast<std::uintptr_t>(
      functor_of(description, reinterpret_cast<const Functor *>(on_cpu)));
}

std::uintptr_t scan_on_gpu(const nb::dict &description, std::uintptr_t on_cpu) {
  const nb::handle own = description;
  const auto *kernels =
      new cuda::ScanKernels{compiled_later(own["by_tiles"]), compiled_later(own["across_rows"]),
                            compiled_later(own["by_threads"]), kernel_of(own["messages"])};
  const AccumulatorInfo totals =
      on_cpu != 0
          ? reinterpret_cast<const Scan *>(on_cpu)->totals
          : AccumulatorInfo{Mode::plain, get<int>(own, "total_bytes"), false, nullptr, nullptr,
                            nullptr};
  return reinterpret_cast<std::uintptr_t>(
      new Scan{MVR_VERSION, get<int>(own, "element_bytes"), get<int>(own, "alignment"),
               get<bool>(own, "is_exact"), totals, nullptr, kernels});
}
// NOLINTEND(performance-no-int-to-ptr)

}  // namespace mvr::python

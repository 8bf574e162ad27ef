// The entry points that are not generated.
#include <mvreduce/core/backend.hpp>
#include <mvreduce/core/errors.hpp>
#include <mvreduce/core/validate.hpp>

using namespace mvr::detail;

namespace {

template <class Make>
mvr_status create(const char *function, mvr_context **context, const Make &make) {
  return guarded(function, [&] {
    if (context == nullptr) refuse("context is null");
    *context = nullptr;
    *context = new mvr_context{make()};
  });
}

}  // namespace

Backend &mvr::detail::backend_of(mvr_context *context) {
  if (context == nullptr) refuse("context is null");
  return *context->backend;
}

mvr_status mvr_create_cpu(mvr_context **context) {
  return create(__func__, context, make_cpu_backend);
}

mvr_status mvr_create_cuda(mvr_context **context, void *stream) {
  return create(__func__, context, [&] { return make_cuda_backend(stream); });
}

mvr_status mvr_synchronize(mvr_context *context) {
  return guarded(__func__, [&] { backend_of(context).synchronize(); });
}

void mvr_destroy(mvr_context *context) { delete context; }

mvr_status mvr::detail::run(mvr_context *context, const Functor &functor,
                            const Call &call) noexcept {
  return guarded(functor.name, [&] {
    Backend &backend = backend_of(context);
    validate(functor, call);
    if (call.count > 0) backend.run(functor, call);
  });
}

mvr_status mvr::detail::run_all_pairs(mvr_context *context, const Functor &functor,
                                      const BlockCall &call) noexcept {
  return guarded(functor.name, [&] {
    Backend &backend = backend_of(context);
    validate(functor.vectors.data, functor.results[0].name, call);
    if (call.m > 0 && call.k > 0) backend.all_pairs(functor, call);
  });
}

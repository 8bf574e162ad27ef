// The entry points that are not generated.
#include <mvreduce/core/backend.hpp>
#include <mvreduce/core/errors.hpp>
#include <mvreduce/core/validate.hpp>

using namespace mvr::detail;

namespace {

mvr_context &checked(mvr_context *context) {
  if (context == nullptr) refuse("context is null");
  return *context;
}

template <class Make>
mvr_status create(const char *function, mvr_context **context, const Make &make) {
  return guarded(function, [&] {
    if (context == nullptr) refuse("context is null");
    *context = nullptr;
    *context = new mvr_context{make()};
  });
}

}  // namespace

mvr_status mvr_create_cpu(mvr_context **context) {
  return create(__func__, context, make_cpu_backend);
}

mvr_status mvr_create_cuda(mvr_context **context, void *stream) {
  return create(__func__, context, [&] { return make_cuda_backend(stream); });
}

mvr_status mvr_synchronize(mvr_context *context) {
  return guarded(__func__, [&] { checked(context).backend->synchronize(); });
}

void mvr_destroy(mvr_context *context) { delete context; }

mvr_status mvr::detail::run(mvr_context *context, const Functor &functor,
                            const Call &call) noexcept {
  return guarded(functor.name, [&] {
    Backend &backend = *checked(context).backend;
    validate(functor, call);
    if (call.count > 0) backend.run(functor, call);
  });
}

// mvreduce.calling._native. It is private, and _native.pyi beside it gives its types.
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <backends/cpu/processor.hpp>
#include <python/blocks.hpp>
#include <python/communicators.hpp>
#include <python/function.hpp>
#include <python/gpu.hpp>
#include <python/jobs/replaying.hpp>
#include <python/lattices.hpp>

namespace mvr::python {
namespace {

void translate(const std::exception_ptr &raised, void * /*payload*/) {
  try {
    std::rethrow_exception(raised);
  } catch (const Error &error) {
    PyErr_SetString(error.status() == MVR_INVALID_ARGUMENT ? PyExc_ValueError
                    : error.status() == MVR_OUT_OF_MEMORY  ? PyExc_MemoryError
                                                           : PyExc_RuntimeError,
                    error.what());
  }
}

template <auto Method>
nb::object with_self(nb::pointer_and_handle<Function> self, const nb::args &args,
                     const nb::kwargs &kwargs) {
  return jointly(self.h, kwargs, [&] { return (self.p->*Method)(self.h, args, kwargs); });
}

}  // namespace
}  // namespace mvr::python

NB_MODULE(_native, module) {
  using namespace mvr::python;
  using nb::arg;
  nb::set_leak_warnings(false);  // compiled kernels keep their Python objects for good
  nb::register_exception_translator(translate);

  nb::class_<Function>(module, "Function")
      .def(nb::init<std::string, const nb::list &, std::string, bool>())
      .def("__call__", with_self<&Function::call>)
      .def("_call_on_pairs", with_self<&Function::call_on_pairs>)
      .def("_call_as_scan", with_self<&Function::call_as_scan>);
  nb::class_<Recording>(module, "Recording")
      .def("compile", [](const Recording &recording, int device) { recording.descriptor(device); });
  nb::class_<Contexts>(module, "Contexts")
      .def(nb::init<>())
      .def("_join_by_mpi", join_by_mpi)
      .def("_join_by_nccl", join_by_nccl)
      .def("_withdraw", withdraw)
      .def("_wait", wait_for_ranks)
      .def("_close", &Contexts::close);

  module.attr("instruction_set") = static_cast<int>(mvr::cpu::instruction_set);
  module.def("block_products", block_products, arg().none(), arg().none(), arg("options"));
  module.def("block_update", block_update, arg(), arg().none(), arg().none(), arg().none(),
             arg().none(), arg().none(), arg("options"));
  module.def("gram_schmidt", gram_schmidt, arg().none(), arg().none(), arg().none(),
             arg("options"));
  module.def("momentum_phases", momentum_phases, arg(), arg(), arg().none());
  module.def("neighbours", neighbours, arg(), arg(), arg().none());
  module.def("publish", publish);
  module.def("calls_joined", calls_joined);
  module.def("device_of_nccl", device_of_nccl);
  module.def("describe_gpu", describe_gpu);
  module.def("kernel_code", kernel_code);
}

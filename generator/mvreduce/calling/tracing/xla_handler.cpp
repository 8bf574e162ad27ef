// What XLA calls. xla.py compiles it beside the c_api.h of the installed jaxlib, so that the
// package itself can be built without JAX.
#include <mvreduce/context.h>

#include <cstdint>
#include <vector>

#include "c_api.h"

// See src/python/jobs/replaying.hpp.
extern "C" MVR_API const char *mvr_python_replay(std::uint64_t key, int device, void *stream,
                                                 void *const *buffers) noexcept;

namespace {

XLA_FFI_Error *error(const XLA_FFI_CallFrame &frame, const char *message) {
  XLA_FFI_Error_Create_Args args{XLA_FFI_Error_Create_Args_STRUCT_SIZE, nullptr, message,
                                 XLA_FFI_Error_Code_INVALID_ARGUMENT};
  return frame.api->XLA_FFI_Error_Create(&args);
}

template <bool OnGpu>
XLA_FFI_Error *handle(XLA_FFI_CallFrame *frame) noexcept {
  auto *asked = frame->extension_start;
  if (asked != nullptr && asked->type == XLA_FFI_Extension_Metadata) {
    XLA_FFI_Metadata &metadata = *reinterpret_cast<XLA_FFI_Metadata_Extension *>(asked)->metadata;
    metadata.api_version = {XLA_FFI_Api_Version_STRUCT_SIZE, nullptr, XLA_FFI_API_MAJOR,
                            XLA_FFI_API_MINOR};
    metadata.traits = OnGpu ? XLA_FFI_HANDLER_TRAITS_COMMAND_BUFFER_COMPATIBLE : 0;
    return nullptr;
  }

  XLA_FFI_Stream_Get_Args stream{XLA_FFI_Stream_Get_Args_STRUCT_SIZE, nullptr, frame->ctx, nullptr};
  XLA_FFI_DeviceOrdinal_Get_Args device{XLA_FFI_DeviceOrdinal_Get_Args_STRUCT_SIZE, nullptr,
                                        frame->ctx, -1};
  if (OnGpu) {
    if (XLA_FFI_Error *failure = frame->api->XLA_FFI_Stream_Get(&stream)) return failure;
    if (XLA_FFI_Error *failure = frame->api->XLA_FFI_DeviceOrdinal_Get(&device)) return failure;
  }
  thread_local std::vector<void *> buffers;
  buffers.clear();
  for (std::int64_t i = 0; i < frame->args.size; ++i)
    buffers.push_back(static_cast<XLA_FFI_Buffer *>(frame->args.args[i])->data);
  for (std::int64_t i = 0; i < frame->rets.size; ++i)
    buffers.push_back(static_cast<XLA_FFI_Buffer *>(frame->rets.rets[i])->data);
  const void *key = static_cast<XLA_FFI_Scalar *>(frame->attrs.attrs[0])->value;
  const char *message = mvr_python_replay(*static_cast<const std::uint64_t *>(key),
                                          device.device_ordinal, stream.stream, buffers.data());
  return message != nullptr ? error(*frame, message) : nullptr;
}

}  // namespace

// What the layer does for each call on a device: a default by the call's role, and a short list of exceptions.
#pragma once

#include "replay/capture/director.h"

namespace vkscope::capture {

// Given the program's arguments, with its own handles. Passes the call on, and gives its result, widened.
using Hook = uint64_t (*)(const api::Record& call);

struct NamedHook {
  api::CallId call;
  Hook hook;
};

std::vector<NamedHook> addressHooks();
std::vector<NamedHook> commandHooks();
std::vector<NamedHook> descriptorHooks();
std::vector<NamedHook> queueHooks();
std::vector<NamedHook> resourceHooks();

// What the loader should call in place of the next layer's function; null for a call that we leave alone.
PFN_vkVoidFunction entryPointOf(api::CallId call);

// The one that a call records into. Null only when the layer failed to follow its allocation.
CommandBuffer* commandBufferOf(const api::Record& call);
// Logs it into its command buffer, and gives the functions of the next layer.
const device::Functions& logCommand(const api::Record& command);
// The default for what is recorded into a command buffer.
uint64_t onCommand(const api::Record& call);
// Logs one thing into a command buffer, and passes another on.
uint64_t onRewrittenCommand(const api::Record& call, const api::Record& logged);

inline Device& deviceOf(const api::Record& call) { return registry().deviceOf(api::firstHandleOf(call)); }
inline bool succeeded(const api::Record& call, uint64_t result) {
  return !api::callOf(call.call).returnsResult || static_cast<VkResult>(result) >= 0;
}

// Gives ids to what a call created, and keeps its record. `prepare` sees each object before any other thread can.
// With no object given, each is made to suit its type. Needs the lock.
void adoptCreated(Device& device, const api::Record& call, const std::function<void(Object&)>& prepare = {},
                  const ObjectRef& object = nullptr);
// Passes on `patched`, and records `call`: what the program asked for, not what we made of it.
uint64_t createPatched(const api::Record& call, const api::Record& patched,
                       const std::function<void(Object&)>& prepare);
// Forgets an object and its children, before the driver destroys them. Needs the lock, and a settled capture.
void release(Object& object);
// Writes the call to the trace, if there is one. Needs the lock.
void logCall(Device& device, const api::Record& call);

}  // namespace vkscope::capture

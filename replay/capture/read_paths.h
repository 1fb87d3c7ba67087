// How to get at a resource's true contents on a device whose queues differ and whose memory need not be coherent.
#pragma once

#include "replay/capture/objects.h"
#include "replay/device/transfer.h"

namespace vkscope::capture {

// The queue that last used the resource, unless that cannot copy from it now and another of the device's can.
Queue& queueToRead(const Resource& resource, Queue& user);

// An image that one queue family has released and another has yet to acquire is nobody's to read. This brings it back
// to the first for `read`, and releases it again. The caller holds `queue`, which came from `queueToRead`.
void whileOwned(const Resource& resource, Queue& queue, const std::function<device::Transfer&(Queue&)>& transferOn,
                const std::function<void()>& read);

// Makes the host see what the device would, in this range of an allocation that is mapped through `window`.
void makeVisible(const Memory& memory, state::Range window, state::Range range);

}  // namespace vkscope::capture

// What a client is told with a resource's contents, and where they may be written.
#pragma once

#include "plugins/sdk/session.h"
#include "protocol/parts/replay.h"
#include "replay/image/picture.h"
#include "replay/model/lookup.h"

namespace vkscope::plugins {

protocol::ImageLayout describeLayout(const model::TexelLayout& layout);

// Nothing for a buffer, and for an image that has only one.
std::optional<std::string> describePart(const model::Resource& resource, const VkImageSubresource& subresource);

// All the reasons to doubt a replay: what the trace lacks, then the worker's own, each once.
std::vector<std::string> allWarnings(const model::Model& model, const std::vector<std::string>& fromWorker);

// Fails with InvalidParams if writing that file would replace the session's trace.
void refuseTraceItself(const Session& session, const std::string& path);

}  // namespace vkscope::plugins

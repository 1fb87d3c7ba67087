// The attachments at a node: their list, pictures of them, and the values of their pixels.
#pragma once

namespace vkscope::plugins {

class Methods;

void addAttachmentMethods(Methods& methods);

}  // namespace vkscope::plugins

#include "plugins/inspector/inspector.h"

namespace vkscope::plugins {

void addInspectorMethods([[maybe_unused]] Methods& methods) {
  // What is bound, and where it is used.
  inspector::addBoundMethods(methods);
  inspector::addUseMethods(methods);

  // Textures and files.
  inspector::addTextureMethods(methods);
  inspector::addSaveMethods(methods);

  // Overlays.
  inspector::addOverlayMethods(methods);

  // Pixel history.
  inspector::addHistoryMethods(methods);

  // Invisible draws.
  inspector::addInvisibleMethods(methods);

  // Buffers.
  inspector::addBufferMethods(methods);

  // Geometry.
  inspector::addGeometryMethods(methods);

  // Ray tracing, pipelines, samplers and shaders.
  inspector::addRayMethods(methods);
  inspector::addObjectMethods(methods);
}

}  // namespace vkscope::plugins

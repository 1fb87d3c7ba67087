#include "plugins/inspector/inspector.h"

namespace vkscope::plugins {

void addInspectorMethods(Methods& methods) {
  inspector::addBoundMethods(methods);
  inspector::addUseMethods(methods);
  inspector::addTextureMethods(methods);
  inspector::addSaveMethods(methods);
  inspector::addOverlayMethods(methods);
  inspector::addHistoryMethods(methods);
  inspector::addInvisibleMethods(methods);
  inspector::addBufferMethods(methods);
  inspector::addGeometryMethods(methods);
  inspector::addRayMethods(methods);
  inspector::addObjectMethods(methods);
}

}  // namespace vkscope::plugins

// The inspector plugin: what a command has bound, and the contents of everything that it touches.
#pragma once

namespace vkscope::plugins {

class Methods;

void addInspectorMethods(Methods& methods);

// Its parts, each defined in the folder of its subject.
namespace inspector {

void addBoundMethods(Methods& methods);
void addUseMethods(Methods& methods);
void addTextureMethods(Methods& methods);
void addSaveMethods(Methods& methods);
void addOverlayMethods(Methods& methods);
void addHistoryMethods(Methods& methods);
void addInvisibleMethods(Methods& methods);
void addBufferMethods(Methods& methods);
void addGeometryMethods(Methods& methods);
void addRayMethods(Methods& methods);
void addObjectMethods(Methods& methods);

}  // namespace inspector
}  // namespace vkscope::plugins

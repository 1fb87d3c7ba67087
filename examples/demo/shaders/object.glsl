// What changes with each draw of a mesh.
layout(push_constant) uniform Object {
  mat4 transform;
  uint view;
  uint id;
} object;

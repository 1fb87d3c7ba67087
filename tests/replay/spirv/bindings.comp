#version 450
layout(set = 0, binding = 0) readonly buffer Inputs { uint first; uint values[]; } inputs[2];
layout(set = 0, binding = 1) buffer Partly { readonly uint limit; uint total; };
layout(set = 2, binding = 5, r32ui) readonly uniform uimage2D source;
layout(set = 2, binding = 6, r32ui) writeonly uniform uimage2D target;
layout(set = 3, binding = 0) buffer Unused { uint nothing; };

void main() {
  total = min(limit, inputs[1].first);
  imageStore(target, ivec2(0), imageLoad(source, ivec2(0)));
}

// What changes each frame: the views, the time and the lights.
const float kPi = 3.14159265;
const int kLights = 12;
const uint kCameraView = 0;
const uint kSunView = 1;

struct PointLight {
  vec3 position;
  vec3 colour;
};

layout(set = 0, binding = 0) uniform Frame {
  mat4 viewProjection[3];
  vec3 eye;
  float near;
  vec3 right;
  float tangentX;
  vec3 up;
  float tangentY;
  vec3 forward;
  float seconds;
  vec3 toSun;
  PointLight lights[kLights];
} frame;

// From the eye through a point of the screen, as far as one unit along the camera's axis.
vec3 rayThrough(vec2 uv) {
  vec2 clip = 2.0 * uv - 1.0;
  return frame.forward + frame.right * (clip.x * frame.tangentX) - frame.up * (clip.y * frame.tangentY);
}

// The sky, whose depth is 0, comes out very far away.
vec3 positionAt(vec2 uv, float depth) {
  return frame.eye + rayThrough(uv) * (frame.near / max(depth, 1e-5));
}

// From 0 to 1, with each of 16 steps once in every 4x4 block, so a box filter of that size removes the pattern.
float dither(ivec2 pixel) {
  int diagonal = pixel.x ^ pixel.y;
  int rank = (diagonal & 1) << 3 | (pixel.y & 1) << 2 | (diagonal & 2) | (pixel.y & 2) >> 1;
  return (float(rank) + 0.5) / 16.0;
}

vec3 shadowCoordinate(vec3 position) {
  vec3 clip = (frame.viewProjection[kSunView] * vec4(position, 1.0)).xyz;
  return vec3(0.5 * clip.xy + 0.5, clamp(clip.z + 0.0004, 0.0, 1.0));
}

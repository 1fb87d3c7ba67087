// One spark. An ember that is all zeros has not yet been born.
struct Ember {
  vec3 position;
  float age;
  vec3 velocity;
  float lifetime;
};

// From 0 up to 1.
float random(uint a, uint b) {
  uint bits = a * 0x9E3779B1u + b * 0x85EBCA77u;
  bits = (bits ^ (bits >> 16)) * 0x7FEB352Du;
  bits = (bits ^ (bits >> 15)) * 0x846CA68Bu;
  return float((bits ^ (bits >> 16)) >> 8) / 16777216.0;
}

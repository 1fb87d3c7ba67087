// What the shaders that move samples share. The buffer holds one sample of each texel in a band of rows.

// As SampleBand, in sample_pipeline.h.
layout(push_constant) uniform Band {
  uint width;
  uint top;
  uint rows;
  uint sampleIndex;
  uint wordsEach;
  uint packing;
  uint stencilBit;
};

const uint kUnorm8 = 1;
const uint kUnorm16 = 2;

uint firstWordOf(uvec2 texel) { return ((texel.y - top) * width + texel.x) * wordsEach; }

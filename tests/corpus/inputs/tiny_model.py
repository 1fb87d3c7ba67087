"""Writes a two-layer Llama with seeded random weights. Usage: tiny_model.py FILE."""

import sys

import gguf
import numpy as np

LAYERS, WIDTH, HIDDEN, HEADS = 2, 128, 256, 2
Type, Token = gguf.GGMLQuantizationType, gguf.TokenType
VOCABULARY = {"<unk>": Token.UNKNOWN, "<s>": Token.CONTROL, "</s>": Token.CONTROL}
VOCABULARY |= {f"<0x{byte:02X}>": Token.BYTE for byte in range(256)}
VOCABULARY |= {f"▁{letter}": Token.NORMAL for letter in "abcdefghijklmnopqrstuvwxyz"}

model = gguf.GGUFWriter(sys.argv[1], "llama")
model.add_context_length(256)
model.add_block_count(LAYERS)
model.add_embedding_length(WIDTH)
model.add_feed_forward_length(HIDDEN)
model.add_head_count(HEADS)
model.add_layer_norm_rms_eps(1e-5)
model.add_tokenizer_model("llama")
model.add_token_list(list(VOCABULARY))
model.add_token_types(list(VOCABULARY.values()))
model.add_token_scores([0.0] * len(VOCABULARY))
random = np.random.default_rng(1)


def matrix(name, rows, columns, kind):
    weights = random.normal(0, 0.1, (rows, columns)).astype(np.float32)
    model.add_tensor(f"{name}.weight", gguf.quantize(weights, kind), raw_dtype=kind)


def norm(name):
    model.add_tensor(f"{name}_norm.weight", np.ones(WIDTH, np.float32))


matrix("token_embd", len(VOCABULARY), WIDTH, Type.F32)
for layer in range(LAYERS):
    norm(f"blk.{layer}.attn")
    for part in ("q", "k", "v", "output"):
        matrix(f"blk.{layer}.attn_{part}", WIDTH, WIDTH, Type.F16)
    norm(f"blk.{layer}.ffn")
    matrix(f"blk.{layer}.ffn_gate", HIDDEN, WIDTH, Type.Q8_0)
    matrix(f"blk.{layer}.ffn_up", HIDDEN, WIDTH, Type.Q8_0)
    matrix(f"blk.{layer}.ffn_down", WIDTH, HIDDEN, Type.F16)
norm("output")
matrix("output", len(VOCABULARY), WIDTH, Type.F16)

model.write_header_to_file()
model.write_kv_data_to_file()
model.write_tensors_to_file()
model.close()

"""tiny_model.py FILE: writes a two-layer language model with random weights, for llama.cpp to run."""

import sys

import gguf
import numpy as np

EMBEDDING, HIDDEN, LAYERS, VOCABULARY = 256, 768, 2, 512
QUANTIZATION = gguf.GGMLQuantizationType.Q4_0

random = np.random.default_rng(0)
writer = gguf.GGUFWriter(sys.argv[1], "llama")


def add_matrix(name: str, rows: int, columns: int) -> None:
    weights = (random.standard_normal((rows, columns)) * 0.05).astype("f")
    writer.add_tensor(f"{name}.weight", gguf.quants.quantize(weights, QUANTIZATION), raw_dtype=QUANTIZATION)


def add_norm(name: str) -> None:
    writer.add_tensor(f"{name}.weight", np.ones(EMBEDDING, "f"))


writer.add_context_length(512)
writer.add_embedding_length(EMBEDDING)
writer.add_block_count(LAYERS)
writer.add_feed_forward_length(HIDDEN)
writer.add_head_count(4)
writer.add_head_count_kv(2)
writer.add_layer_norm_rms_eps(1e-5)
writer.add_rope_dimension_count(64)
writer.add_tokenizer_model("llama")
writer.add_token_list(["<unk>", "<s>", "</s>", *(f"<0x{n:02X}>" for n in range(256)), *(f"t{n}" for n in range(253))])
writer.add_token_scores([0.0] * VOCABULARY)
writer.add_token_types([2, 3, 3] + [6] * 256 + [1] * 253)

add_matrix("token_embd", VOCABULARY, EMBEDDING)
add_norm("output_norm")
add_matrix("output", VOCABULARY, EMBEDDING)
for layer in range(LAYERS):
    add_norm(f"blk.{layer}.attn_norm")
    add_norm(f"blk.{layer}.ffn_norm")
    add_matrix(f"blk.{layer}.attn_q", EMBEDDING, EMBEDDING)
    add_matrix(f"blk.{layer}.attn_k", EMBEDDING // 2, EMBEDDING)
    add_matrix(f"blk.{layer}.attn_v", EMBEDDING // 2, EMBEDDING)
    add_matrix(f"blk.{layer}.attn_output", EMBEDDING, EMBEDDING)
    add_matrix(f"blk.{layer}.ffn_gate", HIDDEN, EMBEDDING)
    add_matrix(f"blk.{layer}.ffn_up", HIDDEN, EMBEDDING)
    add_matrix(f"blk.{layer}.ffn_down", EMBEDDING, HIDDEN)

writer.write_header_to_file()
writer.write_kv_data_to_file()
writer.write_tensors_to_file()
writer.close()

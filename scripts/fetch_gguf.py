"""Fetches a SmolLM2 model from Hugging Face and writes it as 8-bit GGUF, for llama.cpp."""

import argparse
import json
from pathlib import Path

import gguf
import ml_dtypes
import numpy as np
from huggingface_hub import snapshot_download
from numpy.typing import NDArray
from safetensors.numpy import load_file

FILES = ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"]
EIGHT_BITS = gguf.GGMLQuantizationType.Q8_0


def describe_network(out: gguf.GGUFWriter, config: dict[str, int]) -> None:
    setters = {
        "hidden_size": out.add_embedding_length,
        "intermediate_size": out.add_feed_forward_length,
        "max_position_embeddings": out.add_context_length,
        "num_attention_heads": out.add_head_count,
        "num_hidden_layers": out.add_block_count,
        "num_key_value_heads": out.add_head_count_kv,
        "rms_norm_eps": out.add_layer_norm_rms_eps,
        "rope_theta": out.add_rope_freq_base,
    }
    for key, setter in setters.items():
        setter(config[key])


def describe_tokenizer(out: gguf.GGUFWriter, folder: Path) -> None:
    source = json.loads((folder / "tokenizer.json").read_bytes())
    spelling = {number: text for text, number in source["model"]["vocab"].items()}
    kinds = [gguf.TokenType.NORMAL] * len(spelling)
    for added in source["added_tokens"]:
        if added["special"]:
            kinds[added["id"]] = gguf.TokenType.CONTROL
    out.add_tokenizer_model("gpt2")
    out.add_tokenizer_pre("smollm")
    out.add_token_list([spelling[number] for number in range(len(spelling))])
    out.add_token_types(kinds)
    # The chat template writes the first token itself.
    out.add_add_bos_token(False)
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(out, quiet=True)


def rotary_order(rows: int, head_size: int) -> list[int]:
    """Hugging Face rotates row i of a head with row i + half; llama.cpp rotates neighbours."""
    half = head_size // 2
    return [
        start + row + side
        for start in range(0, rows, head_size)
        for row in range(half)
        for side in (0, half)
    ]


def add_weights(out: gguf.GGUFWriter, folder: Path, config: dict[str, int]) -> None:
    naming = gguf.TensorNameMap(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    head_size = config["hidden_size"] // config["num_attention_heads"]
    for source, stored in sorted(load_file(folder / "model.safetensors").items()):
        if stored.dtype != ml_dtypes.bfloat16:
            raise SystemExit(f"{source} is {stored.dtype}; expected bfloat16")
        layer = naming[source.removesuffix(".weight")]
        weights: NDArray[np.float32] = stored.astype(np.float32)
        if layer.endswith((".attn_q", ".attn_k")):
            weights = weights[rotary_order(len(weights), head_size)]
        kind = gguf.GGMLQuantizationType.F32 if layer.endswith("_norm") else EIGHT_BITS
        out.add_tensor(f"{layer}.weight", gguf.quantize(weights, kind), raw_dtype=kind)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="its name on Hugging Face")
    parser.add_argument("gguf", type=Path, help="the file to write; the download goes beside it")
    args = parser.parse_args()
    folder: Path = args.gguf.with_suffix("")
    snapshot_download(args.model, allow_patterns=FILES, local_dir=folder)
    config = json.loads((folder / "config.json").read_bytes())
    # Renamed last, so that a conversion that was cut short is not taken for a model.
    partial: Path = args.gguf.with_suffix(".partial")
    out = gguf.GGUFWriter(partial, arch="llama")
    describe_network(out, config)
    describe_tokenizer(out, folder)
    add_weights(out, folder, config)
    out.write_header_to_file()
    out.write_kv_data_to_file()
    out.write_tensors_to_file()
    out.close()
    partial.rename(args.gguf)


if __name__ == "__main__":
    main()

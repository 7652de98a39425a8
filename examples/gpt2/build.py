"""Compiles GPT-2 from PyTorch to a C executable that never allocates, and compares it with PyTorch."""

import argparse
import subprocess
import sys
from pathlib import Path
from typing import Any

import tenure
import torch
import transformers
from torch_mlir import fx
from torch_mlir.execution_engine import ExecutionEngine
from torch_mlir.passmanager import PassManager

MAX_LENGTH = 128

LOWERING_PIPELINE = """builtin.module(
    convert-linalg-to-loops, expand-strided-metadata, lower-affine, convert-scf-to-cf,
    convert-math-to-llvm, convert-math-to-libm, convert-to-llvm, reconcile-unrealized-casts)"""


class DecodeStep(torch.nn.Module):
    """Computes the logits of the next token, with the layers of a `GPT2LMHeadModel`.

    `cache` has one row for each token, which holds the keys and values of all layers. The last row belongs to
    `token` and is written here. The length is the outermost dimension, so a prefix of one buffer is a cache.
    """

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.transformer = model.transformer
        self.width = model.config.n_embd
        self.head_count = model.config.n_head
        self.cache_width = model.config.n_layer * 2 * self.width

    def forward(self, token: torch.Tensor, cache: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        cache = cache.clone()
        position = torch.full_like(token, cache.shape[0] - 1)
        hidden = self.transformer.wte(token) + self.transformer.wpe(position)
        for index, layer in enumerate(self.transformer.h):
            query, entry = layer.attn.c_attn(layer.ln_1(hidden)).split([self.width, 2 * self.width], dim=1)
            start, middle, end = (self.width * (2 * index + offset) for offset in range(3))
            cache[-1:, start:end] = entry
            attention = self.compute_attention(query, cache[:, start:middle], cache[:, middle:end])
            hidden = hidden + layer.attn.c_proj(attention)
            hidden = hidden + layer.mlp(layer.ln_2(hidden))
        # With a column operand, the export has no temporary of the size of the embedding table.
        return self.transformer.wte.weight @ self.transformer.ln_f(hidden).T, cache

    def compute_attention(
        self, query: torch.Tensor, keys: torch.Tensor, values: torch.Tensor
    ) -> torch.Tensor:
        head_shape = (self.head_count, self.width // self.head_count)
        scores = (keys * query).unflatten(1, head_shape).sum(2, keepdim=True) * head_shape[1] ** -0.5
        return (scores.softmax(0) * values.unflatten(1, head_shape)).sum(0).reshape(1, self.width)


def export_module(step: DecodeStep) -> Any:
    """Returns `step` as linalg on tensors, with a dynamic length."""
    return fx.export_and_import(
        step,
        torch.zeros(1, dtype=torch.int64),
        torch.zeros(8, step.cache_width),
        dynamic_shapes=(None, {0: torch.export.Dim.DYNAMIC}),
        output_type="linalg-on-tensors",
        func_name="decode",
    )


def build_executable(model: Any, output_directory: Path) -> Path:
    step = DecodeStep(model)
    module = export_module(step)
    compilation = tenure.compile(module, workspace=True, writable_arguments=[1], c_header=True, explain=True)
    for remark in compilation.remarks:
        print(remark)
    assert compilation.c_header is not None
    (output_directory / "model.h").write_text(compilation.c_header)

    object_file = output_directory / "model.o"
    with module.context:
        PassManager.parse(LOWERING_PIPELINE).run(compilation.module.operation)
        ExecutionEngine(compilation.module, opt_level=2).dump_to_object_file(str(object_file))

    executable = output_directory / "decode"
    sizes = {
        "MAX_LENGTH": MAX_LENGTH,
        "CACHE_WIDTH": step.cache_width,
        "VOCABULARY_SIZE": model.config.vocab_size,
    }
    options = [
        "-O2",
        "-no-pie",
        f"-I{output_directory}",
        *(f"-D{name}={size}" for name, size in sizes.items()),
    ]
    sources = [Path(__file__).with_name("main.c"), object_file]
    subprocess.run(["cc", *options, *sources, "-lm", "-o", executable], check=True)
    return executable


def create_tiny_model() -> Any:
    """Returns a GPT-2 with random weights, large enough in magnitude that its tokens depend on the cache."""
    torch.manual_seed(0)
    config = transformers.GPT2Config(
        vocab_size=256, n_embd=32, n_head=4, n_layer=2, initializer_range=0.5, bos_token_id=0, eos_token_id=0
    )
    return transformers.GPT2LMHeadModel(config)


def generate_expected_tokens(model: Any, prompt: list[int], count: int) -> list[int]:
    """Returns the `count` tokens after `prompt` that greedy decoding with the unmodified `model` selects."""
    tokens = list(prompt)
    for _ in range(count):
        tokens.append(int(model(torch.tensor([tokens])).logits[0, -1].argmax()))
    return tokens[len(prompt) :]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output_directory", type=Path)
    parser.add_argument("--model", default="distilbert/distilgpt2", help='a GPT-2 checkpoint, or "tiny"')
    parser.add_argument("--prompt", default="The best way to learn a language is")
    parser.add_argument("--count", type=int, default=16, help="the number of tokens to generate")
    arguments = parser.parse_args()

    tokenizer: Any = None
    if arguments.model == "tiny":
        model = create_tiny_model()
        prompt = list(arguments.prompt.encode())
    else:
        model = transformers.GPT2LMHeadModel.from_pretrained(arguments.model)
        tokenizer = transformers.AutoTokenizer.from_pretrained(arguments.model)
        prompt = tokenizer.encode(arguments.prompt)
    model.eval().requires_grad_(False)

    arguments.output_directory.mkdir(parents=True, exist_ok=True)
    executable = build_executable(model, arguments.output_directory.resolve())
    command = [str(word) for word in (executable, arguments.count, *prompt)]
    print(*command)
    tokens = [int(word) for word in subprocess.check_output(command).split()]
    if tokenizer is not None:
        print(tokenizer.decode(prompt + tokens))
    expected = generate_expected_tokens(model, prompt, arguments.count)
    if tokens != expected:
        sys.exit(f"error: the executable generated {tokens}, but PyTorch generated {expected}")
    print(f"The {len(tokens)} tokens equal PyTorch's: {tokens}")


if __name__ == "__main__":
    main()

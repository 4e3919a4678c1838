"""A loaded encoder. Importing this module imports torch."""

import hashlib
import json
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import lru_cache
from itertools import groupby
from logging import ERROR, getLogger
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from sentence_transformers import SentenceTransformer
from sentence_transformers.util import batch_to_device, get_device_name
from transformers.utils import logging

from ._checkpoint import check_tokenizer, check_weights, is_pooler_weight
from ._devices import is_out_of_memory
from ._windows import Window, cut_windows

# A batch has about this many tokens. On a processor, a larger one falls out of the cache.
_CPU_BATCH_TOKENS, _GPU_BATCH_TOKENS = 2048, 32_768
# If an encoder declares prompts but no default, prompt="auto" takes the first of these names.
_PROMPT_NAMES = ("classification", "query")


class _DeepEnoughError(Exception):
    """Ends a forward pass after the last layer that is wanted."""


class Network:
    """A sentence-transformers model, and the `fingerprint` of its weights and vocabulary."""

    def __init__(self, folder: Path, device: str | None, is_exact: bool) -> None:
        options = {"use_safetensors": True, "dtype": torch.float32, "ignore_mismatched_sizes": True}
        with _quietly():
            self._model = SentenceTransformer(
                str(folder), device="cpu", trust_remote_code=False, local_files_only=True, model_kwargs=options
            ).eval()
            check_weights(self._model, folder)
        check_tokenizer(self._model)
        self.fingerprint = _fingerprint(self._model)
        self._model.to(get_device_name() if device is None else device)
        self._batch_tokens = _CPU_BATCH_TOKENS if self._model.device.type == "cpu" else _GPU_BATCH_TOKENS
        self._layers = _find_layers(self._model)
        if not is_exact and self._layers and _is_fast_in_bfloat16(self._model.device):
            self._model.to(torch.bfloat16)
        self.n_layers = max(len(self._layers), 1)
        tokenizer = self._model.tokenizer
        # A static embedding has another kind of tokenizer, and reads texts of any length.
        self._tokenizer = tokenizer if getattr(tokenizer, "is_fast", False) else None
        # Chinese BERT's vocabulary has no capital letters, yet its tokenizer keeps them, and so loses those words.
        self._lacks_capitals = self._tokenizer is not None and tokenizer.tokenize("A") == [tokenizer.unk_token]
        # Threads would share the hooks on the layers, and the tokenizer's settings.
        self._lock = threading.Lock()

    def resolve_prompt(self, prompt: str | None) -> str:
        """Return the prefix for TextEmbedder's `prompt` parameter. None and "auto" read the encoder's configuration."""
        if prompt is not None and prompt != "auto":
            return prompt
        if prompt is None or self._model.default_prompt_name is not None:
            return self._get_default_prompt()
        prompts = {name.lower(): prefix for name, prefix in self._model.prompts.items() if prefix}
        return next((prompts[name] for name in _PROMPT_NAMES if name in prompts), "")

    def _get_default_prompt(self) -> str:
        return self._model.prompts.get(self._model.default_prompt_name, "")

    def encode(
        self,
        texts: list[str],
        layers: Sequence[int] | None,
        max_windows: int,
        advance: Callable[[int], None],
        prompt: str | None,
    ) -> NDArray[np.float32]:
        """Return the mean vector of each text's windows. `advance` is told how many more texts are done.

        `prompt` precedes every window. None is for model files before format 3: it applies the encoder's default
        prompt, and does not shorten the windows for it.
        """
        texts = [self._normalize_text(text) for text in texts]
        with self._lock, torch.inference_mode():
            if prompt is None:
                prompt, n_prompt_tokens = self._get_default_prompt(), 0
            else:
                prompt = self._normalize_text(prompt)
                n_prompt_tokens = self._count_prompt_tokens(prompt)
            windows = self._windows(texts, max_windows, n_prompt_tokens)
            windows.sort(key=lambda window: (window.n_tokens, window.text))
            parts, n_encoded = [], 0
            for batch_vectors in self._encode_batches(windows, layers, prompt, n_prompt_tokens):
                parts.append(batch_vectors)
                n_before, n_encoded = n_encoded, n_encoded + len(batch_vectors)
                advance(len(texts) * n_encoded // len(windows) - len(texts) * n_before // len(windows))
        rows = np.array([window.row for window in windows])
        lengths = np.array([max(window.n_tokens, 1) for window in windows])
        shares = (lengths / np.bincount(rows, lengths)[rows]).astype(np.float32)
        vectors = np.zeros((len(texts), parts[0].shape[1]), np.float32)
        np.add.at(vectors, rows, np.vstack(parts) * shares[:, np.newaxis])
        return vectors

    def _normalize_text(self, text: str) -> str:
        text = text.encode(errors="replace").decode()
        return text.lower() if self._lacks_capitals else text

    def _count_prompt_tokens(self, prompt: str) -> int:
        if self._tokenizer is None or not prompt:
            return 0
        n_tokens = len(self._tokenizer(prompt, add_special_tokens=False, verbose=False)["input_ids"])
        if n_tokens + self._tokenizer.num_special_tokens_to_add() >= self._model.max_seq_length:
            raise ValueError(
                f"prompt has {n_tokens} tokens, which leaves none for the text: "
                f"the encoder reads at most {self._model.max_seq_length} tokens."
            )
        return n_tokens

    def _windows(self, texts: list[str], max_windows: int, n_prompt_tokens: int) -> list[Window]:
        if self._tokenizer is None:
            return [Window(row, text, 1) for row, text in enumerate(texts)]
        return cut_windows(texts, self._tokenizer, self._model.max_seq_length - n_prompt_tokens, max_windows)

    def _encode_batches(
        self, windows: list[Window], layers: Sequence[int] | None, prompt: str, n_prompt_tokens: int
    ) -> Iterator[NDArray[np.float32]]:
        """Batch only windows of one length. Padding would cost time, and make a vector depend on its batch."""
        for n_tokens, group in groupby(windows, lambda window: window.n_tokens):
            texts, start, sequence_length = [window.text for window in group], 0, n_prompt_tokens + n_tokens + 2
            while start < len(texts):
                batch = texts[start : start + max(self._batch_tokens // sequence_length, 1)]
                try:
                    vectors = self._forward(batch, layers, prompt)
                except RuntimeError as error:
                    if not is_out_of_memory(error):
                        raise
                    if len(batch) == 1:
                        raise _create_memory_error("one text") from None
                    # The limit stays lowered, so that later batches do not fail in the same way.
                    self._batch_tokens = len(batch) // 2 * sequence_length
                else:
                    start += len(batch)
                    yield vectors

    def _forward(self, texts: list[str], layers: Sequence[int] | None, prompt: str) -> NDArray[np.float32]:
        model = self._model
        features = batch_to_device(model.preprocess(texts, prompt=prompt or None), model.device)
        if layers is None:
            return model(features)["sentence_embedding"].float().cpu().numpy()
        pooled: dict[int, Any] = {}

        def pool(module: Any, _: Any, output: Any) -> None:
            states = (output[0] if isinstance(output, tuple) else output).float()
            mask = features["attention_mask"].unsqueeze(2)
            pooled[number := self._layers.index(module) + 1] = (states * mask).sum(1) / mask.sum(1)
            if number == max(layers):
                raise _DeepEnoughError

        with ExitStack() as hooks, suppress(_DeepEnoughError):
            for number in set(layers) - {self.n_layers}:
                hooks.enter_context(self._layers[number - 1].register_forward_hook(pool))
            pooled[self.n_layers] = model(features)["sentence_embedding"].float()
        return torch.cat([torch.nn.functional.normalize(pooled[number]) for number in layers], 1).cpu().numpy()


def load_network(folder: Path, device: str | None, is_exact: bool) -> Network:
    """Load an encoder, or return the one that this process has already loaded from the same files."""
    statuses = ((file, file.stat()) for file in sorted([*folder.glob("*"), *folder.glob("*/*")]) if file.is_file())
    return _load(folder, device, is_exact, tuple((file, own.st_size, own.st_mtime_ns) for file, own in statuses))


@lru_cache(maxsize=3)
def _load(folder: Path, device: str | None, is_exact: bool, file_versions: tuple) -> Network:
    try:
        return Network(folder, device, is_exact)
    except Exception as error:  # Damage can surface in any of four libraries.
        if is_out_of_memory(error):
            raise _create_memory_error("the encoder's weights") from None
        raise ValueError(f"The encoder in {folder} could not be loaded: {error}") from error


def _create_memory_error(allocation: str) -> MemoryError:
    return MemoryError(f'The device has too little free memory for {allocation}. Free some, or use device="cpu".')


@contextmanager
def _quietly() -> Iterator[None]:
    """Hide the notices on unused weights and default pooling, and the bar that transformers draws even into a log."""
    logger = getLogger("sentence_transformers")
    logger_level = logger.level
    logger.setLevel(ERROR)
    verbosity, has_bar = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logger.setLevel(logger_level)
        logging.set_verbosity(verbosity)
        if has_bar:
            logging.enable_progress_bar()


def _fingerprint(model: Any) -> str:
    """Digest the values, not the files or the names, which change when another release saves the same model."""
    weights = (
        parameter.detach().contiguous().numpy()
        for name, parameter in model.named_parameters()
        if not is_pooler_weight(name)
    )
    vocabulary = json.dumps(sorted(model.tokenizer.get_vocab().items())).encode()
    return hashlib.sha256(b"".join(sorted(hashlib.sha256(own).digest() for own in weights)) + vocabulary).hexdigest()


def _find_layers(model: Any) -> list[Any]:
    n_layers = getattr(getattr(model.transformers_model, "config", None), "num_hidden_layers", None)
    lists = (module for module in model.modules() if isinstance(module, torch.nn.ModuleList))
    return next((list(layers) for layers in lists if len(layers) == n_layers), [])


def _is_fast_in_bfloat16(device: Any) -> bool:
    """A GPU is left out: it is fast anyway, and its rounding depends on the size of the batch."""
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))

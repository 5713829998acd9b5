"""The embedding model: where it lies, how it gets there, and the vectors that it gives."""

import os
from collections.abc import Callable
from pathlib import Path

from memkit.errors import BadInput, MissingExtra, NotFound, StoreError
from memkit.store import files
from memkit.store.root import Store

# The libraries read these as they load. The last two keep the hub's client from printing.
os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")
os.environ.update(HF_HUB_DISABLE_PROGRESS_BARS="1", HF_HUB_VERBOSITY="error")
try:
    import numpy as np
    import onnxruntime
    import tokenizers
    from numpy.typing import NDArray
except ImportError:
    raise MissingExtra("semantic") from None

Vectors = NDArray[np.float32]

TOKENIZER = "tokenizer.json"
WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
MOST_TOKENS = 256


def _folder(store: Store) -> Path:
    name = store.config.model
    if name[0] in "/~.":
        return store.config_file.parent / os.path.expanduser(name)
    return store.state / "model" / name.replace("/", "--")


def download(store: Store, progress: Callable[[str], None]) -> Path:
    """Fetch the configured model from the hub, unless it is a folder. Returns where it is."""
    name, folder = store.config.model, _folder(store)
    if name[0] in "/~.":
        return folder
    try:
        from huggingface_hub import hf_hub_download
    except ImportError:
        raise MissingExtra("semantic") from None
    store.keep_out_of_git(store.state)
    files.make_folder(folder)
    for choices in ([TOKENIZER], WEIGHTS):
        errors = []
        for file in choices:
            progress(f"Downloading {file} of {name}")
            try:
                hf_hub_download(name, file, local_dir=folder)
                break
            except Exception as error:  # Those of the client and of its transports share no base.
                errors.append(_brief(error))
        else:
            advice = f"Check the network, and `model` in {store.config_file}."
            raise StoreError(f"Could not download {name}: {errors[0]}. {advice}")
    return folder


def _brief(error: Exception) -> str:
    return " ".join(str(error).split()).partition(". ")[0][:160]


def unit(vectors: Vectors) -> Vectors:
    scaled: Vectors = vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9)
    return scaled


class Model:
    """A sentence-embedding model in ONNX form, of the kind whose token vectors are averaged."""

    def __init__(self, store: Store) -> None:
        folder = _folder(store)
        weights = next((folder / name for name in WEIGHTS if (folder / name).is_file()), None)
        if not weights or not (folder / TOKENIZER).is_file():
            raise NotFound(f"{folder} lacks {TOKENIZER} or an ONNX model. Run `memkit model download`.")
        self.identity = f"{store.config.model} {weights.stat().st_size}"
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        try:
            tokenizer = tokenizers.Tokenizer.from_file(folder / TOKENIZER)
            tokenizer.padding = tokenizer.truncation = None
            self._tokenizer = tokenizer.compile()
            self._session = onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])
        except Exception as error:  # The runtime's errors share no base either.
            advice = "Delete it and run `memkit model download`."
            raise BadInput(f"The model in {folder} cannot be loaded: {_brief(error)}. {advice}") from None
        self._inputs = [entry.name for entry in self._session.get_inputs()]

    def pieces(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False).ids)

    def tokens(self, text: str) -> Vectors:
        """A vector for each token. Texts go singly, since in a quantised model a batch sways its members."""
        ids = self._tokenizer.encode(text).ids
        row = np.array([ids[:-1][: MOST_TOKENS - 1] + ids[-1:]], np.int64)
        given = {"input_ids": row, "attention_mask": np.ones_like(row), "token_type_ids": np.zeros_like(row)}
        vectors: Vectors = self._session.run(None, {name: given[name] for name in self._inputs})[0][0]
        return vectors

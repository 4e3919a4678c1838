"""A scikit-learn transformer on a pretrained encoder."""

import hashlib
import os
import warnings
from collections.abc import Iterable, Sequence
from numbers import Integral
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags, check_scalar
from sklearn.utils.validation import check_is_fitted

from ..text import as_texts
from ..utils import Progress, Storable, Verbose, check_shape, in_batches, option_index, unfitted_on_error
from ._cache import keys_of, recall, remember
from ._language import encoder_for
from ._sources import Source, load_source, require_extra

if TYPE_CHECKING:
    from ._network import Network

# This text's vector shows a change that leaves the weights alone, such as another pooling. It is part of the format.
_PROBE = "房间很干净 and the breakfast was good"
# The relative change in that vector that rounding can explain.
_PROBE_TOLERANCE = 0.05
# The middle layer keeps what the words say, and the last what the text means. Together they beat either alone.
_CLASSIFIER_LAYERS = (0.5, 1.0)
_FITTING_ADVICE = "You can also give the path of a folder that holds the encoder."
_LOADING_ADVICE = (
    "If you have a copy of the encoder, point the model at it: load_model(path, encoder=FOLDER), or --encoder FOLDER."
)


class _Loaded(NamedTuple):
    """A network, its source, the layers and the prompt to use, and the vector that they give for the probe."""

    source: Source
    network: "Network"
    layers: list[int] | None
    prompt: str | None
    probe: NDArray[np.float32]


class TextEmbedder(TransformerMixin, BaseEstimator, Storable):
    """Turn texts into dense vectors with a pretrained encoder. It needs the extra ``encoder``.

    Each distinct text is encoded once in a process, however many folds and searches ask for it. A saved embedder
    holds the encoder's name, revision and fingerprint, but not its weights.

    Parameters
    ----------
    model : str or path, default="auto"
        A name on the Hugging Face Hub, or a folder. "auto" chooses by the language of the texts in `fit`.
    device : str, default=None
        A torch device, such as "cpu". By default, a GPU if there is one. It is a setting of the run:
        :func:`load_model` replaces it, and an unpickled embedder warns and uses the default if it is not available.
    prompt : str, default=None
        A prefix for every text, such as "query: " for the E5 models, or "" for none. By default, the default prompt in
        the encoder's configuration, if it has one. "auto" also looks there for one named "classification" or "query".
    revision : str, default=None
        A branch or commit on the hub. By default, the copy that is already downloaded, or else the newest.
    layers : sequence of int or float, default=None
        Put the vectors of these layers side by side, each at unit length. An int counts from 1, and a float is a share
        of the depth. Deeper layers are not computed. By default, the vector is the encoder's own output.
    max_windows : int, default=4
        A long text gets the mean vector of up to this many windows of 126 tokens, spaced from its start to its end.
    precision : {"float32", "auto"}, default="float32"
        "auto" computes in bfloat16 on processors that have instructions for it. That is several times as fast, and
        changes a vector by about 1%.
    verbose : "auto" or bool, default="auto"
        Whether to show a progress bar, as for :class:`TextClassifier`.

    Attributes
    ----------
    source_ : str
        The encoder's name, or the absolute path of its folder.
    revision_ : str or None
        Its commit on the hub.
    prompt_ : str or None
        The prefix in use. It is None for a model file before format 3, which uses the encoder's default prompt.
    fingerprint_ : str
        A SHA-256 digest of its weights and vocabulary.
    probe_ : ndarray of shape (n_dimensions,)
        The vector of a fixed text. Together with the fingerprint, it shows whether the encoder has changed.
    """

    _fitted_attributes = ("source_", "revision_", "prompt_", "fingerprint_", "probe_")
    _cache_attributes = ("_loaded", "_loaded_device")
    prompt_: str | None

    def __init__(
        self,
        model: str | os.PathLike[str] = "auto",
        *,
        device: str | None = None,
        prompt: str | None = None,
        revision: str | None = None,
        layers: Sequence[float] | None = None,
        max_windows: int = 4,
        precision: str = "float32",
        verbose: Verbose = "auto",
    ) -> None:
        self.model = model
        self.device = device
        self.prompt = prompt
        self.revision = revision
        self.layers = layers
        self.max_windows = max_windows
        self.precision = precision
        self.verbose = verbose

    @unfitted_on_error
    def fit(self, X: Iterable[str], y: object = None) -> "TextEmbedder":
        """Load the encoder, and download it first if necessary. Its weights are not trained.

        Parameters
        ----------
        X : iterable of str
            The texts. They are read only to choose the encoder for "auto".
        y : object, default=None
            Not used. A pipeline passes it.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        if not isinstance(self.model, str | os.PathLike):
            raise TypeError(f"model must be the name or the folder of an encoder, got {type(self.model).__name__}.")
        if not isinstance(self.prompt, str | None):
            raise TypeError(f"prompt must be a string or None, got {type(self.prompt).__name__}.")
        name = encoder_for(as_texts(X)) if self.model == "auto" else os.fspath(self.model)
        _check_device(self.device)
        loaded = load_source(name, self.revision, _FITTING_ADVICE, lambda source: self._load(source, self.device))
        self._loaded, self._loaded_device = loaded, self.device
        self.source_, self.revision_, self.prompt_ = loaded.source.name, loaded.source.revision, loaded.prompt
        self.fingerprint_, self.probe_ = loaded.network.fingerprint, loaded.probe
        return self

    def fit_transform(self, X: Iterable[str], y: object = None) -> NDArray[np.float32]:
        """Fit, and return the vectors of `X`, which is read only once.

        Parameters
        ----------
        X : iterable of str
            The raw texts.
        y : object, default=None
            Not used. A pipeline passes it.

        Returns
        -------
        vectors : ndarray of shape (n_texts, n_dimensions)
            A float32 row for each text.
        """
        texts = as_texts(X)
        return self.fit(texts)._encode(texts)

    def transform(self, X: Iterable[str]) -> NDArray[np.float32]:
        """Return an array of shape (n_texts, n_dimensions).

        Parameters
        ----------
        X : iterable of str
            The raw texts.

        Returns
        -------
        vectors : ndarray of shape (n_texts, n_dimensions)
            A float32 row for each text.
        """
        return self._encode(as_texts(X))

    def _encode(self, texts: list[str]) -> NDArray[np.float32]:
        _, network, layers, prompt, probe = self.load()._loaded
        settings = f"{network.fingerprint} {self.max_windows} {prompt!r}".encode() + probe.tobytes()
        keys = keys_of(texts, hashlib.sha256(settings).digest())
        vectors = recall(list(dict.fromkeys(keys)))
        new = {key: text for key, text in zip(keys, texts, strict=True) if key not in vectors}
        if new:
            with Progress.for_estimator("Encoding", len(new), self.verbose) as progress:
                for batch in in_batches((text, key) for key, text in new.items()):
                    batch_texts = [text for text, _ in batch]
                    encoded = network.encode(batch_texts, layers, self.max_windows, progress.advance, prompt)
                    found = dict(zip((key for _, key in batch), encoded, strict=True))
                    remember(found)
                    vectors |= found
        return np.array([vectors[key] for key in keys], np.float32).reshape(len(keys), len(probe))

    def load(self, folder: str | os.PathLike[str] | None = None, *, device: str | None = None) -> "TextEmbedder":
        """Load the encoder of a saved embedder now, not at the first text, and check that it has not changed.

        Parameters
        ----------
        folder : str or path, default=None
            From now on, read the encoder from this folder.
        device : str, default=None
            From now on, run the encoder on this torch device. It is an error if the device is not available.

        Returns
        -------
        self : object
            The same embedder.
        """
        if folder is None and device is None and hasattr(self, "_loaded") and self._loaded_device == self.device:
            return self
        check_is_fitted(self, "source_")
        _check_device(device)
        usable_device = _select_usable_device(self.device) if device is None else device
        if folder is None:
            location = self.source_, self.revision_, _LOADING_ADVICE
        else:
            location = os.path.abspath(os.path.expanduser(folder)), None, "Check the path."
        loaded = load_source(*location, lambda source: self._load_verified(source, usable_device), verifies_output=True)
        if device is not None:
            self.device = device
        if folder is not None:
            self.source_, self.revision_ = loaded.source.name, None
        # `_loaded` is set last, since another thread may test for it.
        self._loaded_device, self._loaded = self.device, loaded
        return self

    def _load_verified(self, source: Source, device: str | None) -> _Loaded:
        loaded = self._load(source, device)
        if loaded.network.fingerprint != self.fingerprint_:
            raise self._changed(source, "other weights")
        if loaded.probe.shape != self.probe_.shape or (
            np.linalg.norm(loaded.probe - self.probe_) > _PROBE_TOLERANCE * np.linalg.norm(self.probe_)
        ):
            raise self._changed(source, "other settings")
        return loaded

    def _changed(self, source: Source, what: str) -> ValueError:
        return ValueError(
            f"The encoder {source.name!r} has {what} than when the model was fitted, so the answers would be wrong. "
            f"{_LOADING_ADVICE} Otherwise, fit the model again."
        )

    def _load(self, source: Source, device: str | None) -> _Loaded:
        from ._network import load_network

        check_scalar(self.max_windows, "max_windows", (int, np.integer), min_val=1)
        is_exact = option_index("precision", self.precision, ("auto", "float32")) > 0
        network = load_network(source.folder, device, is_exact)
        layers = None if self.layers is None else _layer_numbers(self.layers, network.n_layers)
        prompt = self.prompt_ if hasattr(self, "prompt_") else network.resolve_prompt(self.prompt)
        probe = network.encode([_PROBE], layers, 1, lambda _: None, prompt)[0]
        if not np.isfinite(probe).all():
            raise ValueError(
                f"The encoder {source.name!r} gives vectors that are not finite. Its checkpoint contains NaN, or lacks "
                "a weight that the vectors depend on. Use a complete copy of the model."
            )
        return _Loaded(source, network, layers, prompt, probe)

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> NDArray[np.object_]:
        """Name the dimensions ``textembedder0``, ``textembedder1`` and so on.

        Parameters
        ----------
        input_features : array-like of str, default=None
            Not used. A pipeline passes it.

        Returns
        -------
        names : ndarray of str
            The name of each output column.
        """
        check_is_fitted(self, "source_")
        return np.array([f"textembedder{place}" for place in range(len(self.probe_))], object)

    def _check_fitted_state(self) -> None:
        check_shape("probe_", self.probe_, (None,))

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in super().__getstate__().items() if name not in self._cache_attributes}

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        tags.transformer_tags.preserves_dtype = []
        return tags


def create_classifier_embedder(
    model: str | os.PathLike[str], *, device: str | None = None, prompt: str = "auto", verbose: Verbose = "auto"
) -> TextEmbedder:
    """Return the embedder that :class:`TextClassifier` uses for a name or a directory."""
    return TextEmbedder(
        model, device=device, prompt=prompt, layers=_CLASSIFIER_LAYERS, precision="auto", verbose=verbose
    )


def _find_device_error(device: str | None) -> str | None:
    require_extra()
    from ._devices import find_device_error

    return find_device_error(device)


def _check_device(device: str | None) -> None:
    if message := _find_device_error(device):
        raise ValueError(f'{message} Use device="cpu", or omit it to use a GPU if there is one.')


def _select_usable_device(device: str | None) -> str | None:
    """A pickle keeps `device`, because joblib's workers need it, but may be loaded on another machine."""
    if message := _find_device_error(device):
        warnings.warn(f"{message} The encoder runs on the default device instead.", stacklevel=3)
        return None
    return device


def _layer_numbers(layers: Sequence[float], n_layers: int) -> list[int]:
    numbers = [
        int(layer) if isinstance(layer, Integral) else int(np.ceil(layer * n_layers))
        for layer in (layers if np.ndim(layers) == 1 and np.asarray(layers).dtype.kind in "if" else ())
    ]
    if not numbers or min(numbers) < 1 or max(numbers) > n_layers:
        raise ValueError(f"layers must list whole numbers from 1 to {n_layers}, or shares up to 1.0, got {layers!r}.")
    return list(dict.fromkeys(numbers))

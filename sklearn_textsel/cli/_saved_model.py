"""A model file, as the commands use it."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ..auto import Predictor, TextClassifier
from ..corpus import ReadOptions, key_of, names_in
from ..persistence import ModelInfo, load_model, model_info


class SavedModel(NamedTuple):
    """A classifier from a file, and what the file records."""

    path: Path
    predictor: Predictor
    info: ModelInfo

    def reading(self, options: ReadOptions) -> ReadOptions:
        """Add the columns that the model was trained on."""
        columns, chosen = self.predictor.columns, names_in(options.text)
        if sorted(map(key_of, chosen)) == sorted(map(key_of, columns)) or not (
            chosen or self.predictor.takes_plain_texts
        ):
            options = replace(options, text=columns or None)
        elif len(chosen) != len(columns) and not self.predictor.takes_plain_texts:
            raise ValueError(
                f"{self.path} reads the columns {columns}. Give --text for each, in this order, or for none."
            )
        return replace(options, model_text=self.info["text_columns"] or columns, model_label=self.info["label_columns"])


def load_saved_model(path: Path, encoder: Path | None, device: str | None) -> SavedModel:
    """Load a saved classifier of raw texts, or of named columns. Its `encoder` may be in another folder now."""
    estimator = load_model(path, encoder=encoder, device=device)
    try:
        predictor = Predictor(estimator)
        if not (predictor.columns or isinstance(estimator, TextClassifier)):
            predictor.predict([""])
    except (AttributeError, TypeError, ValueError) as error:
        raise ValueError(f"{path} does not hold a fitted classifier of raw texts: {error}") from error
    return SavedModel(path, predictor, model_info(path))

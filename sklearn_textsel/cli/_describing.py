"""``textsel info``."""

from pathlib import Path

from ..corpus import printable, to_json
from ..persistence import model_info


def info(path: Path, as_json: bool) -> None:
    """Print what a model file records about itself."""
    recorded = model_info(path)
    if as_json:
        print(to_json(recorded))
        return
    encoders = [" at ".join(filter(None, [own["name"], own["revision"]])) for own in recorded["encoders"]]
    facts = {
        "model": recorded["model"],
        **({"encoder": ", ".join(encoders)} if encoders else {}),
        "created": recorded["created"],
        "text columns": ", ".join(recorded["text_columns"]),
        "label columns": ", ".join(recorded["label_columns"]),
        **{name: f"{score:.4f}" if isinstance(score, float) else score for name, score in recorded["scores"].items()},
        **({} if recorded["scores"] else {"scores": None}),
        "format version": recorded["format"],
        "written by": ", ".join(f"{name} {version}" for name, version in recorded["written_by"].items()),
    }
    width = max(map(len, facts))
    for name, value in facts.items():
        print(printable(f"{name:{width}}  {'not recorded' if value in (None, '') else value}"))
    if recorded["thresholds"]:
        import pandas as pd

        from ..assessment import usual_thresholds
        from ._presenting import print_precision_table

        print_precision_table(usual_thresholds(pd.DataFrame(recorded["thresholds"])))

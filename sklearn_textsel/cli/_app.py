"""The commands and their options. The work is imported only when it runs, so that help is instant."""

import re
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from ._output import check_outputs, check_review_output

app = typer.Typer(add_completion=False, rich_markup_mode=None)

Corpora = Annotated[list[Path], Argument(help="Labelled files, or directories with a subdirectory for each class.")]
Input = Annotated[str, Argument(help="A file, or - for standard input.")]
ModelFile = Annotated[Path, Argument(help="A file written by `textsel train`.")]
Text = Annotated[list[str] | None, Option(help="The text column, by name or number. Repeat for several.")]
Label = Annotated[list[str] | None, Option(help="The label column. Repeat for a 0/1 column per label.")]
LabelSeparator = Annotated[
    str | None, Option(help="The string between the labels in a cell that holds several, such as /.")
]
LabelSource = Annotated[
    str | None, Option(help="file or sheet: the name of each file or sheet is the label of its rows.")
]
NoneLabel = Annotated[str | None, Option(help="A value that stands for no label, such as -.")]
Separator = Annotated[str | None, Option(help="The string between columns, or tab. Detected by default.")]
Header = Annotated[
    bool | None, Option("--header/--no-header", help="Whether a row names the columns. Detected by default.")
]
Quoting = Annotated[
    bool | None, Option("--quoting/--no-quoting", help="Whether quotation marks enclose cells, as in CSV, or are text.")
]
Sheet = Annotated[str | None, Option(help="The name of the sheet to read in a workbook.")]
Encoding = Annotated[str | None, Option(help="The text encoding, such as gb18030. Detected by default.")]
UserDict = Annotated[Path | None, Option(help="A file of your own words, in jieba's format.")]
StopWords = Annotated[str | None, Option(help="The words to drop: a file, or default, chinese, english or none.")]
Encoder = Annotated[
    str | None, Option(help="Also use a pretrained encoder: auto, a name on the Hugging Face Hub, or a folder.")
]
EncoderFolder = Annotated[Path | None, Option(help="A folder with a copy of the model's pretrained encoder.")]
Prompt = Annotated[str | None, Option(help="A prefix for each text that --encoder requires, such as 'query: '.")]
Device = Annotated[
    str | None, Option(help="The device for the encoder, such as cpu or cuda. By default, a GPU if any.")
]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace an output file even if labels were typed in it.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Report = Annotated[Path | None, Option(help="Also write an HTML report.")]
Output = Annotated[Path | None, Option("--output", "-o", help="Write a .csv, .tsv, .jsonl, .xlsx or .parquet file.")]
JsonLines = Annotated[bool, Option("--json", help="Print JSON Lines.")]
Seed = Annotated[int, Option(min=0, help="The random seed for the splits.")]
Jobs = Annotated[int, Option("--jobs", "-j", help="The number of worker processes. -1 means one per core.")]
Selectors = Annotated[
    list[str] | None,
    Option("--selector", "-s", help="The selectors to compare, such as chi_square,ig. By default, the classic nine."),
]
Floor = Annotated[
    bool, Option(help="Rank rare terms last for the scores that favour them. --no-floor gives the textbook forms.")
]
Ks = Annotated[list[str] | None, Option("--k", "-k", help="The numbers of terms to keep.  [default: 250,1000,4000]")]


def _listed(values: list[str] | None) -> list[str]:
    """Let a repeatable option also take a list with commas."""
    return [item.lower() for value in values or () for item in re.split(r"[,，\s]+", value) if item]


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"textsel {version('sklearn-textsel')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Print the version and exit.")
    ] = False,
) -> None:
    """Classify Chinese and English text."""


@app.command()
def compare(
    context: typer.Context,
    paths: Corpora,
    selector: Selectors = None,
    k: Ks = None,
    floor: Floor = True,
    classifier: Annotated[
        list[str] | None, Option(help="The classifiers: svm (the default), nb, nbsvm, knn or llsf.")
    ] = None,
    cv: Annotated[int, Option(min=2, help="The number of folds.")] = 5,
    bootstrap: Annotated[int | None, Option(min=2, help="Use this many bootstrap draws instead of folds.")] = None,
    scoring: Annotated[
        list[str] | None, Option(help="scikit-learn scorers. The first ranks the rows.  [default: f1_macro]")
    ] = None,
    pos: Annotated[
        list[str] | None,
        Option(help="Keep only these parts of speech, such as n,v. This can change how a text is cut."),
    ] = None,
    output: Annotated[
        list[Path] | None,
        Option(
            "--output", "-o", help="Write the table (.csv, .xlsx, ...) or the figure (.png, .svg, .pdf). Repeatable."
        ),
    ] = None,
    text: Text = None,
    label: Label = None,
    label_separator: LabelSeparator = None,
    label_source: LabelSource = None,
    none_label: NoneLabel = None,
    separator: Separator = None,
    header: Header = None,
    quoting: Quoting = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    user_dict: UserDict = None,
    stop_words: StopWords = "default",
    seed: Seed = 0,
    jobs: Jobs = 1,
    as_json: Json = False,
    report: Report = None,
    overwrite: Overwrite = False,
) -> None:
    """Compare feature selectors by cross-validation, with several numbers of terms."""
    check_outputs([report, *(output or ())], [*paths, user_dict, stop_words], overwrite)
    from . import _comparing, _loading

    _comparing.check_formats(output or [])
    corpus = _loading.load(paths, _loading.read_options(context.params))
    _loading.check_labels_repeat(corpus)
    choices = _comparing.choices(_listed(selector), _listed(k), _listed(classifier))
    choices |= {"cv": _comparing.splitter(cv, bootstrap, seed), "scoring": _listed(scoring) or None, "floor": floor}
    words = _loading.word_options(user_dict, stop_words) | {"pos": _listed(pos) or None}
    _comparing.compare(corpus, words, as_json, report, output or [], random_state=seed, n_jobs=jobs, **choices)


@app.command()
def demo(
    save_data: Annotated[
        bool, Option("--save-data", help="Also write reviews.csv and new.csv, to try the other commands on.")
    ] = False,
    selector: Selectors = None,
    k: Ks = None,
    jobs: Jobs = 1,
    as_json: Annotated[bool, Option("--json", help="Print only the comparison of selectors, as JSON.")] = False,
    report: Report = None,
    overwrite: Overwrite = False,
) -> None:
    """Compare the selectors, list each class's terms and train a model, on 17,000 real reviews."""
    from . import _comparing, _demo

    check_outputs([report, *_demo.DATA_FILES * save_data], [], overwrite)
    _demo.demo(save_data, as_json, report, n_jobs=jobs, **_comparing.choices(_listed(selector), _listed(k), []))


@app.command()
def train(
    context: typer.Context,
    paths: Corpora,
    output: Annotated[Path, Option("--output", "--model", "-o", help="Where to save the model.")],
    unlabelled: Annotated[
        list[Path] | None,
        Option("--unlabelled", "--unlabeled", help="A file of more texts, without labels. Repeatable."),
    ] = None,
    max_terms: Annotated[int | None, Option(min=1, help="Keep at most this many terms, for a smaller model.")] = None,
    encoder: Encoder = None,
    prompt: Prompt = None,
    device: Device = None,
    assess: Annotated[bool, Option(help="First score the method on held-out documents.")] = True,
    curve: Annotated[
        bool | None, Option("--curve/--no-curve", help="Print a learning curve. By default, only for a small corpus.")
    ] = None,
    text: Text = None,
    label: Label = None,
    label_separator: LabelSeparator = None,
    label_source: LabelSource = None,
    none_label: NoneLabel = None,
    separator: Separator = None,
    header: Header = None,
    quoting: Quoting = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    user_dict: UserDict = None,
    stop_words: StopWords = None,
    seed: Seed = 0,
    jobs: Annotated[int | None, Option("--jobs", "-j", help="The number of threads. -1 means one per core.")] = None,
    as_json: Json = False,
    report: Report = None,
    overwrite: Overwrite = False,
) -> None:
    """Fit a tuned classifier on all the documents, say how good it is, and save it."""
    check_outputs([output, report], [*paths, *(unlabelled or ()), user_dict, stop_words], overwrite)
    from . import _loading, _training

    options = _loading.word_options(user_dict, stop_words) | {"max_terms": max_terms, "random_state": seed}
    options |= {"encoder": _loading.create_encoder(encoder, prompt, device), "n_jobs": jobs}
    model, corpus = _training.prepare(paths, unlabelled or [], _loading.read_options(context.params), options)
    _training.train(model, corpus, output, assess, curve, as_json, report)


@app.command()
def evaluate(
    context: typer.Context,
    model: ModelFile,
    paths: Corpora,
    against: Annotated[Path | None, Option(help="An older model to compare with.")] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", help="With --against, write the texts whose answers changed.")
    ] = None,
    encoder: EncoderFolder = None,
    device: Device = None,
    text: Text = None,
    label: Label = None,
    label_separator: LabelSeparator = None,
    label_source: LabelSource = None,
    none_label: NoneLabel = None,
    separator: Separator = None,
    header: Header = None,
    quoting: Quoting = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    as_json: Json = False,
    report: Report = None,
    overwrite: Overwrite = False,
) -> None:
    """Score a saved model on labelled documents."""
    check_outputs([report, output], [model, *paths, against], overwrite)
    from ..corpus import output_format
    from . import _evaluating, _loading
    from ._saved_model import load_saved_model

    if output and not against:
        raise ValueError("--output writes the answers that changed, so it needs --against.")
    output_format(output, False)
    new, old = load_saved_model(model, encoder, device), load_saved_model(against, encoder, device) if against else None
    reading = _loading.read_options(context.params)
    _evaluating.evaluate(new, old, lambda own: _loading.load(paths, own.reading(reading)), output, as_json, report)


@app.command()
def audit(
    context: typer.Context,
    paths: Corpora,
    output: Output = None,
    n: Annotated[int | None, Option("--top", "-n", min=1, help="Give only this many rows.")] = None,
    encoder: Encoder = None,
    prompt: Prompt = None,
    device: Device = None,
    text: Text = None,
    label: Label = None,
    label_separator: LabelSeparator = None,
    label_source: LabelSource = None,
    none_label: NoneLabel = None,
    separator: Separator = None,
    header: Header = None,
    quoting: Quoting = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    user_dict: UserDict = None,
    stop_words: StopWords = None,
    seed: Seed = 0,
    as_json: JsonLines = False,
    overwrite: Overwrite = False,
) -> None:
    """Rank the rows by how likely their labels are to be wrong."""
    check_outputs([output], [*paths, user_dict, stop_words], overwrite)
    from ..corpus import output_format
    from . import _auditing, _loading

    file_format = output_format(output, as_json)
    options = _loading.word_options(user_dict, stop_words) | {"random_state": seed}
    options |= {"encoder": _loading.create_encoder(encoder, prompt, device)}
    dataset = _loading.create_dataset(paths, _loading.read_options(context.params), uses_unlabelled=True)
    corpus = _loading.load_dataset(dataset, paths, retains_rows=output is not None)
    _loading.check_labels_repeat(corpus)
    check_review_output(output, corpus.label_columns, overwrite)
    _auditing.audit(dataset, corpus, options, n, output, file_format)


@app.command("suggest")
def suggest_command(
    context: typer.Context,
    model: ModelFile,
    path: Annotated[Path, Argument(help="A file of texts. Rows that have a label are passed over.")],
    n: Annotated[int, Option("--number", "-n", min=1, help="How many rows to choose.")] = 100,
    output: Output = None,
    encoder: EncoderFolder = None,
    device: Device = None,
    text: Text = None,
    separator: Separator = None,
    header: Header = None,
    quoting: Quoting = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    as_json: JsonLines = False,
    overwrite: Overwrite = False,
) -> None:
    """Choose the rows that are most worth labelling next."""
    check_outputs([output], [model, path], overwrite)
    from ..corpus import Documents, output_format
    from . import _loading, _suggesting
    from ._saved_model import load_saved_model

    file_format, loaded = output_format(output, as_json), load_saved_model(model, encoder, device)
    check_review_output(output, loaded.info["label_columns"], overwrite)
    documents = Documents.from_source(path, loaded.reading(_loading.read_options(context.params, labelled=False)))
    _suggesting.suggest_rows(loaded, documents, n, output, file_format)


@app.command()
def predict(
    context: typer.Context,
    model: ModelFile,
    path: Input = "-",
    output: Output = None,
    top: Annotated[int, Option(min=0, help="Also give this many likeliest labels, with probabilities.")] = 0,
    min_probability: Annotated[
        float | None, Option(min=0, max=1, help="Give only labels at least this likely.")
    ] = None,
    precision: Annotated[
        float | None, Option(min=0, max=1, help="Give only labels of which this share, such as 0.95, should be right.")
    ] = None,
    raw: Annotated[
        bool, Option("--raw", help="Write CSV for programs: no byte-order mark, and no apostrophe before a formula.")
    ] = False,
    encoder: EncoderFolder = None,
    device: Device = None,
    text: Text = None,
    separator: Separator = None,
    header: Header = None,
    quoting: Quoting = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    as_json: JsonLines = False,
    overwrite: Overwrite = False,
) -> None:
    """Label each row of a file or pipe of any size, keeping its other columns."""
    check_outputs([output], [model, path], overwrite)
    from ..corpus import Documents, output_format
    from . import _loading, _predicting
    from ._saved_model import load_saved_model

    file_format = output_format(output, as_json)
    loaded = load_saved_model(model, encoder, device)
    if precision is not None:
        if min_probability is not None:
            raise ValueError("--precision chooses the lowest probability, so leave out --min-probability.")
        min_probability = _predicting.threshold_for(loaded, precision)
    reading = loaded.reading(_loading.read_options(context.params, labelled=False))
    documents = Documents.from_source(_loading.source_of(path), reading)
    _predicting.predict(loaded.predictor, documents, output, file_format, top, min_probability, raw)


@app.command()
def info(model: ModelFile, as_json: Json = False) -> None:
    """Show when a model was made, which columns it was trained on, and how it scored."""
    from . import _describing

    _describing.info(model, as_json)


@app.command()
def warm() -> None:
    """Compile everything now, so that no later run waits. Use it when you build an image."""
    from . import _warming

    _warming.warm()


@app.command()
def terms(
    context: typer.Context,
    paths: Corpora,
    selector: Annotated[str, Option("--selector", "-s", help="The selector that ranks the terms.")] = "chi_square",
    top: Annotated[int, Option("--top", "-n", min=1, help="How many terms to list for each class.")] = 10,
    k: Annotated[int | None, Option("--k", "-k", min=1, help="List this many best terms overall instead.")] = None,
    text: Text = None,
    label: Label = None,
    label_separator: LabelSeparator = None,
    label_source: LabelSource = None,
    none_label: NoneLabel = None,
    separator: Separator = None,
    header: Header = None,
    quoting: Quoting = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    user_dict: UserDict = None,
    stop_words: StopWords = "default",
    as_json: Json = False,
) -> None:
    """List the best terms of a labelled file of any size."""
    from . import _listing, _loading

    dataset = _loading.create_dataset(paths, _loading.read_options(context.params))
    _listing.terms(dataset, _loading.word_options(user_dict, stop_words), selector.lower(), top, k, as_json)


@app.command()
def segment(
    path: Input = "-",
    tags: Annotated[bool, Option("--tags", help="Give parts of speech, as word/tag.")] = False,
    hmm: Annotated[bool, Option(help="Look for words that the dictionary lacks.")] = True,
    user_dict: UserDict = None,
    encoding: Encoding = None,
    as_json: Annotated[bool, Option("--json", help="Print a JSON list per line, white space included.")] = False,
) -> None:
    """Cut each line into words, as jieba does."""
    from . import _listing

    _listing.segment(path, tags, hmm, user_dict, encoding, as_json)

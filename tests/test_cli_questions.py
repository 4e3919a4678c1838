"""The commands that say how good a model is, when to trust it, which labels are wrong, and what to label next."""

import json
import subprocess
import sys

import openpyxl
import pandas as pd
import pytest

import sklearn_textsel as ts
from sklearn_textsel.cli import main


def save(path, texts, labels, **options):
    pd.DataFrame({"留言": texts, "部门": labels}).to_csv(path, index=False, **options)
    return path


@pytest.fixture(scope="module")
def corpus(tmp_path_factory, reviews):
    return save(tmp_path_factory.mktemp("questions") / "first.csv", *reviews, encoding="gb18030")


@pytest.fixture(scope="module")
def model(corpus):
    path = corpus.with_name("model")
    assert main(["train", str(corpus), "-o", str(path), "--no-curve"]) == 0
    return path


def test_train_gives_what_assess_gives(run, corpus, reviews, tmp_path):
    expected = ts.assess(ts.TextClassifier(), *reviews)
    assert run("train", corpus, "-o", tmp_path / "model").startswith(expected.verdict(with_curve=True))
    facts = json.loads(run("train", corpus, "-o", tmp_path / "model", "--json"))
    assert facts["scores"] == expected.scores.reset_index().to_dict("records")
    assert facts["learning_curve"] == expected.learning_curve.reset_index().to_dict("records")
    assert f"{expected.threshold(0.95):.4f}" in run("info", tmp_path / "model")


def test_many_classes_show_only_the_weakest(run, tmp_path):
    classes = [number for number in range(1, 101) for _ in range(5)]
    texts = [
        f"{'' if number in (2, 10, 100) else chr(0x5000 + number) * 4}{chr(0x6000 + row)}"
        for row, number in enumerate(classes)
    ]
    out = run(
        "train", save(tmp_path / "a.csv", texts, [f"c{n}" for n in classes]), "-o", tmp_path / "model", "--no-curve"
    )
    shown = [int(line.split()[0][1:]) for line in out.splitlines() if line[:2].strip("123456789") == "c"]
    assert len(out.splitlines()) < 35
    assert shown == sorted(shown)
    assert {2, 10, 100} <= set(shown)


def test_predict_at_a_precision(run, model, reviews, new_reviews, corpus, tmp_path):
    texts, y = new_reviews(600, 1)
    path = save(tmp_path / "new.csv", texts, y)
    rows = pd.DataFrame(
        map(json.loads, run("predict", model, path, "--precision", 0.98, "--json").splitlines())
    ).dropna(subset="predicted")
    threshold = ts.assess(ts.TextClassifier(), *reviews).threshold(0.98)
    assert len(rows) == (ts.load_model(model).predict_proba(texts).max(axis=1) >= threshold).sum() < 600
    assert (rows["predicted"] == rows["部门"]).mean() > 0.97
    assert "cannot support a precision of 99.9%" in run("predict", model, path, "--precision", 0.999, status=1)
    assert "leave out" in run("predict", model, path, "--precision", 0.9, "--min-probability", 0.5, status=1)
    run("train", corpus, "-o", tmp_path / "model", "--no-assess")
    assert "no measured precision" in run("predict", tmp_path / "model", path, "--precision", 0.9, status=1)


def test_evaluate_against_an_older_model(run, model, corpus, new_reviews, tmp_path):
    texts, y = new_reviews(300, 1)
    path, old = save(tmp_path / "new.csv", texts, y), tmp_path / "old"
    run("train", corpus, "-o", old, "--max-terms", 5, "--no-assess")
    assert "The new model is better" in run("evaluate", model, path, "--against", old, "-o", tmp_path / "changed.xlsx")
    ours, theirs = (ts.load_model(own).predict(texts) for own in (model, old))
    changed = pd.read_excel(tmp_path / "changed.xlsx").sort_values("row")
    assert changed["row"].tolist() == [row + 2 for row in range(300) if ours[row] != theirs[row]]
    assert changed["old"].tolist() == theirs[ours != theirs].tolist()
    accuracy = json.loads(run("evaluate", model, path, "--against", old, "--json"))["against"]["scores"][0]
    assert accuracy["difference"] == pytest.approx((ours == y).mean() - (theirs == y).mean())
    assert "needs --against" in run("evaluate", model, path, "-o", tmp_path / "changed.csv", status=1)


def test_two_models_read_their_own_columns(run, new_reviews, tmp_path):
    texts, y = new_reviews(90, signal=0.8)
    table = pd.DataFrame({"good": texts, "poor": ["", *new_reviews(89, 1, signal=0)[0]], "label": y})
    table.to_csv(path := tmp_path / "a.csv", index=False)
    for name in ("good", "poor"):
        run("train", path, "--text", name, "-o", tmp_path / name, "--no-assess", "--max-terms", 20)
    facts = json.loads(run("evaluate", tmp_path / "good", path, "--against", tmp_path / "poor", "--json"))
    poor = ts.load_model(tmp_path / "poor").score(table["poor"][1:], y[1:])
    assert facts["against"]["scores"][0]["old"] == pytest.approx(poor)


def test_audit(run, new_reviews, tmp_path):
    texts, y = new_reviews(150, signal=0.7)
    texts[30], y[30] = f"={texts[30]}" + "。" * 40_000, "水果"
    book = openpyxl.Workbook()
    for row in [["本月留言"], [], ["text", "label"], ["没有标签"], *zip(texts, y, strict=True), [texts[2], "酒店"]]:
        book.active.append(row)
    book.active["A35"].data_type = "s"
    book.save(tmp_path / "a.xlsx")
    run("audit", tmp_path / "a.xlsx", "-o", tmp_path / "suspects.xlsx")
    suspects = pd.read_excel(tmp_path / "suspects.xlsx", dtype={"conflicts_with": str})
    assert sorted(suspects["row"]) == list(range(5, 156))
    assert suspects.loc[0, ["row", "label", "suggested", "conflicts_with"]].tolist() == [155, "酒店", "手机", "7"]
    assert suspects.loc[1, ["row", "label", "suggested"]].tolist() == [35, "水果", "酒店"]
    assert suspects.loc[1, "text"].startswith(texts[30][:50])
    assert suspects.loc[1, "terms"].split(" | ")[0] in texts[30]
    assert len(run("audit", tmp_path / "a.xlsx", "-n", 3).splitlines()) == 4


@pytest.mark.parametrize("pool", ["with the labels", "another name", "no header", "lines"])
@pytest.mark.parametrize("name", ["next.xlsx", "next.csv"])
def test_suggest_then_train_on_both_files(run, model, corpus, reviews, new_reviews, tmp_path, pool, name):
    texts, y = new_reviews(100, 1)
    path, options, truth = tmp_path / "pool.csv", [], dict(zip(texts, y, strict=True))
    if pool == "with the labels":
        save(path, [*texts, *reviews[0], "另外标过"], [*[""] * 100, *reviews[1], "酒店"])
    elif pool == "lines":
        (path := tmp_path / "pool.txt").write_text("\n".join(texts + reviews[0]), "utf-8")
    else:
        pd.DataFrame({"原话": texts, "来自": "某地某人"}).to_csv(path, index=False, header=pool != "no header")
        options = ["--text", 1, "--no-header" if pool == "no header" else "--header"]
    run("suggest", model, path, "-n", 20, "-o", tmp_path / name, *options)
    is_workbook = name.endswith("xlsx")
    chosen = (pd.read_excel if is_workbook else pd.read_csv)(tmp_path / name)
    assert chosen["留言"].tolist() == [texts[row - 1 - (pool not in ("lines", "no header"))] for row in chosen["row"]]
    assert chosen["留言"].nunique() == chosen["部门"].isna().sum() == 20

    chosen["部门"] = chosen["留言"][:15].map(truth)
    (chosen.to_excel if is_workbook else chosen.to_csv)(tmp_path / name, index=False)
    both = corpus, tmp_path / name, "--encoding", "gb18030"
    facts = json.loads(run("train", *both, "-o", tmp_path / "better", "--no-assess", "--json"))
    assert (facts["documents"], facts["unlabelled"]["given"]) == (255, 5)
    assert len(run("suggest", tmp_path / "better", path, "-n", 500, "--json", *options).splitlines()) == 85


def test_several_files_with_one_and_several_labels(run, corpus, new_reviews, tmp_path, recwarn):
    texts, y = new_reviews(30, 1, signal=0.9)
    more = save(tmp_path / "more.csv", texts, [f"{label}/急" if row % 2 else label for row, label in enumerate(y)])
    run("train", corpus, more, "-o", tmp_path / "model", "--label-separator", "/", "--report", tmp_path / "page.html")
    assert sorted(ts.load_model(tmp_path / "model").classes_) == sorted(["酒店", "水果", "手机", "急"])
    typed = save(tmp_path / "typed.csv", texts[:3], ["水果", "水果", "手机"])
    first = json.loads(run("audit", corpus, typed, "--json").splitlines()[0])
    assert (first["file"], first["row"]) == (str(typed), 2)
    assert "only one document" not in run.err


def test_compare_writes_its_table_and_figure(run, corpus, reviews, tmp_path):
    options = "-s", "ig", "-k", "5,20", "--pos", "n,v", "--bootstrap", 3, "--scoring", "accuracy,f1_macro"
    outputs = "-o", tmp_path / "table.xlsx", "-o", tmp_path / "figure.PNG", "--report", tmp_path / "page.html"
    assert "3 bootstrap draws" in run("compare", corpus, *options, *outputs)
    expected = ts.compare_selectors(
        *reviews,
        selectors=["ig"],
        k=[5, 20],
        cv=ts.Bootstrap(3, stratify=True, random_state=0),
        scoring=["accuracy", "f1_macro"],
        tokenizer=ts.ChineseTokenizer(pos=["n", "v"]),
    ).summary()
    columns = ["mean", "low", "f1_macro"]
    assert pd.read_excel(tmp_path / "table.xlsx")[columns].to_numpy() == pytest.approx(expected[columns].to_numpy())
    assert (tmp_path / "figure.PNG").read_bytes().startswith(b"\x89PNG")
    assert "Cannot write" in run("compare", corpus, "-o", tmp_path / "table.xls", status=1)


@pytest.mark.parametrize("command", ["train", "evaluate", "compare"])
def test_a_closed_pipe_loses_no_file(corpus, model, tmp_path, command):
    arguments = {"train": [corpus, "-o", tmp_path / "m"], "evaluate": [model, corpus], "compare": [corpus, "-s", "df"]}
    line = [
        sys.executable,
        "-u",
        "-m",
        "sklearn_textsel",
        command,
        *arguments[command],
        "--report",
        tmp_path / "r.html",
    ]
    with subprocess.Popen(line, stdout=subprocess.PIPE) as process:
        process.stdout.close()
    assert process.returncode == 141
    assert (tmp_path / "r.html").exists()

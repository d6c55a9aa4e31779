"""Marking each answer of a submission against the gold.

Marks are a frame with a task's keys and the counts `asked`, `given` and `credit`, and for 2019 CTA also
`perfect` and `highest`. Every score is a ratio of their sums, over whichever rows are of interest.
"""

from urllib.parse import unquote

import polars as pl

from annotator.errors import AnnotatorError
from annotator.semtab.formats import KEYS
from annotator.semtab.gold import NIL, WIKIDATA, Gold
from annotator.semtab.rules import Rules

ANCESTOR_CREDIT, DESCENDANT_CREDIT, OKAY_CREDIT = 0.8, 0.7, 0.5
_TOO_GENERAL = ["http://www.w3.org/2002/07/owl#Thing", "http://dbpedia.org/ontology/Agent"]
# Equivalents of dbo:Place and dbo:Film: okay by the organisers' script, but unknown to gold that people made.
_EQUIVALENTS = ["http://dbpedia.org/ontology/Location", "http://dbpedia.org/ontology/Wikidata:Q11424"]


def mark(task: str, answers: pl.DataFrame, gold: Gold, lenient: bool, source: str) -> pl.DataFrame:
    """One row for each gold key, and for each stray answer that the rules count."""
    keys, rules, truth = KEYS[task], gold.rules, with_cases(getattr(gold, task))
    answers = answers.select("table", pl.col(keys[1:]).cast(pl.Int64), pl.col("answer").fill_null(""))
    answers = answers.join(truth.select(*keys, "case"), on=keys, how="left")
    on_target = answers.drop_nulls("case")
    refuse_repeats(answers if task == "cta" else on_target, task, source)
    if task == "cta" and rules.class_sets:
        return _mark_class_sets(on_target, truth, rules, lenient)
    counted = answers if task == "cta" and rules.counts_stray_columns else on_target
    if rules.plain_links:
        counted = counted.filter(~pl.col("answer").is_in(["", NIL]))
    given = as_read_officially(counted, task, truth, rules)
    worth = alternatives(truth)
    if task == "cta":
        partial = worth.join(_relatives(gold), on="answer").select("case", answer="relative", credit="part")
        worth = pl.concat([worth, partial])
    asked = truth.filter(pl.col("answers").list.len() > 0) if rules.plain_links else truth
    return _per_key(asked, _earned(given, worth, rules, lenient).select(*keys, "credit", given=1), keys)


def with_cases(truth: pl.DataFrame) -> pl.DataFrame:
    """Give keys with equal gold one `case`: a cell may list hundreds of redirects, and recur as often."""
    lists = pl.col(pl.List(pl.String)).list.join(" ")
    return truth.with_columns(case=pl.concat_str(lists, separator="\n").hash())


def alternatives(truth: pl.DataFrame, column: str = "answers", credit: float = 1.0) -> pl.DataFrame:
    cases = truth.unique("case", maintain_order=True).select("case", answer=column, credit=credit)
    return cases.explode("answer").drop_nulls("answer")


def comparable(iris: pl.Series, rules: Rules, lenient: bool) -> pl.Series:
    """IRIs in the form in which the rules compare them."""
    iris = decoded(iris) if lenient else iris
    return iris if rules.case_sensitive else iris.str.to_lowercase()


def decoded(iris: pl.Series) -> pl.Series:
    encoded = iris.filter(iris.str.contains("%", literal=True)).unique()
    return iris.replace(encoded, pl.Series([unquote(iri) for iri in encoded], dtype=pl.String))


def wikidata_prefix(task: str) -> str:
    return WIKIDATA + ("prop/direct/" if task == "cpa" else "entity/")


def refuse_repeats(answers: pl.DataFrame, task: str, source: str) -> None:
    keys = answers.select(KEYS[task])
    if (repeated := keys.filter(keys.is_duplicated())).height:
        where = ", ".join(f"{name} {value}" for name, value in repeated.row(0, named=True).items())
        raise AnnotatorError(f"{source}: duplicate {task.upper()} answers for {where}")


def as_read_officially(answers: pl.DataFrame, task: str, truth: pl.DataFrame, rules: Rules) -> pl.DataFrame:
    answer = pl.col("answer")
    if task == "cta":
        answers = answers.filter(answer.str.contains(rules.class_pattern))
    if task == "cea" and rules.cuts_at_comma:
        answer = answer.str.split(",").list.first()
    if rules.completes_ids and truth["answers"].list.last().str.starts_with(WIKIDATA).any():
        prefix = wikidata_prefix(task)
        nil = (answer.str.to_uppercase() == NIL) & rules.accepts_nil
        answer = pl.when(answer.str.starts_with(prefix) | nil).then(answer).otherwise(prefix + answer)
    return answers.with_columns(answer=answer)


def _relatives(gold: Gold) -> pl.DataFrame:
    """The part of the credit for each gold class that goes to its ancestors and descendants."""
    rows = [
        (iri, relative, base**distance)
        for relatives, base, depth in (
            (gold.ancestors, ANCESTOR_CREDIT, gold.rules.ancestor_depth),
            (gold.descendants, DESCENDANT_CREDIT, gold.rules.descendant_depth),
        )
        for iri, distances in relatives.items()
        for relative, distance in distances.items()
        # A class that is both, through a cycle in the hierarchy, counts as an ancestor.
        if distance <= depth and (relatives is gold.ancestors or relative not in gold.ancestors.get(iri, ()))
    ]
    return pl.DataFrame(rows, {"answer": pl.String, "relative": pl.String, "part": pl.Float64}, orient="row")


def _earned(given: pl.DataFrame, worth: pl.DataFrame, rules: Rules, lenient: bool) -> pl.DataFrame:
    """Each distinct given answer with the most that it is worth, or null."""
    given = given.with_columns(comparable(given["answer"], rules, lenient)).unique()
    worth = worth.with_columns(comparable(worth["answer"], rules, lenient))
    best = worth.group_by("case", "answer").agg(pl.col("credit").max())
    return given.join(best, on=["case", "answer"], how="left")


def _per_key(truth: pl.DataFrame, earned: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
    counts = pl.concat([truth.select(*keys, asked=pl.lit(1)), earned], how="diagonal_relaxed")
    return counts.group_by(keys).agg(pl.all().sum().cast(pl.Float64)).sort(keys)


def _mark_class_sets(answers: pl.DataFrame, truth: pl.DataFrame, rules: Rules, lenient: bool) -> pl.DataFrame:
    keys = KEYS["cta"]
    if lenient:
        truth = truth.filter(~pl.col("answers").list.eval(pl.element().is_in(_TOO_GENERAL)).list.any())
        answers = answers.join(truth, on=keys, how="semi")
    given = answers.with_columns(pl.col("answer").str.extract_all(r"\S+")).explode("answer").drop_nulls()
    worth = pl.concat([alternatives(truth), alternatives(truth, "okay", OKAY_CREDIT)])
    if lenient and not worth["answer"].is_in(_EQUIVALENTS).any():
        given = given.filter(~pl.col("answer").is_in(_EQUIVALENTS))
    credit = pl.col("credit").fill_null(-1.0)
    earned = _earned(given, worth, rules, lenient).select(*keys, credit, given=1, perfect=credit == 1)
    flawless = truth.join(worth, on="case").select(given.columns)
    highest = _earned(flawless, worth, rules, lenient).select(*keys, highest="credit")
    return _per_key(truth, pl.concat([earned, highest], how="diagonal"), keys)

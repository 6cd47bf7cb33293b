"""A detection run's metrics in plain sentences, for the report and the terminal."""

import math
from collections.abc import Iterator
from typing import Any

Section = dict[str, Any]
SYNTHETIC = (
    "These data are synthetic, so the figures show that the method runs "
    "and say nothing about real people."
)


def number(value: float | None, digits: int = 2) -> str:
    return "n/a" if value is None or math.isnan(value) else f"{value:.{digits}f}"


def with_interval(section: Section, digits: int = 2) -> str:
    """A figure such as "0.91 (0.88 to 0.94)"."""
    value = number(section.get("auc", section.get("value")), digits)
    low, high = (number(end, digits) for end in section["interval"])
    return value if "n/a" in (value, low) else f"{value} ({low} to {high})"


def headline(metrics: Section) -> str:
    speaker, counts = metrics["auc"]["speaker"], metrics["counts"]
    *others, last = (f"{each['speakers']} {each['name']}" for each in counts["classes"][::-1])
    verb = "separates" if speaker["interval"][0] > 0.5 else "does not clearly separate"
    groups = f"{', '.join(others)} and {last}" if others[1:] else f"{others[0]} from {last}"
    low, high = map(number, speaker["interval"])
    opening = "With the labels shuffled, " if metrics["labels_shuffled"] else ""
    sentence = (
        f"{opening}{metrics['detector']} {verb} {groups} {_speakers(metrics)}: "
        f"AUC {number(speaker['auc'])} on held-out speakers (95% interval {low} to {high})."
    )
    return sentence[0].upper() + sentence[1:]


def _speakers(section: Section) -> str:
    return "synthetic speakers" if section["synthetic"] else "speakers"


def confound_warnings(metrics: Section) -> list[str]:
    """A sentence for each confound that separates the classes by itself."""
    flagged = [row for row in metrics["audit"]["confounds"] if row["flagged"]]
    if any(row["name"] in ("age", "sex") for row in flagged):
        flagged = [row for row in flagged if row["name"] != "age and sex"]
    return [_warning(row, metrics["auc"]["speaker"]) for row in flagged]


def _warning(row: Section, detector: Section) -> str:
    name, matched = row["name"], row["detector_matched"]
    alone = f"{name} alone can tell the classes apart with AUC {number(row['auc'])}"
    if row["splits_exactly"]:
        return (
            f"A confound explains this result: {name} splits the classes exactly, so its "
            "effect cannot be told from the voice's. Disregard this only if it restates the label."
        )
    if not detector["interval"][0] > 0.5:
        return f"The classes are confounded: {alone}, though the detector is not clear of chance."
    if "reason" in matched:
        return (
            f"A confound may explain this result: {alone}, "
            "and too few speakers are alike in it to check."
        )
    if row["explains"]:
        return (
            f"A confound explains this result: {alone}, and among speakers matched on it the "
            f"detector's AUC is {with_interval(matched)}, not clear of chance."
        )
    return (
        f"The classes are confounded: {alone}. Among speakers matched on it the detector keeps "
        f"AUC {with_interval(matched)}; quote that figure too."
    )


def audit_notes(audit: Section) -> Iterator[str]:
    if not audit["flagged"]:
        yield "The audit found no confound among those that it could check."
    if matched := audit["matched"]:
        yield f"Matched for {matched['on']}: " + (
            f"no AUC, as {matched['reason']}."
            if "reason" in matched
            else f"AUC {with_interval(matched)} on {matched['per_class']} speakers per class."
        )
    for name in audit["restates_label"]:
        yield f"The column {name!r} merely restates the label."


def cycle_finding(cycle: Section, name: str, positive: str) -> str:
    peak = cycle[name]["peak"]
    if peak is None:
        return f"In the {name}, the groups do not clearly differ at any phase of the glottal cycle."
    direction = "higher" if peak["difference"] > 0 else "lower"
    return (
        f"In the {name}, the groups differ most at {peak['name']}, {peak['phase']:.0%} of the way "
        f"from one closure to the next, where it is {direction} "
        f"in the group {positive!r}{'' if peak['clear'] else '; the exact place is uncertain'}."
    )


def faithfulness_finding(section: Section) -> str:
    if section["faithful"]:
        return (
            "Masking the most attended instants hurts more than masking random ones, "
            "so the attention shows instants that the network uses."
        )
    return (
        "Masking the most attended instants does not clearly hurt more than masking random ones: "
        "do not read the attention maps as the network's reasons."
    )


def subsets_finding(rows: list[Section]) -> str:
    first = f"{rows[0]['name']!r} came first (AUC {number(rows[0]['auc'])})"
    if worse := [repr(row["name"]) for row in rows if row["differs"]]:
        return f"The vowel subset {first}. It is clearly better only than {', '.join(worse)}."
    return f"No vowel subset is clearly the best: {first}, which may be chance."


def variants_finding(rows: list[Section]) -> str:
    differing = [f"{row['name']} ({row['difference']:+.2f})" for row in rows if row["differs"]]
    if not differing:
        return f"No variant clearly differs from {rows[0]['compared_with']}."
    return f"Clearly different in AUC from {rows[0]['compared_with']}: {'; '.join(differing)}."


def further_findings(metrics: Section) -> Iterator[str]:
    """Everything after the headline and the warnings."""
    if (splits := len(metrics["repeats"]["speaker_aucs"])) > 1:
        yield f"Mean speaker AUC over {splits} splits: {number(metrics['repeats']['mean'], 3)}."
    yield from audit_notes(metrics["audit"])
    if test := metrics.get("permutation"):
        yield f"Permutation test: p = {test['p']:.3g} from {len(test['aucs'])} shuffles."
    if test := metrics.get("test"):
        area = with_interval(test["auc"]["speaker"])
        result = "no AUC, as a class is absent" if area == "n/a" else f"AUC {area}"
        yield f"On the {test['counts']['speakers']} {_speakers(test)} of the test data: {result}."
        if test["counts"]["skipped"]:
            yield f"Test data: {skipped_finding(test['counts']).lower()}"
    if subsets := metrics.get("subsets"):
        yield subsets_finding(subsets)
    if variants := metrics.get("variants"):
        yield variants_finding(variants)
    if section := metrics.get("faithfulness"):
        yield faithfulness_finding(section)
    yield skipped_finding(metrics["counts"])


def skipped_finding(counts: Section) -> str:
    parts = [f"{each['skipped']} {each['name']}" for each in counts["classes"]]
    if counts["skipped_without_class"]:
        parts.append(f"{counts['skipped_without_class']} without a class")
    used, skipped = counts["recordings"], counts["skipped"]
    return f"Used {used} recordings and skipped {skipped} ({', '.join(parts)})."

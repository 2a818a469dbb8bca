"""The lectures' claims, and the verdicts that the chapters' experiments give them."""

from dataclasses import dataclass

from IPython.display import display

from sbl.book import records

CLAIMS = {
    1: "Least squares overfits the sinc data, and ridge cures it.",
    2: "Maximum likelihood underestimates the noise; type II maximum likelihood does much less.",
    3: "The bound is moderately suitable for choosing the kernel width.",
    4: "Variational Bayes chooses the width no better, but estimates the noise better.",
    5: "Hierarchical priors give sparser models than the SVM.",
    6: "The RVM gives some vectors a weight that opposes their label.",
    7: "The RVM is unstable in the kernel width, and the PCVM is stable.",
    8: "The PCVM has the higher posterior and the larger margin.",
    9: "The PCVM handles mostly linear data.",
    10: "Laplace is close to MCMC; EP is closer; cost rises from Laplace to EP to MCMC.",
    11: "The PCVM is less sparse than the RVM.",
    12: "The PCVM has the best error and AUC over the 13 sets.",
    13: "The PCVM scales on Adult, the RVM and SMLR do not, and the SVM is fastest.",
    14: "The KL is more sensitive to weights than to precisions; "
    "more sparsity need not give a better bound.",
}
VERDICTS = HOLDS, HOLDS_IN_PART, NOT_REPRODUCED = "holds", "holds in part", "not reproduced"


@dataclass(frozen=True)
class Finding:
    """One rule, stated before the run; what was measured, with its spread; and the outcome."""

    rule: str
    measured: str
    passed: bool


def record_name(number: int) -> str:
    """Return the id of a claim's record, which is also the label of its box in the chapter."""
    return f"claim-{number}"


def claim(number: int, experiment: str, *findings: Finding) -> None:
    """Show a claim's verdict, and compare it with the record that the claims page reads."""
    if number not in CLAIMS:
        raise ValueError(f"Claims are numbered 1 to {len(CLAIMS)}, not {number!r}.")
    if not findings:
        raise ValueError(f"Claim {number} needs at least one finding.")
    passed = [bool(finding.passed) for finding in findings]
    content: records.Content = {
        "verdict": HOLDS if all(passed) else HOLDS_IN_PART if any(passed) else NOT_REPRODUCED,
        "experiment": experiment,
        "findings": [vars(finding) | {"passed": bool(finding.passed)} for finding in findings],
    }
    about = {"kind": "claim", "id": record_name(number), "verdict": content["verdict"]}
    text = f"**Claim {number}: {content['verdict']}**\n\n{describe(number, content)}"
    display({"text/markdown": text}, raw=True, metadata={"sbl": about})
    records.verify("claim", record_name(number), content)


def describe(number: int, content: records.Content) -> str:
    """Return a claim, its experiment and its findings as Markdown."""
    findings = "\n".join(
        f"- **{'Met' if finding['passed'] else 'Not met'}.** "
        f"*Rule:* {finding['rule'].rstrip('.')}. *Measured:* {finding['measured'].rstrip('.')}."
        for finding in content["findings"]
    )
    return f"*{CLAIMS[number]}*\n\n{content['experiment']}\n\n{findings}"

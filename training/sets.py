"""The sets that the readers are fitted on: where each comes from, and its part in the mixture."""

from dataclasses import dataclass


@dataclass(frozen=True)
class TrainingSet:
    origin: str
    share: float
    """Of the training pairs, in percent."""
    faithful_kept: float = 1.0
    """Without thinning them, a set's own balance would be learnt as a cue."""
    claims_kept: float = 1.0
    """Thinning spreads a set's share over more of its documents."""
    fit_weight: float = 0.0
    """How much it counts when the score is fitted."""
    fit_answers: int = 400
    """The most of its answers that are read for that."""


_RAGTRUTH = "RAGTruth, Niu et al. 2024, github.com/ParticleMedia/RAGTruth (MIT)"
_OWN = "this project, model-written and model-labelled"

OWN_SETS = {"answers", "cases"}
SETS = {
    "chat": TrainingSet(
        "model-written, model-labelled answers over public documents", 40, 0.8, fit_weight=5, fit_answers=280
    ),
    "answers": TrainingSet(f"training/answers: {_OWN}", 13.5, fit_weight=0.7, fit_answers=120),
    "cases": TrainingSet(f"training/cases: {_OWN}", 11.5, claims_kept=0.4, fit_weight=2),
    "ragtruth_qa": TrainingSet(_RAGTRUTH, 4.5, 0.22, fit_weight=1),
    "ragtruth_summary": TrainingSet(_RAGTRUTH, 2.5, 0.3, fit_weight=1),
    "ragtruth_data2txt": TrainingSet(_RAGTRUTH, 3.5, 0.3, fit_weight=1),
    "defacto": TrainingSet("DeFacto, Liu et al. 2023 (MIT)", 3.5, 0.7),
    "bump": TrainingSet("BUMP, Ma et al. 2023 (MIT)", 2.5, 0.8),
    "summedits": TrainingSet("SummEdits, Laban et al. 2023 (Apache-2.0)", 4.5, fit_weight=0.5, fit_answers=150),
    "qa_feedback": TrainingSet("QA-Feedback, Wu et al. 2023 (Apache-2.0)", 1, 0.25),
    "ragbench": TrainingSet("RAGBench, labelled by GPT-4 for Friel et al. 2024 (CC BY 4.0)", 1.5, 0.15),
    "factcg": TrainingSet("FactCG, model-generated and model-labelled by its authors (MIT)", 4),
    "wice": TrainingSet("WiCE, Kamoi et al. 2023 (ODC-BY)", 0.7, fit_weight=0.3),
    "infotabs": TrainingSet("InfoTabs, Gupta et al. 2020 (Apache-2.0)", 3, fit_weight=0.4, fit_answers=150),
    "tabfact": TrainingSet("TabFact, Chen et al. 2020 (MIT)", 3, fit_weight=0.3, fit_answers=100),
}

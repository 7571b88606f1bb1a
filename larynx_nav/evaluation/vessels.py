"""The vessel classifiers, and their cross-validation by frame and by patient."""

import logging
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier, VotingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import confusion_matrix, roc_auc_score
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from tqdm import tqdm

from larynx_nav.arrays import Array
from larynx_nav.datasets.table import Row, Table
from larynx_nav.errors import LarynxNavError
from larynx_nav.vessels.description import describe
from larynx_nav.vessels.model import COLUMNS, VesselModel, prepared

FOLDS = 10
Folds = list[tuple[Array, Array]]
log = logging.getLogger(__name__)


def classifiers(seed: int = 0) -> dict[str, BaseEstimator]:
    """Ours, then the paper's four."""
    line = LogisticRegression(C=0.01, class_weight="balanced", max_iter=1000)
    trees = ExtraTreesClassifier(100, max_depth=12, random_state=seed)
    bare = {
        "blend": VotingClassifier(
            [("line", line), ("trees", trees)], voting="soft", flatten_transform=False
        ),
        "polynomial": SVC(C=1, kernel="poly", coef0=1),
        "rbf": SVC(C=1, gamma=0.01),
        "neighbours": KNeighborsClassifier(3),
        "forest": RandomForestClassifier(50, max_depth=8, random_state=seed),
    }
    return {name: make_pipeline(StandardScaler(), each) for name, each in bare.items()}


@dataclass(frozen=True)
class Measured:
    """The frames of a table that show vessels."""

    rows: list[Row]
    values: Array
    sizes_px: list[tuple[int, ...]]
    classes: list[str]
    labels: Array  # indices into `classes`

    def by_patient(self, seed: int) -> Folds:
        """As many folds as the rarest class has patients, up to ten."""
        patients = Counter(label for _, label in {(r.patient, r.label) for r in self.rows})
        label, fewest = patients.most_common()[-1]
        if fewest < 2:
            raise LarynxNavError(
                f"Only one patient has '{label}', so it cannot be tested on another; add "
                "patients, or leave it out with --only."
            )
        groups = [row.patient for row in self.rows]
        for attempt in range(100):
            splitter = StratifiedGroupKFold(
                min(FOLDS, fewest), shuffle=True, random_state=seed + attempt
            )
            folds = list(splitter.split(self.values, self.labels, groups))
            if all(len(b) and len(set(self.labels[a])) == len(self.classes) for a, b in folds):
                return folds
        raise LarynxNavError("Some fold always holds all of one class; add patients.")

    def by_frame(self, seed: int) -> Folds:
        count = min(FOLDS, np.bincount(self.labels).min())
        splitter = StratifiedKFold(count, shuffle=True, random_state=seed)
        return list(splitter.split(self.values, self.labels))


def measure(table: Table) -> Measured:
    rows, values, sizes_px = [], [], []
    for row in tqdm(table.rows, "features", disable=None, leave=False):
        pixels = table.pixels(row.path)
        if isinstance(description := describe(pixels), str):
            log.warning("%s is left out: %s.", row.path, description)
            continue
        rows.append(row)
        values.append(description.values)
        sizes_px.append(pixels.shape[1::-1])
    classes, labels = np.unique([row.label for row in rows], return_inverse=True)
    if len(classes) < 2:
        raise LarynxNavError(f"Fewer than two classes of {table.path} show vessels; check it.")
    return Measured(rows, np.array(values), sizes_px, classes.tolist(), labels)


def auc(labels: Array, scores: Array) -> float | None:
    """Each class against the rest, averaged."""
    present = np.unique(labels)
    each = (roc_auc_score(labels == number, scores[:, number]) for number in present)
    return float(np.mean(list(each))) if len(present) > 1 else None


def figures(labels: Array, scores: Array) -> dict[str, Any]:
    """With two classes, sensitivity is to the second; with more, it is the mean over classes."""
    counts = confusion_matrix(labels, scores.argmax(1), labels=range(scores.shape[1]))
    right, truly = counts.diagonal(), counts.sum(1)
    rates = (right / truly, 1 - (counts.sum(0) - right) / (len(labels) - truly))
    sensitivity, specificity = (rate[1] if len(rate) == 2 else rate.mean() for rate in rates)
    return {
        "accuracy": float(right.sum() / len(labels)),
        "sensitivity": float(sensitivity),
        "specificity": float(specificity),
        "auc": auc(labels, scores),
    }


def held_out_scores(classifier: Any, values: Array, labels: Array, folds: Folds) -> Array:
    method = "predict_proba" if hasattr(classifier, "predict_proba") else "decision_function"
    scores = cross_val_predict(classifier, values, labels, cv=folds, method=method)
    return scores if scores.ndim == 2 else np.column_stack([-scores, scores])


def cross_validate(measured: Measured, seed: int = 0) -> dict[str, Any]:
    labels = measured.labels
    # Frame size gives the equipment away, and equipment can give the label away.
    commonest_px = Counter(measured.sizes_px).most_common(1)[0][0]
    alike = np.array([size_px == commonest_px for size_px in measured.sizes_px])
    protocols = {"by patient": measured.by_patient(seed), "by frame": measured.by_frame(seed)}
    results: dict[str, Any] = {name: {} for name in protocols}
    for columns in tqdm(COLUMNS, "folds", disable=None, leave=False):
        values = prepared(measured.values, columns)
        for name, classifier in classifiers(seed).items():
            for protocol, folds in protocols.items():
                scores = held_out_scores(classifier, values, labels, folds)
                results[protocol][f"{name}, {columns}"] = {
                    **figures(labels, scores),
                    "auc_at_commonest_size": auc(labels[alike], scores[alike]),
                }
    about = {
        "frames": len(labels),
        "patients": len({row.patient for row in measured.rows}),
        "classes": measured.classes,
        "folds": {name: len(folds) for name, folds in protocols.items()},
        "commonest_size": "{}x{}, {} frames".format(*commonest_px, alike.sum()),
    }
    return {**about, "protocols": results}


def score_model(measured: Measured, path: Path) -> dict[str, Any]:
    """A stored model on other patients. The frames that it declines are counted apart."""
    model = VesselModel(path)
    if list(model.info.classes) != measured.classes:
        raise LarynxNavError(
            f"{path} knows {', '.join(model.info.classes)} but the data has "
            f"{', '.join(measured.classes)}; choose with --label and --only."
        )
    pairs = zip(measured.values, measured.sizes_px, strict=True)
    kept = np.array([not model.info.domain.objection(v, max(size), "") for v, size in pairs])
    if len(set(measured.labels[kept])) < len(measured.classes):
        raise LarynxNavError(f"{path} declines every frame of some class; train on this kind.")
    scores = np.array([list(model.probabilities(v).values()) for v in measured.values[kept]])
    rows = {path.name: figures(measured.labels[kept], scores)}
    return {"frames": len(kept), "declined": int((~kept).sum()), "protocols": {"stored": rows}}

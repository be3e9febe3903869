"""A model folder: written whole or not at all, and loaded without running any code from it."""

import io
import json
import shutil
import uuid
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import replace
from importlib import import_module, metadata
from os import PathLike
from pathlib import Path
from types import FunctionType
from typing import Any

from sklearn.pipeline import Pipeline

from lib import __version__
from lib.checks import listed, writing
from lib.fitting.model import Model
from lib.labels import label_array
from lib.tables.cleaner import ColumnCleaner
from lib.tables.columns import as_column

FORMAT = 4
MODEL, MANIFEST = "model.skops", "model.json"
FILES = (MODEL, MANIFEST, "leaderboard.csv", "measurements.csv", "rebuild.py", "report.html")
LIBRARIES = ("scikit-learn", "lightgbm", "numpy", "skops")
# What a model may hold, besides the estimators and NumPy types that every allowed skops trusts.
# None may run text as it is built, which rules out SciPy's distributions, for instance.
TRUSTED_IN_LIBRARIES = {
    "_loss": "CyHalfBinomialLoss CyHalfMultinomialLoss",
    "collections": "OrderedDict",
    "functools": "partial",
    "lightgbm.basic": "Booster",
    "lightgbm.sklearn": "LGBMClassifier",
    "numpy": "dtype number",
    "scipy.sparse._csr": "csr_matrix",
    "sklearn._loss._loss": "CyHalfBinomialLoss CyHalfMultinomialLoss",
    "sklearn._loss.link": "Interval LogitLink MultinomialLogit",
    "sklearn._loss.loss": "HalfBinomialLoss HalfMultinomialLoss",
    "sklearn.calibration": "_CalibratedClassifier _SigmoidCalibration _TemperatureScaling",
    "sklearn.compose._column_transformer": "_RemainderColsList make_column_selector",
    "sklearn.ensemble._hist_gradient_boosting.binning": "_BinMapper",
    "sklearn.ensemble._hist_gradient_boosting.predictor": "TreePredictor",
    "sklearn.feature_selection._mutual_info": "mutual_info_classif",
    "sklearn.feature_selection._univariate_selection": "chi2 f_classif",
    "sklearn.gaussian_process._gpc": "_BinaryGaussianProcessClassifierLaplace",
    "sklearn.gaussian_process.kernels": "ConstantKernel Matern Product RBF Sum WhiteKernel",
    "sklearn.metrics._classification": "accuracy_score balanced_accuracy_score f1_score log_loss",
    "sklearn.metrics._dist_metrics": "EuclideanDistance64 ManhattanDistance64 MinkowskiDistance64",
    "sklearn.metrics._ranking": "roc_auc_score",
    "sklearn.metrics._scorer": "_CurveScorer _PassthroughScorer _Scorer",
    "sklearn.model_selection._split": "KFold StratifiedKFold",
    "sklearn.multiclass": "_ConstantPredictor",
    "sklearn.neighbors._ball_tree": "BallTree",
    "sklearn.neighbors._kd_tree": "KDTree",
    "sklearn.neural_network._stochastic_optimizers": "AdamOptimizer SGDOptimizer",
    "sklearn.tree._tree": "Tree",
    "sklearn.utils._bunch": "Bunch",
    "sklearn.utils._metadata_requests": "MetadataRequest MethodMetadataRequest",
    "sklearn.utils.validation": "check_array",
}
TRUSTED = [  # by today's names, as a stored model's are translated first
    "lib.fitting.model.Model",
    "lib.fitting.quadratic.QuadraticDiscriminantAnalysis",
    "lib.search.blend.Blend",
    "lib.search.encoder.Encoder",
    "lib.search.stoppable.Boosting",
    "lib.search.stoppable.Forest",
    "lib.search.stoppable.Network",
    "lib.svm.adagrad.AdaGrad",
    "lib.svm.adagrad.AdaGradState",
    "lib.svm.budgeted.BudgetedSVC",
    "lib.svm.distributed.packed.PPackSVM",
    "lib.svm.distributed.psvm.PSVM",
    "lib.svm.distributed.reduced_basis.DistributedReducedBasisSVC",
    "lib.svm.fourier.FourierMap",
    "lib.svm.grid.search.KernelGridSearch",
    "lib.svm.kernels.OtherKernel",
    "lib.svm.kernels.RBFKernel",
    "lib.svm.kernels.Rescaler",
    "lib.svm.merging.Basis",
    "lib.svm.merging.MergingSGD",
    "lib.svm.projection.ProjectingSGD",
    "lib.svm.random_features.RandomFeatureSVC",
    "lib.svm.reduced_basis.ReducedBasisSVC",
    "lib.svm.schedule.Clock",
    "lib.svm.screened.ScreenedSVC",
    "lib.tables.cleaner.ColumnCleaner",
    "lib.tables.cleaner.TextCleaner",
    "lib.tables.columns.Column",
]
for module, names in TRUSTED_IN_LIBRARIES.items():
    TRUSTED += [f"{module}.{name}" for name in names.split()]
# The name in a stored model, and the name today.
MOVED = {
    "lib.svm.loops.adagrad.AdaGradState": "lib.svm.adagrad.AdaGradState",
    "lib.svm.loops.merging.Basis": "lib.svm.merging.Basis",
    "lib.svm.rows.Rescaler": "lib.svm.kernels.Rescaler",
    "lib.data.cleaner.ColumnCleaner": "lib.tables.cleaner.ColumnCleaner",
}


class UnsavableError(ValueError):
    """The model holds something that could not be loaded without running code."""


@contextmanager
def new_folder(folder: Path, overwrite: bool) -> Iterator[Path]:
    """A draft beside ``folder`` that takes its place at the end. Enter it before the long work."""
    _check_free(folder, overwrite)
    folder = folder.resolve()
    draft = folder.with_name(f"{folder.name}.draft-{uuid.uuid4().hex[:8]}")
    draft.mkdir(parents=True)
    try:
        yield draft
    except UnsavableError as error:
        place = draft
        if not (folder / MODEL).exists():  # a report alone never replaces a model
            _replace(folder, draft, overwrite)
            place = folder
        message = f"The model cannot be saved. {error} The other results are in {place}."
        raise UnsavableError(message) from error
    except BaseException:
        shutil.rmtree(draft, ignore_errors=True)
        raise
    _replace(folder, draft, overwrite)


def _replace(folder: Path, draft: Path, overwrite: bool) -> None:
    earlier = draft.with_name(draft.name.replace(".draft-", ".old-"))
    try:
        _check_free(folder, overwrite)  # another run may have finished in the meantime
        if folder.exists():
            folder.rename(earlier)
        draft.rename(folder)
    except (OSError, ValueError) as error:
        message = f"{str(error).rstrip('.')}. This run's results are in {draft}."
        if earlier.exists():
            message += f" The earlier ones are in {earlier}."
        raise type(error)(message) from error
    shutil.rmtree(earlier, ignore_errors=True)


def _check_free(folder: Path, overwrite: bool) -> None:
    if not folder.exists():
        return
    if not folder.is_dir():
        raise ValueError(f"{folder} is a file. Name a new folder.")
    if folder.resolve() == Path.cwd():
        raise ValueError("Name a new folder, not the current one.")
    names = {path.name for path in folder.iterdir()}
    if foreign := sorted(names - {*FILES, ".DS_Store", "Thumbs.db"}):
        raise ValueError(f"{folder} holds other files, such as {foreign[0]}. Name a new folder.")
    if names and not overwrite:
        raise ValueError(f"{folder} holds earlier results. Name a new folder, or add --overwrite.")


def save_model(model: Pipeline, folder: Path, **about: object) -> None:
    """Write the fitted ``model``, and facts ``about`` it, into ``folder``."""
    if isinstance(model, Model):
        if model.labels_ is not None:  # they may be of a type that skops would not load
            about["classes"] = model.labels_.tolist()
        model = copy(model)
        model.labels_, model.must_be_filled_ = None, dict(model.must_be_filled_)
    content = as_bytes(model)
    versions = {"learning-on-a-budget": __version__}
    for name in LIBRARIES:
        versions[name] = metadata.version(name)
    manifest = json.dumps({"format": FORMAT, "versions": versions, **about}, indent=2, default=str)
    with writing(folder / MODEL):
        (folder / MODEL).write_bytes(content)
    with writing(folder / MANIFEST):
        (folder / MANIFEST).write_text(manifest, encoding="utf-8")


def as_bytes(model: object) -> bytes:
    """``model`` as a skops file that is known to load again."""
    import skops.io  # slow to import, and a search that is not saved has no need of it

    try:
        content = skops.io.dumps(model, compression=zipfile.ZIP_DEFLATED, compresslevel=1)
        _from_bytes(content)
    except UnsavableError:
        raise
    except Exception as error:  # skops passes on whatever an object raises
        raise UnsavableError(f"skops cannot store it ({type(error).__name__}: {error}).") from error
    return content


def _from_bytes(content: bytes) -> Any:
    import skops.io

    types = skops.io.get_untrusted_types(data=content)
    if unknown := sorted(set(types) - set(TRUSTED)):
        raise UnsavableError(f"It holds types that are not trusted: {listed(unknown)}.")
    if any(name.endswith((".Boosting", ".LGBMClassifier")) for name in types):
        _import_lightgbm()
    with warnings.catch_warnings(action="ignore"):  # every estimator would warn of its version
        return skops.io.loads(content, trusted=TRUSTED)


def _import_lightgbm() -> None:
    try:
        import_module("lightgbm")
    except OSError as error:
        raise OSError(
            f"LightGBM cannot start without the OpenMP library ({error}). Install libgomp1 on "
            "Debian or Ubuntu, libgomp on Fedora, or on macOS run: brew install libomp"
        ) from error


def foreign_types(candidate: object) -> list[str]:
    """The classes and functions that would keep ``candidate`` from being saved, seen unfitted."""
    names = set()
    for part in _parts_of(candidate):
        named = part if isinstance(part, type | FunctionType) else type(part)
        if named.__module__.partition(".")[0] not in ("builtins", "numpy", "sklearn"):
            names.add(f"{named.__module__}.{named.__name__}")
    return sorted(names - set(TRUSTED))


def read_manifest(folder: str | PathLike[str]) -> dict[str, Any]:
    """The facts about the model in ``folder``."""
    path = Path(folder) / MANIFEST
    if not path.is_file():
        raise ValueError(f"{folder} has no {MANIFEST}. Name a folder that --out or save() wrote.")
    try:
        manifest = json.loads(path.read_text(encoding="utf-8-sig"))
        newer = manifest["format"] > FORMAT
        str(manifest["versions"]["scikit-learn"])
    except (ValueError, KeyError, TypeError) as error:
        raise ValueError(f"{path} is damaged ({error!r}).") from error
    if newer:
        raise ValueError(
            f"{folder} has format {manifest['format']}, and this version reads up to {FORMAT}. "
            "Upgrade learning-on-a-budget."
        )
    return manifest


def load_model(folder: str | PathLike[str]) -> Model:
    """The fitted pipeline in a ``folder`` that ``--out`` or ``BudgetSearch.save`` wrote.

    Only a fixed list of types is ever constructed. A model from another version of scikit-learn
    gets a warning, or an error if it cannot be loaded, that says what to do.
    """
    manifest, path = read_manifest(folder), Path(folder) / MODEL
    saved, installed = manifest["versions"]["scikit-learn"], metadata.version("scikit-learn")
    advice = ""
    if saved != installed:
        advice = (
            f"The model was saved with scikit-learn {saved}, and this is {installed}. Install "
            f"scikit-learn=={saved}, or train it again, as rebuild.py in {folder} does."
        )
    content = path.read_bytes()
    try:
        model = _from_bytes(_with_todays_names(content))
        if manifest["format"] < 4:
            upgrade(model)
    except OSError:
        raise
    except UnsavableError as error:
        raise ValueError(f"{path} was not loaded. {error} {advice}".strip()) from None
    except Exception as error:  # skops passes on whatever a damaged or outdated object raises
        cause = f"{path} cannot be loaded ({type(error).__name__}: {error})."
        raise ValueError(f"{cause} {advice or 'It is damaged.'}") from error
    if advice:
        warnings.warn(advice, stacklevel=2)
    if not isinstance(model, Model):
        model = Model(model.steps)
    if "classes" in manifest:
        model.labels_ = label_array(manifest["classes"])
    return model


def _with_todays_names(stored: bytes) -> bytes:
    """The ``stored`` skops file, with every class that has moved under its new name."""
    renamed = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(stored)) as old, zipfile.ZipFile(renamed, "w") as new:
        for name in old.namelist():
            content = old.read(name)
            if name == "schema.json":
                content = json.dumps(json.loads(content, object_hook=_renamed)).encode()
            new.writestr(name, content)
    return renamed.getvalue()


def _renamed(node: dict[str, Any]) -> dict[str, Any]:
    name = f"{node.get('__module__')}.{node.get('__class__')}"
    if name in MOVED:
        node["__module__"], node["__class__"] = MOVED[name].rsplit(".", 1)
    return node


def upgrade(model: object) -> None:
    """Keep a ``model`` of a format before 4 reading cells as it did in training.

    It learnt from times in UTC and years up to 2068, and took "<5" or "5 kg" for gaps.
    """
    for part in _parts_of(model):
        if isinstance(part, ColumnCleaner):
            part.columns = {
                name: replace(as_column(kind), unit="", bounds=False, last_year=2068, offsets=(0,))
                for name, kind in part.columns.items()
            }


def _parts_of(model: object) -> list[object]:
    """Every object in ``model``, once."""
    parts, waiting = {}, [model]
    while waiting:
        part = waiting.pop()
        if id(part) in parts:
            continue
        parts[id(part)] = part
        if isinstance(part, list | tuple):
            waiting += part
        elif isinstance(part, dict):
            waiting += part.values()
        elif not hasattr(part, "__name__"):  # a class or a function holds no more of the model
            waiting += getattr(part, "__dict__", {}).values()
    return list(parts.values())

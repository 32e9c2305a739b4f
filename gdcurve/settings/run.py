"""What to run. Each option is stated here alone: flags, TOML and Python all build these records."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from gdcurve.errors import UsageError, unknown
from gdcurve.measure import MEASURES
from gdcurve.settings.fields import Flag, Models, Name, Names, NamesWithCommas, as_tuple
from gdcurve.settings.protocol import FeatureMode

MAX_REPEATS = 1_000_000
METRIC_NAMES = [name for name in MEASURES if name != "cost"]  # which --costs chooses
OTHER_NAMES = {
    "accuracy": "error, which is 1 minus the accuracy",
    "balanced-accuracy": "balanced-error, which is 1 minus the balanced accuracy",
    "f1": "macro-f1",
}
MODELS_FLAG = Flag("[SHORT=]NAME[:key=value…],…; see `gdcurve models`.", "LIST")
REPEATS_FLAG = Flag("Random splits at each size.  [default: 1000, fewer where slow]", "N")
SEED_FLAG = Flag("[default: 0]", "N")


def _columns_flag(help: str) -> Flag:
    return Flag(help, "A,B", repeatable=True)


def _as_sizes(value: Any) -> Any:
    if isinstance(value, str) and value.isalpha():
        if value.lower() not in ("auto", "paper"):
            raise unknown("grid of sizes", value, ("auto", "paper"))
        return value.lower()
    return as_tuple(value)


def _as_metric(name: Any) -> Any:
    if meant := OTHER_NAMES.get(str(name).lower()):
        raise UsageError(f"For {name}, use --metric {meant}.")
    if name is not None and name not in METRIC_NAMES:
        raise unknown("metric", str(name), METRIC_NAMES)
    return name


class TableOptions(BaseModel):
    """How to read a user's table. None leaves the choice to the reader."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    target: Annotated[Name | None, Flag("The column of your table to predict.", "COLUMN")] = None
    classes: Annotated[Names | None, _columns_flag("Keep only the rows of these classes.")] = None
    positive: Annotated[Name | None, Flag("The positive class, against the rest.", "CLASS")] = None
    threshold: Annotated[
        float | Literal["median"] | None, Flag("Cut a numeric target in two.", "median|NUMBER")
    ] = None
    drop: Annotated[Names, _columns_flag("Columns to leave out.")] = ()
    columns: Annotated[Names | None, _columns_flag("Use only these columns.")] = None
    categorical: Annotated[Names, _columns_flag("Read these columns as levels, not numbers.")] = ()
    header: Annotated[bool, Flag("The first row is data.")] = True
    test: Annotated[Path | None, Flag("Score on this table, not the other rows.", "FILE")] = None
    groups: Annotated[
        NamesWithCommas | None, Flag("Keep rows that share these values together.", "A,B|none")
    ] = None
    time: Annotated[
        Name | None, Flag("Train on earlier rows and test on later ones.", "COLUMN|file-order|none")
    ] = None
    text: Annotated[Names, _columns_flag("Learn from the words in these columns.")] = ()
    sheet: Annotated[Name | None, Flag("[default: the one that holds the target]", "NAME")] = None
    encoding: Annotated[str | None, Flag("Such as gbk.  [default: detected]", "NAME")] = None
    letter_case: Annotated[
        Literal["keep", "ignore"] | None,
        Flag("Are Yes and yes two values?  [default: by column]", "keep|ignore"),
    ] = None


class Settings(TableOptions):
    """One dataset's experiment. None stands for the default of that kind of dataset."""

    name: str | None = None  # a built-in dataset or uci:ID; beside `data`, the results' name
    data: Any = None  # a path or a DataFrame
    test_data: Any = None  # a DataFrame in place of the file `test`
    optional: bool = False
    complete_rows: Annotated[bool, Flag("Drop a panel's rows with gaps.")] = False
    models: Annotated[Models | None, MODELS_FLAG] = None
    models_typed: bool = True  # false if they come from a file, which may not import code
    sizes: Annotated[
        tuple[int, ...] | Literal["auto", "paper"],
        BeforeValidator(_as_sizes),
        Flag("Training-set sizes.  [default: auto]", "auto|paper|2,5,10"),
    ] = "auto"
    repeats: Annotated[int | None, Field(ge=1, le=MAX_REPEATS), REPEATS_FLAG] = None
    seed: Annotated[int, Field(ge=0), SEED_FLAG] = 0
    features: Annotated[
        FeatureMode | None,
        Flag(
            "[default: rescale for the panels, standardize for your tables]",
            "rescale|standardize|discretize|none",
        ),
    ] = None
    bins: Annotated[int, Field(ge=2, le=256), Flag("For discretize.  [default: 5]", "N")] = 5
    ties: Annotated[
        Literal["fair", "positive"],
        Flag("Who wins equal scores.  [default: fair]", "fair|positive"),
    ] = "fair"
    metric: Annotated[
        str | None,
        BeforeValidator(_as_metric),
        Flag("[default: error, or auc if one class has nine rows in ten]", "|".join(METRIC_NAMES)),
    ] = None
    costs: Annotated[Any, Flag("A cost matrix: true classes down, predicted across.", "FILE")] = (
        None
    )
    tolerance: Annotated[
        float | None, Field(gt=0), Flag("For m_converged.  [default: by the gain]", "T")
    ] = None
    target_error: Annotated[
        float | None, Field(ge=0), Flag("Ask how many rows reach an error of E.", "E")
    ] = None
    target_score: Annotated[
        float | None, Field(gt=0, le=1), Flag("The same for an AUC or a macro-F1 of S.", "S")
    ] = None
    forecast: Annotated[
        int | None, Field(ge=2, le=10**15), Flag("Ask for the error at M rows.", "M")
    ] = None

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if self.name is None and self.data is None:
            raise UsageError("Each entry of [[datasets]] needs a `name` or a `data` file.")
        if self.costs is not None and self.metric not in (None, "error"):
            raise UsageError(
                f"With --costs the curve is the mean cost; drop --metric {self.metric}."
            )
        if self.target_error is not None and self.target_score is not None:
            raise UsageError("Give the target once, as --target-error or as --target-score.")
        return self


class RunOptions(BaseModel):
    """Where and how a run is carried out. None of it changes a number."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    out: Annotated[Path | None, Flag("[default: results, or results/<config's name>]", "DIR")] = (
        None
    )
    jobs: Annotated[
        int | None, Field(ge=1, le=4096), Flag("Workers.  [default: all cores]", "N")
    ] = None
    scheduler: Annotated[str | None, Flag("Run on this Dask cluster.", "ADDRESS")] = None
    offline: Annotated[bool, Flag("Download nothing.")] = False
    overlay: Annotated[bool, Flag("Add the published points to the paper's panels.")] = False
    title: str | None = None

"""Each setting, with the values that it takes and its line of help.

The defaults are in `properties/`. A key that is not here must be of its default's kind.
"""

import codecs
from typing import Annotated, Any, Literal, TypedDict

from pydantic import AfterValidator, ConfigDict, Field, FiniteFloat, with_config

from recbole_ggcf.settings.values import require_intervals

Auto = Literal["auto"]
Text = str | None
Whole = Annotated[int, Field(ge=0, le=2**40)]
Count = Annotated[int, Field(ge=1, le=2**40)]
Positive = Annotated[FiniteFloat, Field(gt=0)]
Weight = Annotated[FiniteFloat, Field(ge=0)]
Share = Annotated[float, Field(ge=0, le=1)]
Dropout = Annotated[float, Field(ge=0, lt=1)]
Intervals = Annotated[str, AfterValidator(require_intervals)]
Mode = Annotated[str, Field(pattern=r"^(full|labeled|(uni|pop)[1-9]\d*)$")]
Shares = Annotated[list[Weight], Field(min_length=3, max_length=3)]
LeftOut = Literal["valid_and_test", "valid_only", "test_only"]

closed = with_config(ConfigDict(extra="forbid", strict=True))


@closed
class Split(TypedDict, total=False):
    RS: Shares
    TS: Shares
    LS: LeftOut


@closed
class EvalArgs(TypedDict, total=False):
    split: Annotated[Split, Field(min_length=1, max_length=1)]
    order: Literal["RO", "TO"]
    group_by: Literal["user", "none", None]
    mode: Mode | dict[Literal["valid", "test"], Mode]


@closed
class Negatives(TypedDict, total=False):
    distribution: Literal["uniform", "popularity", None]
    sample_num: Count
    alpha: FiniteFloat
    dynamic: bool
    candidate_num: Whole


class Clipping(TypedDict):
    max_norm: Positive


class Files(TypedDict, total=False):
    """Your own files"""

    test_file: Annotated[Text, "Your own test pairs"]
    valid_file: Annotated[Text, "Your own validation pairs, beside a test file"]
    columns: Annotated[Text | list[str], "user=buyer,item=isbn, or in order user,item,_,time"]
    item_file: Annotated[Text, "A table of items: an id, a title and any other text or categories"]
    item_columns: Annotated[Text | list[str], "item=sku,title=name, or in order item,title,genres"]
    format: Annotated[Literal["lists", "jsonl", None], "lists: a user and their items on each line"]
    encoding: Annotated[Annotated[str, AfterValidator(codecs.lookup)] | None, "If not UTF-8"]
    delimiter: Annotated[Text, "What splits the cells, if the header does not show it"]
    quotes: Annotated[Literal["double", "backslash", "none", None], "none, backslash or double"]
    sheet: Annotated[Text, "The sheet to read, in a spreadsheet with several"]
    time_format: Annotated[Text, "The form of the times, such as %d/%m/%Y"]


class Filters(TypedDict, total=False):
    """Filters"""

    min_rating: Annotated[FiniteFloat | None, "Keep ratings of this and more"]
    min_interactions: Annotated[Count | None, "Keep users and items with this many rows or more"]
    val_interval: Annotated[dict[str, Intervals | list[Any]] | None, "Keep rows by any column"]
    user_inter_num_interval: Annotated[Intervals | None, "Keep users by their number of rows"]
    item_inter_num_interval: Annotated[Intervals | None, "Keep items by their number of rows"]
    rm_dup_inter: Annotated[Literal["first", "last", None], "Which row of a pair the filters see"]


class Evaluation(TypedDict, total=False):
    """Evaluation"""

    split: Annotated[
        Literal["auto", "random", "time", "future", None],
        "Hold out items at random, each user's latest (time), or everybody's (future)",
    ]
    test_from: Annotated[FiniteFloat | Text, "The moment of the future's cut, such as 2024-06-01"]
    eval_args: Annotated[EvalArgs, "RecBole's split, order, group_by and mode"]
    metrics: Annotated[str | Annotated[list[str], Field(min_length=1)], "RecBole's metrics"]
    topk: Annotated[Count | Annotated[list[Count], Field(min_length=1)], "Lengths of the lists"]
    valid_metric: Annotated[str, "Chooses the best epoch"]
    valid_users: Annotated[Count | None, "Of more users than this, validate on a fixed sample"]
    test_users: Annotated[Count | None, "Of more users than this, test on a sample"]
    tail_ratio: Annotated[Positive | None, "The share of items that TailPercentage calls the tail"]
    threshold: Annotated[dict[str, FiniteFloat] | None, "For the mode labeled: {rating: 4}"]
    eval_batch_size: Annotated[Count, "Scores computed at once"]


class Run(TypedDict, total=False):
    """The run"""

    epochs: Annotated[Count, "At most"]
    eval_step: Annotated[Whole | Auto, "Epochs between validations; 0 is never"]
    stopping_step: Annotated[Whole | Auto, "Validations without gain that are tolerated"]
    final_fit: Annotated[bool | Auto, "After the test, go on fitting the saved model on all rows"]
    start_from: Annotated[Text, "Go on from this saved model, on data with more rows"]
    seed: Annotated[int, Field(ge=0, lt=2**32), "Decides the split, first values and batches"]
    threads: Annotated[Count | None, "As many as torch takes, if not set"]
    nproc: Annotated[Count, "Processes on this host, which share out the users of each step"]
    world_size: Annotated[Count | Literal[-1], "Processes on all hosts, if there are others"]
    group_offset: Annotated[Whole, "Processes on the hosts before this one"]
    ip: Annotated[str, "The address of the first host"]
    port: Annotated[int, Field(ge=1, lt=2**16), "A free port there"]
    use_gpu: Annotated[bool, "Use CUDA if it is there"]
    gpu_id: Annotated[Whole | Annotated[str, Field(pattern=r"^[\d, ]*$")] | tuple, "Which GPU"]
    show_progress: Annotated[bool, "Notes and a progress bar, on standard error"]
    log_wandb: Annotated[bool, "Report to Weights & Biases"]


class Learning(TypedDict, total=False):
    """Any model that has them"""

    embedding_size: Annotated[Count | Auto, "Columns; for GGCF, in each of the two spaces"]
    n_layers: Annotated[Whole, "The depth of a graph model"]
    learner: Annotated[str, "adam, adamw, sgd, adagrad or rmsprop"]
    learning_rate: Annotated[Positive, "For the tables"]
    reg_weight: Annotated[Weight | Auto, "The weight of L2, and GGCF's first setting to tune"]
    weight_decay: Annotated[Weight, "The optimizer's own L2"]
    train_batch_size: Annotated[Count | Auto, "Pairs in a step"]
    train_neg_sample_args: Annotated[Negatives | None, "How negative items are drawn"]
    clip_grad_norm: Annotated[Clipping | None, "Such as {max_norm: 5}"]
    hidden_size_list: Annotated[list[Count] | tuple, "NGCF's columns in each layer"]
    node_dropout: Annotated[Dropout, "The share of edges that NGCF drops"]
    message_dropout: Annotated[Dropout, "The share of values that NGCF drops"]
    confidence: Annotated[Positive, "The weight that ALS gives a pair, which implicit calls alpha"]
    iterations: Annotated[Count, "ALS's rounds over all users and items"]


class OurModels(TypedDict, total=False):
    """GGCF, GGCFPlus and HyperML"""

    variant: Annotated[
        Literal["full", "euclidean", "hyperbolic", "no_interaction"],
        "full, euclidean, hyperbolic or no_interaction",
    ]
    loss_type: Annotated[str, "BPR, or the softmax CE, which chooses its own negatives"]
    temperature: Annotated[Positive | Auto, "Divides scores in the loss; GGCFPlus's first to tune"]
    cosine: Annotated[bool, "Score by cosines, in place of inner products"]
    distance: Annotated[bool | Auto, "With cosine and CE: the hyperbolic half scores by distance"]
    start_radius: Annotated[
        Annotated[Positive, Field(le=5)] | Auto, "For the distance: the radius of layer 0"
    ]
    popularity_exponent: Annotated[Share, "The prior on popular items in training, 0 to 1"]
    prior_weight: Annotated[
        Weight | Auto | None, "Its strength in the lists, if not as in training"
    ]
    trend_weight: Annotated[Weight | Auto, "The strength of the prior on items that are rising"]
    recency_weight: Annotated[
        Share | Auto, "The share of a user's vector that their latest items make"
    ]
    recency_half_life: Annotated[Positive | Auto, "A user's item counts half after this many more"]
    softmax_items: Annotated[Count | Auto, "For CE: a larger catalogue is sampled"]
    history_exponent: Annotated[Share, "For CE: at 0 all pairs weigh the same, at 1 all users"]
    hyperbolic_reg_weight: Annotated[Weight | None, "L2 of the second table, if not reg_weight"]
    scalar_lr_ratio: Annotated[Weight, "The share of the learning rate that the scalars get"]
    warmup_epochs: Annotated[Whole, "Over which the learning rate rises to its full value"]
    init_std: Annotated[Positive, "The deviation of the tables' first values"]
    init_rounds: Annotated[Whole, "Rounds that turn those values towards the graph's spectrum"]
    init_beta: Annotated[FiniteFloat, "The first strength of the interaction"]
    init_lambda: Annotated[FiniteFloat, "The first weight of the hyperbolic score"]
    margin: Annotated[Weight, "HyperML's margin"]
    distortion_weight: Annotated[Weight, "The weight of HyperML's distortion"]


GROUPS: tuple[Any, ...] = Files, Filters, Evaluation, Run, Learning, OurModels

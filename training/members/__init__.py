"""The kinds of committee member. A new one is a file with a `plan`, and a line here."""

from training.members import boosting, forest, model_trees, networks, process
from training.members.contract import Plan

# The networks come first, and are always kept: the `variance` method reads their spread.
PLANS: dict[str, Plan] = {
    "networks": networks.plan,
    "boosted_trees": boosting.plan,
    "extra_trees": forest.plan,
    "model_trees": model_trees.plan,
    "gaussian_process": process.plan,
}

"""The kinds of committee member. A new one is a file with a `plan`, and a line here."""

from giveortake.training.table.members import boosting, forest, gaussian_process, model_trees, networks
from giveortake.training.table.members.contract import Plan

# The networks come first, and are always kept: the `variance` method reads their spread.
PLANS: dict[str, Plan] = {
    "networks": networks.plan,
    "boosted_trees": boosting.plan,
    "extra_trees": forest.plan,
    "model_trees": model_trees.plan,
    "gaussian_process": gaussian_process.plan,
}

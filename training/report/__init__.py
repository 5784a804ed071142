"""HTML reports on a training or an evaluation: one page, with no script and no outside asset."""

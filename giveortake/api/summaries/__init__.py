"""What a person is shown of a model or an evaluation, in a terminal or a notebook."""

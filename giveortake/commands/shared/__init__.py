"""What several subcommands share: options, console output and summaries."""

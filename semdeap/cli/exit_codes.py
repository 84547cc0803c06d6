"""The exit codes of the commands."""

EXIT_SUCCESS = 0
EXIT_FAILURE = 1  # a run failed, or an I/O error occurred
EXIT_BAD_INPUT = 2  # the code that argparse uses for a usage error
EXIT_INTERRUPTED = 130  # 128 + SIGINT, by the convention of shells
